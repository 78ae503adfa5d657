#pragma once

#include <map>

#include "sumac/api/cpp/term.hpp"
#include "sumac/plan/plan.hpp"

namespace sumac::v1 {

/// One graph, from the expressions that are added to it to the planes that it gives.
class Work {
 public:
  /// The expression must outlive this object.
  Channels add(const Expression& expression);

  /// The first GPU that holds an input, or else the CPU.
  Device default_device() const;
  /// Computes on `device`, and gives planes in the memory of `home`. None of them is the caller's.
  std::vector<Buffer> run(std::span<const Value> values, Device device, Device home) const;
  void run_into(std::span<const Value> values, const Term& output) const;

 private:
  void wait_for_callers_work() const;
  std::vector<Buffer> compute(const Plan& plan, Device device, std::span<const Buffer> outputs) const;

  Graph graph_;
  std::map<const Term*, Channels> built_;
  /// In the graph's order.
  std::vector<const Term*> inputs_;
};

/// What `value` would be as a file: named, and one pixel if it is a number.
Channels as_image(const Channels& value);

Buffer copy_of(const Buffer& buffer, Device device);
/// Throws Error unless `device` is usable, and can reach `memory`.
void require_on(Device device, const Buffer& memory);

}  // namespace sumac::v1
