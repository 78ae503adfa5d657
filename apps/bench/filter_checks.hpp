#pragma once

#include "checks.hpp"

namespace sumac::bench {

bool is_gauss(const Outcome& outcome, int sigma);
bool is_box_median(const Outcome& outcome, i64 radius);
bool is_distance(const Outcome& outcome);
/// The inputs are heights, seeds, and perhaps a mask. It checks only that seeds keep their labels, and that those
/// spread from neighbour to neighbour as far as they can.
bool is_watershed(const Outcome& outcome);

}  // namespace sumac::bench
