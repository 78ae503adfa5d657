// GDAL's mask band: a page, or a file beside the image, that is 0 wherever all bands are missing.
#pragma once

#include "sumac/io/formats/tiff/read_series.hpp"

namespace sumac::io {

/// Has `decoder` give floats, with NaN where the image's mask says so. Without a mask it stays as it is.
void apply_mask_band(Decoder& decoder, const Source& source, const std::vector<PageSeries>& pages, bool is_geotiff,
                     const ReadOptions& options);

}  // namespace sumac::io
