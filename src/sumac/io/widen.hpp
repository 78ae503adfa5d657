// Changes of sample type that lose nothing. Narrowing is the engine's job.
#pragma once

#include <span>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// The smallest type that holds all of `types`. Throws Error if there is none, as for i64 with f32.
DType common_type(std::span<const DType> types);

/// `to` must hold `from`. Samples of the same type are shared, not copied.
Buffer widen(const Buffer& samples, DType from, DType to, i64 count);
Image widen(Image image, DType to);

/// The float that samples of this type become when some of them are missing.
DType type_with_nan(DType type);

/// What becomes of samples while they are widened to floats.
struct Decoded {
  /// Those that equal this, as stored, become NaN. Empty for none.
  std::string_view nodata = {};
  /// So do floats that GDAL takes to be equal to it.
  bool like_gdal = false;
  Scale scale = {};
};

/// Widens the samples at the start of a plane to fill it.
void widen_in_place(std::byte* plane, DType from, DType to, i64 count, const Decoded& decoded = {});

}  // namespace sumac::io
