#pragma once

#include <vector>

#include "sumac/plan/backend.hpp"
#include "sumac/plan/plan.hpp"

namespace sumac {

/// A plan made ready on one back end, to be run any number of times, from any number of threads.
class Executable {
 public:
  Executable(Plan plan, Backend& backend);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  /// Takes the graph's input planes and gives the plan's outputs, both in the back end's memory. A plane that the
  /// plan does not read may be left empty. A column's length is its buffer's. Failed checks throw Error.
  /// `offered` is empty, or has memory for each output, apart from the inputs. An output may still be elsewhere.
  std::vector<Buffer> run(std::vector<Buffer> inputs, const Warn& warn, std::span<const Buffer> offered = {}) const;

  const Plan& plan() const { return plan_; }
  Backend& backend() const { return *backend_; }

 private:
  Plan plan_;
  Backend* backend_;
  std::vector<Task> tasks_;
};

}  // namespace sumac
