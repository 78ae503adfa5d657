// Tile-compressed FITS, which CFITSIO decodes.
#pragma once

#include "sumac/io/chunked_array.hpp"
#include "sumac/io/formats/fits/cards.hpp"

namespace sumac::io {

/// The stored samples of HDU number `hdu`, from 0. `lengths` start with the slowest axis.
ChunkedArray tiled_array(const Source& source, i64 hdu, const FitsHeader& header, std::vector<i64> lengths,
                         DType stored);

}  // namespace sumac::io
