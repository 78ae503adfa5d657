#pragma once

#include <vector>

#include "sumac/plan/plan.hpp"

namespace sumac {

/// A volume's table is planned as its slices' tables and a scan along z. This makes one step of each such pair, if it
/// has one sum and its slices have at least so many pixels. `phases` has an entry for each step.
void join_volume_tables(std::vector<Step>& steps, std::vector<int>& phases, i64 least_slice_pixels);

}  // namespace sumac
