// The planner's last pass: the order of the steps, and the lifetime of each buffer.
#pragma once

#include <span>
#include <vector>

#include "sumac/plan/plan.hpp"

namespace sumac {

/// Fills in plan.stages. `phases` gives each step's phase, as in Staging.
void schedule(std::vector<Step> steps, std::span<const int> phases, Plan& plan);

}  // namespace sumac
