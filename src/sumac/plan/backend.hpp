#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sumac/core/buffer.hpp"
#include "sumac/plan/step.hpp"

namespace sumac {

/// The memory of one run of a plan, all of it the back end's.
struct Frame {
  /// Before a step runs, the slots that its programs read and write have their buffers. Each may be aligned to no
  /// more than its sample size, and nothing may be read or written past a buffer's end.
  std::vector<Buffer> slots;
  /// One u64 for each tally in the plan.
  Buffer tallies;

  Shape shape_of(const MapStep& step) const {
    return step.rows == kNoSlot ? step.shape : Shape{static_cast<i64>(slots[step.rows].size() / sizeof(i64))};
  }
};

/// Runs one step. Several threads may call one task at once, each with a frame of its own.
using Task = std::function<void(Frame&)>;

/// A device. Any thread may call it. Work may be queued: that of one thread happens in order, and has finished when
/// download() or finish() returns to that thread.
class Backend {
 public:
  virtual ~Backend() = default;

  /// "cpu" or "cuda:0".
  virtual std::string name() const = 0;

  virtual Buffer allocate(std::size_t bytes) = 0;
  virtual Buffer zeros(std::size_t bytes) = 0;
  /// These may return the same bytes, not a copy. What upload() returns is ready for every thread.
  virtual Buffer upload(const Buffer& host) = 0;
  virtual Buffer download(const Buffer& device) = 0;
  virtual void finish() = 0;

  /// Does all that need not be repeated for each run, such as compiling. The step outlives the task.
  virtual Task prepare(const Step& step) = 0;
};

}  // namespace sumac
