// The XML in GDAL's metadata tag: the bands' names, scales and offsets, and items that are only carried.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/image.hpp"

namespace sumac::io {

/// Adds what the tag says to each band and to the file's attributes. Gives the bands' names, of which any may be empty.
std::vector<std::string> read_gdal_metadata(std::string_view xml, std::span<ChannelMeaning> bands,
                                            std::vector<Attribute>& attributes, const Warn& warn);

/// Empty if there is nothing to say. `has_bands` is false where the channels are pages, which GDAL does not see.
std::string gdal_metadata(const ImageInfo& info, bool has_bands);

}  // namespace sumac::io
