#include "sumac/plan/steps/flood.hpp"

#include <fmt/core.h>

namespace sumac {
namespace {

/// Where a mask leaves a part of the image to flood.
constexpr f64 kFloodPixel = 24;
constexpr f64 kFloodNeighbour = 3;

}  // namespace

FloodStep make_step(const method::Flood& flood, const StepParts& parts) {
  return {parts.shape, flood, parts.operands[0], parts.operands[1], parts.result(0)};
}

Flow FloodStep::flow() const { return {.shape = shape, .reads = {{heights}, {seeds}}, .writes = {ends}}; }

f64 FloodStep::cost() const { return kFloodPixel + kFloodNeighbour * how.neighbourhood.connectivity; }

std::string FloodStep::describe() const {
  return fmt::format("flood p{} from p{} at connectivity {} over {} into p{}\n", heights, seeds,
                     how.neighbourhood.connectivity, to_string(shape), ends);
}

}  // namespace sumac
