#include "sumac/plan/steps/distance.hpp"

#include <fmt/core.h>

namespace sumac {
namespace {

/// Between that of small objects and that of lines which must be swept.
constexpr f64 kDistance = 2;
constexpr f64 kAlongRows = 0.5;

}  // namespace

DistanceStep make_step(const method::Distance& distance, StepParts parts) {
  return {parts.shape,           distance,
          std::move(parts.load), parts.operands.empty() ? kNoSlot : parts.operands.front(),
          parts.result(0),       parts.result(1),
          parts.result(2)};
}

Flow DistanceStep::flow() const {
  Flow flow{.shape = shape, .writes = {squares, steps, lengths}};
  std::erase(flow.writes, kNoSlot);
  flow.add(tests);
  if (given != kNoSlot) flow.reads.push_back({given});
  return flow;
}

f64 DistanceStep::cost() const { return how.axis == Axis::X ? tests.cost() + kAlongRows : kDistance; }

std::string DistanceStep::describe() const {
  return fmt::format("distances along {} over {}, squared in {}{}", axis_name(how.axis), to_string(shape),
                     name_of(how.type),
                     given == kNoSlot ? "\n" + tests.describe("sites") : fmt::format(", from p{}\n", given));
}

}  // namespace sumac
