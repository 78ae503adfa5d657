// Runs a plan: pass after pass, and in each, reading, computing and writing overlap on successive bands.
#pragma once

#include <span>
#include <vector>

#include "sumac/engine/executable.hpp"
#include "sumac/engine/timing.hpp"

namespace sumac {

struct RunOptions {
  /// The graph's. One that fails throws Error.
  std::span<const Check> checks = {};
  /// Without it, the checks that only warn are not made, and so nothing waits for a GPU on their account.
  Warn warn = {};
  /// If the plan was made for the caller's memory: a whole plane for each output, apart from the inputs.
  std::span<const View> targets = {};
  /// Gets the share of the work that is done, from any thread.
  std::function<void(f64)> progress = {};
  Timings* timings = nullptr;
};

/// The sources and consumers are those that the schedule was made for, or alike. Gives the outputs that no consumer
/// takes, in the back end's memory. A column's length is its buffer's.
std::vector<Buffer> run(const Executable& executable, const Schedule& schedule, std::span<const Source> sources,
                        std::span<const Consumer> consumers, const RunOptions& options);

/// From whole planes to whole planes.
inline std::vector<Buffer> run_in_memory(const Executable& executable, const Source& planes,
                                         const RunOptions& options) {
  return run(executable, executable.in_memory(), {&planes, 1}, {}, options);
}

}  // namespace sumac
