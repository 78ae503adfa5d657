// Statistics of the box around each pixel. A box is clipped to the image, and skips missing samples.
#pragma once

#include "sumac/graph/graph.hpp"

namespace sumac {

/// No more than reaches across the image. Throws UsageError if it is negative.
Triple clipped_radius(Triple radius, const Shape& shape);

Value box_sum(Value value, const Triple& radius);
Value box_mean(Value value, const Triple& radius);
Value box_variance(Value value, const Triple& radius);
Value box_deviation(Value value, const Triple& radius);
Value box_covariance(Value first, Value second, const Triple& radius);
Value box_min(Value value, const Triple& radius);
Value box_max(Value value, const Triple& radius);

/// In f64: the count, each mean, and each covariance in upper-triangle order, of the pixels whose channels are all
/// finite.
std::vector<Value> box_statistics(std::span<const Value> channels, const Triple& radius);

/// box_statistics() as an image with the channels n, mean_X..., cov_X_X..., over `radius` on every axis.
Channels window_moments(const Channels& image, i64 radius, const std::vector<f64>& origin = {});

}  // namespace sumac
