#include "sumac/io/formats/png_rows.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <type_traits>

namespace sumac::io {
namespace {

template <PngFilter kFilter>
int predict(int left, int above, int corner) {
  if constexpr (kFilter == PngFilter::None) return 0;
  if constexpr (kFilter == PngFilter::Sub) return left;
  if constexpr (kFilter == PngFilter::Up) return above;
  if constexpr (kFilter == PngFilter::Average) return (left + above) / 2;
  // Paeth takes whichever of the three is nearest to left + above - corner. Masks, since branches here are
  // unpredictable.
  const int to_left = std::abs(above - corner);
  const int to_above = std::abs(left - corner);
  const int to_corner = std::abs(left + above - 2 * corner);
  const int other = above ^ ((above ^ corner) & -int{to_corner < to_above});
  return left ^ ((left ^ other) & -int{std::min(to_above, to_corner) < to_left});
}

template <class Function>
void with_filter(PngFilter filter, const Function& function) {
  switch (filter) {
    case PngFilter::None: return function(std::integral_constant<PngFilter, PngFilter::None>());
    case PngFilter::Sub: return function(std::integral_constant<PngFilter, PngFilter::Sub>());
    case PngFilter::Up: return function(std::integral_constant<PngFilter, PngFilter::Up>());
    case PngFilter::Average: return function(std::integral_constant<PngFilter, PngFilter::Average>());
    case PngFilter::Paeth: return function(std::integral_constant<PngFilter, PngFilter::Paeth>());
  }
}

/// With the pixel's size known, its left neighbours stay in registers.
template <PngFilter kFilter, int kPixelBytes>
void unfilter(u8* __restrict row, const u8* __restrict above, i64 row_bytes) {
  std::array<int, kPixelBytes> left{};
  std::array<int, kPixelBytes> corner{};
  for (i64 i = 0; i < row_bytes; i += kPixelBytes) {
    for (int b = 0; b < kPixelBytes; ++b) {
      left[b] = row[i + b] = static_cast<u8>(row[i + b] + predict<kFilter>(left[b], above[i + b], corner[b]));
      corner[b] = above[i + b];
    }
  }
}

}  // namespace

void unfilter_row(PngFilter filter, u8* row, const u8* above, i64 row_bytes, int pixel_bytes) {
  with_filter(filter, [=](auto constant) {
    constexpr PngFilter kFilter = decltype(constant)::value;
    if constexpr (kFilter == PngFilter::None || kFilter == PngFilter::Up) {
      unfilter<kFilter, 1>(row, above, row_bytes);
    } else {
      switch (pixel_bytes) {
        case 1: return unfilter<kFilter, 1>(row, above, row_bytes);
        case 2: return unfilter<kFilter, 2>(row, above, row_bytes);
        case 3: return unfilter<kFilter, 3>(row, above, row_bytes);
        case 4: return unfilter<kFilter, 4>(row, above, row_bytes);
        case 6: return unfilter<kFilter, 6>(row, above, row_bytes);
        default: return unfilter<kFilter, 8>(row, above, row_bytes);
      }
    }
  });
}

void filter_row(PngFilter filter, const u8* row, const u8* above, u8* filtered, i64 row_bytes, int pixel_bytes) {
  with_filter(filter, [&](auto constant) {
    constexpr PngFilter kFilter = decltype(constant)::value;
    u8* __restrict out = filtered;
    for (i64 i = 0; i < pixel_bytes; ++i) out[i] = static_cast<u8>(row[i] - predict<kFilter>(0, above[i], 0));
    for (i64 i = pixel_bytes; i < row_bytes; ++i) {
      out[i] = static_cast<u8>(row[i] - predict<kFilter>(row[i - pixel_bytes], above[i], above[i - pixel_bytes]));
    }
  });
}

PngFilter best_filter(const u8* row, const u8* above, u8* scratch, i64 row_bytes, int pixel_bytes) {
  PngFilter best = PngFilter::None;
  i64 least = std::numeric_limits<i64>::max();
  for (const PngFilter filter :
       {PngFilter::None, PngFilter::Sub, PngFilter::Up, PngFilter::Average, PngFilter::Paeth}) {
    filter_row(filter, row, above, scratch, row_bytes, pixel_bytes);
    i64 total = 0;
    for (i64 i = 0; i < row_bytes; ++i) total += std::abs(static_cast<i8>(scratch[i]));
    if (total < least) best = filter;
    least = std::min(least, total);
  }
  return best;
}

}  // namespace sumac::io
