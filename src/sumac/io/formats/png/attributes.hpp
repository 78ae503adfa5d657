// The chunks of a PNG that say how to show its samples, and who made them.
#pragma once

#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

struct PngChunk {
  std::string type;
  std::string_view data;
};

/// Sets the resolution, orientation, alpha mark and attributes. With `raw`, the palette too.
void describe_png(const std::vector<PngChunk>& chunks, bool raw, ImageInfo& info);

/// Whether the samples are still the indices of the PNG that they were read from.
bool keeps_png_palette(const ImageInfo& info);
/// Those that are left, and that fit this colour type. They go before the pixels, in this order.
std::vector<PngChunk> kept_chunks(const ImageInfo& info, char colour_type);

}  // namespace sumac::io
