// Connected objects.
#pragma once

#include <optional>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// Numbers the objects from 1, in the raster order of their first pixels. 0 and NaN are background, and neighbours join
/// where their values are equal.
Value label(Value plane, const Neighbourhood& neighbourhood);
/// If the plane is just what label() gave: how many objects it has, as an i64 number.
std::optional<Value> object_count(Value labels);

/// True where the plane is, and in all background that has no path through faces to the border.
Value fill_holes(Value plane);

}  // namespace sumac
