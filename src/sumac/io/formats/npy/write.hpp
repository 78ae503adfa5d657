// What the writers of NPY images, lists and NPZ share.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// '<f4', with its quotes.
std::string quoted_npy_type(DType type);
/// All that comes before the data.
std::string npy_header(std::string_view description, std::span<const i64> lengths);
std::string npy_header(const ImageInfo& info);

}  // namespace sumac::io
