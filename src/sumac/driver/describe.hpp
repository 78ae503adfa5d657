// Images in words: for `info`, and for a result that would otherwise go to a terminal.
#pragma once

#include "sumac/driver/delivery.hpp"

namespace sumac::driver {

enum class Description { Text, Json };

/// Size, type, geometry, and each channel's extremes, mean and count of missing samples.
Delivery describe(const Channels& image, Description style);
/// The values if they are few, and else describe().
Delivery summarise(const Channels& image);

}  // namespace sumac::driver
