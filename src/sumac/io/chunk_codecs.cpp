#include "sumac/io/chunk_codecs.hpp"

#include <blosc.h>
#include <lzf.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "sumac/core/error.hpp"
#include "sumac/io/bytes.hpp"
#include "sumac/io/inflate.hpp"
#include "sumac/io/late_library.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

const LateLibrary& blosc_library() {
  static const LateLibrary library(SUMAC_BLOSC_FILE, "Blosc");
  return library;
}

u32 crc32c(std::string_view bytes) {
  static constexpr auto kTable = [] {
    constexpr u32 kPolynomial = 0x82f63b78;
    std::array<u32, 256> table{};
    for (u32 byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table[byte] = table[byte] >> 1U ^ (table[byte] % 2 * kPolynomial);
    }
    return table;
  }();
  u32 crc = ~0U;
  for (const char byte : bytes) crc = crc >> 8U ^ kTable[static_cast<u8>(crc ^ static_cast<u8>(byte))];
  return ~crc;
}

std::string_view without_checksum(std::string_view bytes) {
  const std::string_view data = bytes.substr(0, bytes.size() - std::min(bytes.size(), sizeof(u32)));
  if (data.empty() || crc32c(data) != little_endian_at(bytes, data.size(), sizeof(u32)))
    throw Error("its checksum fails");
  return data;
}

bool decompress(Compressor compressor, std::string_view stored, std::span<std::byte> bytes) {
  switch (compressor) {
    case Compressor::None:
      if (stored.size() != bytes.size()) throw Error("it has {} bytes, and not {}", stored.size(), bytes.size());
      return stored.copy(reinterpret_cast<char*>(bytes.data()), bytes.size()) > 0;
    case Compressor::Gzip: return inflate_exactly(stored, Wrapper::Gzip, bytes);
    case Compressor::Zlib: return inflate_exactly(stored, Wrapper::Zlib, bytes);
    case Compressor::Zstd:
      return ZSTD_decompress(bytes.data(), bytes.size(), stored.data(), stored.size()) == bytes.size();
    case Compressor::Lzf:
      return lzf_decompress(stored.data(), stored.size(), bytes.data(), bytes.size()) == bytes.size();
    case Compressor::Blosc: break;
  }
  std::size_t size = 0;
  return SUMAC_SYMBOL_IN(blosc_library(), blosc_cbuffer_validate)(stored.data(), stored.size(), &size) == 0 &&
         size == bytes.size() &&
         SUMAC_SYMBOL_IN(blosc_library(), blosc_decompress_ctx)(stored.data(), bytes.data(), size, 1) ==
             std::ssize(bytes);
}

}  // namespace

void require_plausible_chunk(u64 stored_bytes, u64 chunk_bytes) {
  if (stored_bytes == 0) throw Error("it is empty, so it was cut short");
  if (stored_bytes > most_stored(chunk_bytes))
    throw Error("it has {} bytes, far more than the {} of its samples", stored_bytes, chunk_bytes);
}

void decode_chunk(const ChunkCodecs& codecs, std::string_view stored, const Buffer& chunk) {
  if (codecs.has_outer_checksum) stored = without_checksum(stored);
  const std::size_t item = codecs.shuffled_size;
  const bool is_direct = item <= 1 && !codecs.has_inner_checksum;
  const Buffer plain =
      is_direct ? chunk : Buffer::allocate(chunk.size() + (codecs.has_inner_checksum ? sizeof(u32) : 0));
  const std::span bytes(plain.data(), plain.size());
  if (!decompress(codecs.compressor, stored, bytes))
    throw Error("it is cut short or damaged, or does not hold the {} bytes of its samples", chunk.size());
  if (is_direct) return;
  if (codecs.has_inner_checksum) without_checksum(text_of(bytes));
  const std::size_t shuffled = item > 1 ? chunk.size() / item * item : 0;
  if (shuffled > 0) unshuffle_bytes(plain.data(), chunk.data(), static_cast<i64>(shuffled / item), item);
  std::copy_n(plain.data() + shuffled, chunk.size() - shuffled, chunk.data() + shuffled);
}

int blosc_level(Compression compression) { return compression == Compression::Small ? 5 : 1; }

Buffer blosc_compressed(const Buffer& chunk, std::size_t sample_size, Compression compression) {
  const Buffer room = Buffer::allocate(chunk.size() + BLOSC_MAX_OVERHEAD);
  const int size = SUMAC_SYMBOL_IN(blosc_library(), blosc_compress_ctx)(blosc_level(compression), BLOSC_SHUFFLE,
                                                                        sample_size, chunk.size(), chunk.data(),
                                                                        room.data(), room.size(), "zstd", 0, 1);
  if (size <= 0) throw Error("Blosc cannot compress with zstd (error {}). Give --compression none", size);
  return room.slice(0, size);
}

}  // namespace sumac::io
