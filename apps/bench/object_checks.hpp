// Plain loops that say whether labels, their statistics and the ranks of an image are right.
#pragma once

#include "checks.hpp"

namespace sumac::bench {

bool is_labelling(const Outcome& outcome);
/// The first input holds the values, the second the keys; the columns are those of `--with shape`.
bool is_stats_with_shape(const Outcome& outcome);
bool is_median(const Outcome& outcome);
/// Of u16.
bool is_otsu(const Outcome& outcome);

}  // namespace sumac::bench
