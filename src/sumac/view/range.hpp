// Which values a picture spreads over its colours.
#pragma once

#include <span>

#include "sumac/core/image.hpp"

namespace sumac::view {

struct ShownRange {
  f64 low = 0;
  f64 high = 1;
  /// Above 1, it gives more of the colours to the low values.
  f64 gamma = 1;

  /// Where a value lies, from 0 to 1.
  f64 level(f64 value) const;
};

/// The range of the finite samples of `planes`, less their outliers. The planes have the shape and type of `info`.
/// That of several planes, which are a colour's, reaches down to 0: from any higher, pale colours would look strong.
ShownRange robust_range(const ImageInfo& info, std::span<const Buffer> planes);

/// A step through raster order that visits about a million pixels at most, in all columns alike.
i64 survey_step(const Shape& shape);

}  // namespace sumac::view
