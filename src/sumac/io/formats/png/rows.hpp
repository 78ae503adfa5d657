// PNG's row filters. In each, `above` is the unfiltered row before, or zeros.
#pragma once

#include <cstddef>

#include "sumac/core/samples.hpp"

namespace sumac::io {

enum class PngFilter : u8 { None, Sub, Up, Average, Paeth };

/// Rows as they are inflated, each after a byte that names its filter.
struct FilteredRows {
  u8* bytes;
  i64 count;
  i64 row_bytes;
  /// At most 8.
  int pixel_bytes;

  u8* row(i64 y) const { return bytes + y * (row_bytes + 1) + 1; }
  PngFilter filter(i64 y) const { return static_cast<PngFilter>(row(y)[-1]); }
  FilteredRows part(i64 first, i64 rows) const { return {row(first) - 1, rows, row_bytes, pixel_bytes}; }
};

inline constexpr i64 kRowsAtOnce = 16;

/// In place, and at most kRowsAtOnce.
void unfilter_rows(const FilteredRows& rows, const u8* above);

void filter_row(PngFilter filter, const u8* row, const u8* above, u8* filtered, i64 row_bytes, int pixel_bytes);
/// The filter that leaves the smallest differences. `scratch` has room for a row.
PngFilter best_filter(const u8* row, const u8* above, u8* scratch, i64 row_bytes, int pixel_bytes);

}  // namespace sumac::io
