// Exact Euclidean distances, one axis after another.
#pragma once

#include "sumac/graph/graph.hpp"

namespace sumac {

/// From one pixel to the next, on each axis.
using Spacing = std::array<f64, 3>;

/// In f32, the distance to the nearest pixel where the mask is false; Inf if there is none.
Value distance(Value mask, const Spacing& spacing);

/// The key of the nearest pixel whose key is not 0 or NaN, and of equals the first in raster order; 0 if there is none.
Value nearest(Value keys, const Spacing& spacing);

}  // namespace sumac
