// CFITSIO reads beyond a damaged Rice tile, so each is first walked through.
#pragma once

#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// Whether the codes of all its samples lie within a tile. A sample has 1, 2 or 4 bytes.
bool is_whole_rice(std::string_view tile, i64 samples, int sample_bytes, int block_samples);

}  // namespace sumac::io
