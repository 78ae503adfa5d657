// Tags of the blocks that JPEG and PNG carry in the form of a TIFF directory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// `exif` starts at its byte-order mark. Nothing if the tag is absent or the block is damaged.
std::optional<int> exif_orientation(std::string_view exif);
/// A block that holds only this tag.
std::string exif_block(int orientation);

/// How many pictures the index of an MPO lists, other than previews.
i64 mpo_pictures(std::string_view index);

}  // namespace sumac::io
