#pragma once

#include <map>

#include "sumac/io/writer.hpp"

namespace sumac::io::zarr {

/// Time, channels and z are there only if the image has them.
std::string axes_for(const ImageInfo& info);

/// The text of each file, by its key. A chunk holds one channel of one time point.
std::map<std::string, std::string> metadata_for(const ImageInfo& info, const Shape& chunk, Compression compression,
                                                bool is_version_2);

}  // namespace sumac::io::zarr
