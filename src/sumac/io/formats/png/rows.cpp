#include "sumac/io/formats/png/rows.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <utility>

namespace sumac::io {
namespace {

template <class T>
T distance(T first, T second) {
  return (first > second ? first : second) - (first < second ? first : second);
}

/// T is a byte or a vector of them, so nothing here needs more than 8 bits.
template <PngFilter kFilter, class T>
T predict(T left, T above, T corner) {
  if constexpr (kFilter == PngFilter::None) return T{};
  if constexpr (kFilter == PngFilter::Sub) return left;
  if constexpr (kFilter == PngFilter::Up) return above;
  if constexpr (kFilter == PngFilter::Average) return (left & above) + ((left ^ above) >> 1);
  // Paeth takes whichever of the three is nearest to left + above - corner. The corner has a chance only if it lies
  // between the other two.
  const T to_left = distance(above, corner);
  const T to_above = distance(left, corner);
  const T to_nearer = to_left < to_above ? to_left : to_above;
  const T to_corner = (left >= corner) == (above >= corner) ? to_nearer : distance(to_left, to_above);
  const T nearer = to_left <= to_above ? left : above;
  return to_nearer <= to_corner ? nearer : corner;
}

template <PngFilter kFilter>
void subtract_prediction(const u8* row, const u8* above, u8* __restrict out, i64 row_bytes, int pixel_bytes) {
  for (i64 i = 0; i < pixel_bytes; ++i) out[i] = row[i] - predict<kFilter, u8>(0, above[i], 0);
  for (i64 i = pixel_bytes; i < row_bytes; ++i)
    out[i] = row[i] - predict<kFilter>(row[i - pixel_bytes], above[i], above[i - pixel_bytes]);
}

using Lanes = u8 __attribute__((vector_size(kRowsAtOnce)));
using Tile = std::array<Lanes, kRowsAtOnce>;

void transpose(Tile& tile) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const Tile old = tile;
    for (std::size_t i = 0; i < 8; ++i) {
      tile[2 * i] = __builtin_shufflevector(old[i], old[i + 8], 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      tile[2 * i + 1] =
          __builtin_shufflevector(old[i], old[i + 8], 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
  }
}

/// Each lane takes the one before it, and the first takes `first`.
Lanes pass_down(Lanes lanes, u8 first) {
  return __builtin_shufflevector(Lanes{}, lanes, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30) |
         Lanes{first};
}

/// The bytes of a row from `x` on, with zeros beyond its ends.
Lanes load_clipped(const u8* row, i64 row_bytes, i64 x) {
  Lanes lanes{};
  if (x >= 0 && x + kRowsAtOnce <= row_bytes) {
    std::memcpy(&lanes, row + x, sizeof lanes);
    return lanes;
  }
  for (i64 i = std::max<i64>(x, 0); i < std::min(x + kRowsAtOnce, row_bytes); ++i) lanes[i - x] = row[i];
  return lanes;
}

void store_clipped(const Lanes& lanes, u8* row, i64 row_bytes, i64 x) {
  if (x >= 0 && x + kRowsAtOnce <= row_bytes) {
    std::memcpy(row + x, &lanes, sizeof lanes);
    return;
  }
  for (i64 i = std::max<i64>(x, 0); i < std::min(x + kRowsAtOnce, row_bytes); ++i) row[i] = lanes[i - x];
}

/// A byte needs the pixels to its left and above, so no row can be vectorised by itself. Instead each row takes a
/// lane, one pixel behind the row above: both neighbours are then among the results of one pixel earlier.
void unfilter_diagonally(FilteredRows rows, const u8* above) {
  constexpr i64 kPrefetchBytes = 128;
  const i64 pixel = rows.pixel_bytes;
  Lanes filters{};
  for (i64 y = 0; y < rows.count; ++y) filters[y] = static_cast<u8>(rows.filter(y));
  const auto where = [=](PngFilter filter, Lanes value) {
    return filters == static_cast<u8>(filter) ? value : Lanes{};
  };
  // For each of a pixel's bytes.
  std::array<Lanes, 8> lefts{};
  std::array<Lanes, 8> corners{};
  i64 byte = 0;
  Tile tile{};
  for (i64 x = 0; x < rows.row_bytes + (rows.count - 1) * pixel; x += kRowsAtOnce) {
    for (i64 y = 0; y < rows.count; ++y) {
      tile[y] = load_clipped(rows.row(y), rows.row_bytes, x - y * pixel);
      __builtin_prefetch(rows.row(y) + std::min(x + kPrefetchBytes, rows.row_bytes));
    }
    const Lanes top = load_clipped(above, rows.row_bytes, x);
    transpose(tile);
    for (i64 step = 0; step < kRowsAtOnce; ++step, byte = byte + 1 == pixel ? 0 : byte + 1) {
      const Lanes left = lefts[byte];
      const Lanes up = pass_down(left, top[step]);
      const Lanes corner = std::exchange(corners[byte], up);
      lefts[byte] = tile[step] += where(PngFilter::Sub, left) | where(PngFilter::Up, up) |
                                  where(PngFilter::Average, predict<PngFilter::Average>(left, up, corner)) |
                                  where(PngFilter::Paeth, predict<PngFilter::Paeth>(left, up, corner));
    }
    transpose(tile);
    for (i64 y = 0; y < rows.count; ++y) store_clipped(tile[y], rows.row(y), rows.row_bytes, x - y * pixel);
  }
}

void add_row(u8* __restrict row, const u8* above, i64 row_bytes) {
  for (i64 i = 0; i < row_bytes; ++i) row[i] += above[i];
}

}  // namespace

void unfilter_rows(const FilteredRows& rows, const u8* above) {
  for (i64 y = 0; y < rows.count; ++y) {
    if (rows.filter(y) != PngFilter::None && rows.filter(y) != PngFilter::Up) return unfilter_diagonally(rows, above);
  }
  for (i64 y = 0; y < rows.count; above = rows.row(y++)) {
    if (rows.filter(y) == PngFilter::Up) add_row(rows.row(y), above, rows.row_bytes);
  }
}

void filter_row(PngFilter filter, const u8* row, const u8* above, u8* filtered, i64 row_bytes, int pixel_bytes) {
  constexpr std::array kLoops = {subtract_prediction<PngFilter::None>, subtract_prediction<PngFilter::Sub>,
                                 subtract_prediction<PngFilter::Up>, subtract_prediction<PngFilter::Average>,
                                 subtract_prediction<PngFilter::Paeth>};
  kLoops.at(static_cast<u8>(filter))(row, above, filtered, row_bytes, pixel_bytes);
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
