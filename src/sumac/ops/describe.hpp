// Images in words: for `info`, and for a result that would otherwise go to a terminal.
#pragma once

#include "sumac/ops/product.hpp"

namespace sumac::ops {

enum class Description { Text, Json };

/// Size, type, geometry, and each channel's extremes, mean and count of missing samples.
Digested describe(const Channels& image, Description style);
/// The same without the statistics, so that no pixel is decoded.
Digested describe_header(const Channels& image, Description style);
/// The values if they are few, and else describe().
Digested summarise(const Channels& image);

}  // namespace sumac::ops
