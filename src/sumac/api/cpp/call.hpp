#pragma once

#include <span>

#include "sumac/api/cpp/term.hpp"
#include "sumac/core/list.hpp"
#include "sumac/engine/run.hpp"

namespace sumac::v1 {

/// What a call computes.
struct Wanted {
  std::vector<Value> values;
  /// The header of the image that the values are, or of each list.
  ImageInfo image = {};
  std::vector<sumac::List> lists = {};
};

/// All that a call needs besides its samples.
struct PreparedCall {
  std::shared_ptr<const Executable> executable;
  std::vector<Check> checks;
  ImageInfo image;
  std::vector<sumac::List> lists;
};

/// One evaluation of some expressions, which must outlive it.
class Call {
 public:
  using Finish = std::function<Wanted(Graph&, std::span<const Channels> expressions)>;

  explicit Call(std::span<const Expression> expressions);

  /// The first GPU that holds an input, or else the CPU.
  Device default_device() const;
  bool has_all_on(Device device) const;
  /// For messages.
  std::vector<std::string> input_names() const;

  /// Builds, plans and compiles, unless a recent call was the same but for its samples. `purpose` is text that differs
  /// whenever `finish` does.
  std::shared_ptr<const PreparedCall> prepare(const std::string& purpose, Device device, PlanOptions::Target target,
                                              const Finish& finish) const;

  /// Waits for the caller's own work on the GPUs that hold the inputs, and on `also`.
  void wait_for_caller(Device also) const;
  /// The inputs' planes on `device`. Those that overlap `targets`, or would be handed back as a result, are copies.
  Source planes(const Plan& plan, Device device, std::span<const View> targets = {}) const;

 private:
  /// Each after its operands.
  std::vector<const Term*> terms_;
  std::vector<std::vector<std::size_t>> operands_;
  std::vector<std::size_t> roots_;
  std::vector<const Term*> inputs_;
};

}  // namespace sumac::v1
