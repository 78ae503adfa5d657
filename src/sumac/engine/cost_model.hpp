// --device auto: how long each device should take, from the plan, the number of items and the cores at hand.
#pragma once

#include "sumac/plan/plan.hpp"

namespace sumac {

/// Seconds for a whole job, without the decoding and encoding that both devices share.
struct Estimate {
  f64 cpu = 0;
  /// Without its f64 instructions, whose rate differs a hundredfold from card to card.
  f64 gpu = 0;
  f64 f64_instructions = 0;
};

Estimate estimate(const Plan& plan, i64 items, f64 cores);

}  // namespace sumac
