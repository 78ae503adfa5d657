// The planner's last pass: the order of the steps.
#pragma once

#include <span>
#include <vector>

#include "sumac/plan/plan.hpp"

namespace sumac {

/// `phases` gives each step's phase, as in Staging. There are `slots` slots in all.
std::vector<Plan::Stage> in_order(std::vector<Step> steps, std::span<const int> phases, std::size_t slots);

}  // namespace sumac
