// What the markers of a JPEG say beyond its pixels.
#pragma once

#include "sumac/core/image.hpp"
#include "sumac/io/formats/jpeg/jpeg.hpp"

namespace sumac::io {

/// Call it before the header is read.
void save_markers(jpeg_decompress_struct& jpeg);
/// Sets the orientation and attributes, and warns of further pictures.
void read_markers(const jpeg_decompress_struct& jpeg, ImageInfo& info, const Warn& warn);
void write_markers(jpeg_compress_struct& jpeg, const ImageInfo& info);

}  // namespace sumac::io
