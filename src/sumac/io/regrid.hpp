// An image read as a box of another's grid.
#pragma once

#include "sumac/core/alignment.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::io {

/// Where the image does not reach, the samples are 0 if it is placed by its window. Otherwise they are NaN, and
/// integers become floats. Its geometry is left to the caller.
Reader regridded(Reader image, const Alignment& alignment, Box box);

}  // namespace sumac::io
