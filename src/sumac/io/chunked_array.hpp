// Arrays that are stored as a grid of chunks, each of which decodes by itself.
#pragma once

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// All lists start with the slowest axis.
struct ChunkedArray {
  std::vector<i64> lengths;
  std::vector<i64> chunk;
  /// As for dense_array().
  std::string letters = {};
  /// The axes in the order that a chunk stores them; empty if that is their own.
  std::vector<std::size_t> order = {};
  DType dtype = DType::U8;
  bool big_endian = false;
  /// Whether a chunk ends with the array, where it would overhang.
  bool is_clipped = false;
  /// What `read` keeps besides the chunks.
  u64 kept_bytes = 0;
  /// Fills the chunk at a place in the grid. Threads call it at once.
  std::function<void(std::span<const i64> place, const Buffer& samples)> read = {};

  /// Throws Error unless the chunks have the array's axes and a plausible size.
  u64 chunk_bytes() const;
};

void set_chunked_array(Decoder& decoder, ChunkedArray array);

}  // namespace sumac::io
