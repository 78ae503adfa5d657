#include "sumac/io/formats/exr_zip.hpp"

#include <array>
#include <cstring>

#include "sumac/core/error.hpp"
#include "sumac/io/bytes.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

// ZIP puts the even bytes before the odd ones, then deflates their differences plus this.
constexpr u8 kBias = 128;

std::size_t raw_size(std::span<const ChunkChannel> channels, Band rows) {
  std::size_t row_bytes = 0;
  for (const ChunkChannel& channel : channels) row_bytes += channel.row_bytes;
  return row_bytes * rows.count;
}

std::array<std::byte*, 2> halves_of(std::string& bytes) {
  return {bytes_of(bytes), bytes_of(bytes) + bytes.size() / 2};
}

}  // namespace

void pack_chunk(std::span<const ChunkChannel> channels, Band rows, Compression compression, std::string& chunk) {
  chunk.clear();
  for (i64 y = rows.first; y < rows.end(); ++y) {
    for (const auto& [plane, row_bytes] : channels)
      chunk.append(reinterpret_cast<const char*>(plane) + y * row_bytes, row_bytes);
  }
  if (compression == Compression::None) return;
  thread_local std::string sorted;
  thread_local std::string differences;
  sorted.resize(chunk.size());
  differences.resize(chunk.size());
  split_pixels(bytes_of(chunk), halves_of(sorted), std::ssize(chunk) / 2, 1);
  const char* __restrict from = sorted.data();
  char* __restrict to = differences.data();
  to[0] = from[0];
  for (std::size_t i = 1, size = chunk.size(); i < size; ++i) to[i] = static_cast<char>(from[i] - from[i - 1] + kBias);
  deflate_block(differences, compression, sorted);
  if (sorted.size() < chunk.size()) chunk = sorted;  // A chunk of the raw size is taken as raw.
}

void unpack_chunk(std::string_view chunk, std::span<const ChunkChannel> channels, Band rows) {
  thread_local std::string sorted;
  thread_local std::string raw;
  if (const std::size_t size = raw_size(channels, rows); chunk.size() != size) {
    sorted.resize(size);
    raw.resize(size);
    if (!inflate_exactly(chunk, Wrapper::Zlib, {bytes_of(sorted), size})) {
      throw Error("the OpenEXR data is damaged at row {}. Copy or export it again", rows.first);
    }
    u8 sum = kBias;
    for (char& byte : sorted) byte = static_cast<char>(sum += static_cast<u8>(byte - kBias));
    merge_pixels(halves_of(sorted), bytes_of(raw), std::ssize(raw) / 2, 1);
    chunk = raw;
  }
  for (i64 y = rows.first; y < rows.end(); ++y) {
    for (const auto& [plane, row_bytes] : channels) {
      if (plane != nullptr) std::memcpy(plane + y * row_bytes, chunk.data(), row_bytes);
      chunk.remove_prefix(row_bytes);
    }
  }
}

}  // namespace sumac::io
