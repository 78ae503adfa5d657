#include "sumac/plan/steps/map.hpp"

#include <fmt/core.h>

namespace sumac {

Flow MapStep::flow() const {
  Flow flow{.shape = shape, .rows = rows};
  flow.add(program);
  if (rows != kNoSlot) flow.reads.push_back({rows});
  return flow;
}

// A list's length is not known ahead; most are short.
f64 MapStep::cost() const { return rows == kNoSlot ? program.cost() : 0; }

std::string MapStep::describe() const {
  return fmt::format("map over {}\n{}", rows == kNoSlot ? to_string(shape) : fmt::format("the rows of p{}", rows),
                     program.describe());
}

}  // namespace sumac
