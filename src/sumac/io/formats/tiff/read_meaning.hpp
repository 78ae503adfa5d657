// What a TIFF's tags say of its channels and samples.
#pragma once

#include "sumac/io/formats/tiff/description.hpp"
#include "sumac/io/formats/tiff/read_page.hpp"

namespace sumac::io {

/// Whether the page that the handle is on has any of GeoTIFF's or GDAL's tags.
bool is_geotiff(const Tiff& tiff);

/// Names the channels and adds to the meaning. The file's own fields prevail over sumac's notes, which `info` already
/// has, since other programs edit the one and keep the other. `scale` is that of every channel, if the tags give none.
void read_meaning(const Tiff& tiff, const PageKind& kind, const Description& description, Scale scale, ImageInfo& info,
                  const Warn& warn);

}  // namespace sumac::io
