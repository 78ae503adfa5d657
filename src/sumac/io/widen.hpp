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
/// A copy in type_with_nan(), with NaN for each sample that equals `nodata` in the type it is stored in.
Buffer mark_missing(const Buffer& samples, DType type, i64 count, std::string_view nodata);

}  // namespace sumac::io
