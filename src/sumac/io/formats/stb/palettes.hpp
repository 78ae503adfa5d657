// BMP and TGA with palettes. stb_image makes up the colours that a palette lacks, in BMP from unwritten memory, and
// cannot give the indices. With `raw`, those are the samples.
#pragma once

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// Nothing if it has no palette.
std::optional<Decoder> open_palette_bmp(const Source& source, bool raw);
/// `open_plain` opens a TGA that has none.
Decoder open_palette_tga(const Source& source, bool raw, Decoder (*open_plain)(const Source&));

}  // namespace sumac::io
