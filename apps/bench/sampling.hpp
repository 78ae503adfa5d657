// How checks go over an image.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <functional>

#include "sumac/core/shape.hpp"

namespace sumac::bench {

/// About how many samples a check of an image reads.
inline constexpr i64 kReads = 4'000'000;

template <class Predicate>
i64 count_where(i64 count, Predicate holds) {
  const auto count_range = [&](const tbb::blocked_range<i64>& range, i64 sum) {
    for (i64 i = range.begin(); i < range.end(); ++i) sum += holds(i) ? 1 : 0;
    return sum;
  };
  return tbb::parallel_reduce(tbb::blocked_range<i64>(0, count), i64{0}, count_range, std::plus{});
}

/// Tries the last pixel, and others spread over all rows and columns.
inline bool holds_at_samples(const Shape& shape, i64 reads_each, const std::function<bool(i64)>& holds) {
  constexpr i64 kPrimeStep = 2'654'435'761;
  const i64 pixels = shape.pixels();
  const i64 samples = std::min(pixels, std::max<i64>(kReads / reads_each, 1000));
  return count_where(samples, [&](i64 i) { return holds(pixels - 1 - i * kPrimeStep % pixels); }) == samples;
}

/// Calls `visit` with the raster index of each pixel in the box from `before` before a pixel to `after` after it.
template <class Visit>
void for_each_near(const Shape& shape, i64 index, i64 before, i64 after, Visit visit) {
  const Triple at{index % shape.width, index / shape.width % shape.height, index / shape.width / shape.height};
  const auto low = [&](int axis) { return std::max<i64>(at[axis] - before, 0); };
  const auto high = [&](int axis) { return std::min(at[axis] + after, shape[axis] - 1); };
  for (i64 z = low(2); z <= high(2); ++z) {
    for (i64 y = low(1); y <= high(1); ++y) {
      for (i64 x = low(0); x <= high(0); ++x) {
        visit((z * shape.height + y) * shape.width + x, at[0] - x + at[1] - y + at[2] - z);
      }
    }
  }
}

}  // namespace sumac::bench
