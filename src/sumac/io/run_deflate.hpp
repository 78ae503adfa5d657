// Deflate that looks only for runs of one byte, as zlib's Z_RLE does, in a fraction of its time.
#pragma once

#include <string>
#include <string_view>

namespace sumac::io {

/// Appends blocks that refer to nothing before them, and end on a byte boundary. With `last` they end the stream.
void append_run_deflated(std::string_view bytes, bool last, std::string& compressed);

}  // namespace sumac::io
