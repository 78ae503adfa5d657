// Which values a picture spreads over its colours.
#pragma once

#include "sumac/view/survey.hpp"

namespace sumac::view {

struct ShownRange {
  f64 low = 0;
  f64 high = 1;
  /// Above 1, it gives more of the colours to the low values.
  f64 gamma = 1;

  /// Where a value lies, from 0 to 1.
  f64 level(f64 value) const;
};

/// The range of the finite samples of some channels, less their outliers. That of several, which are a colour's,
/// reaches down to 0: from any higher, pale colours would look strong. What is too rare for the survey to judge is
/// taken from `shown`, the pixels that will be drawn.
ShownRange robust_range(const Survey& survey, const Image& shown, Band channels);
/// The most memory that it takes for each channel.
u64 robust_range_bytes(const Survey& survey);

}  // namespace sumac::view
