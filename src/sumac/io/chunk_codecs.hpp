// What Zarr and HDF5 do to the bytes of a chunk.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/buffer.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::io {

enum class Compressor : u8 { None, Gzip, Zlib, Zstd, Blosc, Lzf };

/// In the order of writing.
struct ChunkCodecs {
  /// The size of the items whose bytes are shuffled, if over 1.
  std::size_t shuffled_size = 1;
  bool has_inner_checksum = false;
  Compressor compressor = Compressor::None;
  /// CRC-32C, as the inner one is.
  bool has_outer_checksum = false;
};

/// No codec makes more of a chunk.
constexpr u64 most_stored(u64 chunk_bytes) { return chunk_bytes + chunk_bytes / 4 + 4096; }

/// Throws Error, which says how the chunk is damaged, before `stored_bytes` need be read.
void require_plausible_chunk(u64 stored_bytes, u64 chunk_bytes);
/// Throws Error likewise, unless it gives exactly the chunk's bytes.
void decode_chunk(const ChunkCodecs& codecs, std::string_view stored, const Buffer& chunk);

/// With zstd, after a shuffle of the bytes.
int blosc_level(Compression compression);
Buffer blosc_compressed(const Buffer& chunk, std::size_t sample_size, Compression compression);

}  // namespace sumac::io
