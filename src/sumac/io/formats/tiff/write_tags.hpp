// The tags of each page that is written.
#pragma once

#include "sumac/io/formats/tiff/write_handle.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::io {

enum class TiffFlavour : u8 { Plain, Imagej, Ome };

/// How many pages a slice takes: one with whole pixels, or one for each channel.
i64 pages_in_slice(const ImageInfo& info, TiffFlavour flavour);

/// Sets the tags that every page has.
void describe_page(const TiffOutput& tiff, const ImageInfo& info, TiffFlavour flavour, Compression compression,
                   i64 strip_rows);
/// Sets those of the first page. It may use kStandInForColourMap.
void describe_image(const TiffOutput& tiff, ImageInfo info, TiffFlavour flavour);

}  // namespace sumac::io
