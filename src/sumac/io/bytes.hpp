// Numbers in binary headers.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// The number in the `size` bytes at `offset`, at most four; 0 if they are not all there.
inline u32 big_endian_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  u32 value = 0;
  for (const char byte : bytes.substr(offset, size)) value = value << 8U | static_cast<u8>(byte);
  return value;
}

inline u32 little_endian_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  return __builtin_bswap32(big_endian_at(bytes, offset, size)) >> (32 - 8 * size);
}

inline u64 little_endian_64_at(std::string_view bytes, std::size_t offset) {
  return u64{little_endian_at(bytes, offset + 4, 4)} << 32U | little_endian_at(bytes, offset, 4);
}

inline std::string little_endian(u32 value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
inline std::string big_endian(u32 value) { return little_endian(__builtin_bswap32(value)); }
inline std::string little_endian_64(u64 value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

/// Several runs of bytes in one string.
inline void append_run(std::string& runs, std::string_view run) {
  runs.append(little_endian_64(run.size())).append(run);
}
inline std::string_view take_run(std::string_view& runs) {
  const std::string_view run = runs.substr(sizeof(u64), little_endian_64_at(runs, 0));
  runs.remove_prefix(sizeof(u64) + run.size());
  return run;
}

inline std::byte* bytes_of(std::string& text) { return reinterpret_cast<std::byte*>(text.data()); }
inline std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Sample `index` of a row of samples of up to 16 bits each, packed from the highest bit of each byte.
inline u32 packed_sample(const std::byte* row, i64 index, int bits) {
  const i64 end = (index + 1) * bits;
  u32 value = 0;
  for (i64 byte = index * bits / 8; byte * 8 < end; ++byte) value = value << 8U | static_cast<u8>(row[byte]);
  return value >> (-end & 7) & ((1U << bits) - 1);
}

inline std::size_t pixel_bytes(const ImageInfo& info) { return info.channels.size() * size_of(info.dtype); }

}  // namespace sumac::io
