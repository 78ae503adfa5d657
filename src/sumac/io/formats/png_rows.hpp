// PNG's row filters. In each, `above` is the unfiltered row before, or zeros.
#pragma once

#include <cstddef>

#include "sumac/core/samples.hpp"

namespace sumac::io {

enum class PngFilter : u8 { None, Sub, Up, Average, Paeth };

/// In place. A pixel has 1, 2, 3, 4, 6 or 8 bytes.
void unfilter_row(PngFilter filter, u8* row, const u8* above, i64 row_bytes, int pixel_bytes);

void filter_row(PngFilter filter, const u8* row, const u8* above, u8* filtered, i64 row_bytes, int pixel_bytes);
/// The filter that leaves the smallest differences. `scratch` has room for a row.
PngFilter best_filter(const u8* row, const u8* above, u8* scratch, i64 row_bytes, int pixel_bytes);

}  // namespace sumac::io
