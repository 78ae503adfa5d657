// --device auto: how long each device should take, from the plan, the number of items and the number of threads.
#pragma once

#include "sumac/plan/plan.hpp"

namespace sumac {

/// Seconds for a whole job, without the decoding and encoding that both devices share.
struct Estimate {
  f64 cpu = 0;
  f64 gpu = 0;
};

Estimate estimate(const Plan& plan, i64 items, int threads);

}  // namespace sumac
