// The orientation tag of an EXIF block, which JPEG and PNG both carry.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sumac::io {

/// `exif` starts at its byte-order mark. Nothing if the tag is absent or the block is damaged.
std::optional<int> exif_orientation(std::string_view exif);
/// A block that holds only this tag.
std::string exif_block(int orientation);

}  // namespace sumac::io
