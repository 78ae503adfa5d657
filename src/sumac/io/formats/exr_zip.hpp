// OpenEXR's scanline chunks, raw or ZIP. The library's own zlib takes about twice as long as libdeflate does here.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sumac/io/parallel.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::io {

/// A channel of the file. Those of a chunk are in the file's order, which is by name.
struct ChunkChannel {
  /// Null if it is not being read.
  std::byte* plane;
  std::size_t row_bytes;
};

void pack_chunk(std::span<const ChunkChannel> channels, Band rows, Compression compression, std::string& chunk);
/// Throws Error if the chunk is damaged.
void unpack_chunk(std::string_view chunk, std::span<const ChunkChannel> channels, Band rows);

}  // namespace sumac::io
