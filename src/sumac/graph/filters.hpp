// Windows that weigh or rank their samples. Like the others, they are clipped to the image and skip missing samples.
#pragma once

#include "sumac/graph/graph.hpp"

namespace sumac {

/// The mean of the finite samples within floor(4 sigma + 0.5) on each axis, with Gaussian weights.
Value gauss(Value value, const std::array<f64, 3>& sigma);

/// Of a box's n samples that are not NaN, that of rank floor(n * percent / 100) from 0, at most n - 1.
Value box_percentile(Value value, f64 percent, const Triple& radius);

}  // namespace sumac
