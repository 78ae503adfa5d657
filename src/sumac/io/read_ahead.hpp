#pragma once

#include "sumac/io/reader.hpp"

namespace sumac::io {

/// Has a reader decode `layers` at once, or as many as spare memory holds, and serve smaller bands of any grain from a
/// copy. Threads then have work even where a band is one strip, page or file. If ordinary bands are that large anyway,
/// the reader is returned as it is.
Reader with_read_ahead(Reader reader, i64 layers);

}  // namespace sumac::io
