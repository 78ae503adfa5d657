// The length of an object's outline, or the area of its surface, by Crofton's formula.
#pragma once

#include "sumac/core/placement.hpp"
#include "sumac/graph/grouping.hpp"

namespace sumac {

/// A column of f64, from how often lines in 4 directions, or 13 in a volume, leave each key's pixels.
Value outline_size(const Grouping& grouping, const Placement& placement);

}  // namespace sumac
