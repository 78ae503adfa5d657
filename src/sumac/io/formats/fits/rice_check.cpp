#include "sumac/io/formats/fits/rice_check.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sumac::io {
namespace {

constexpr u64 kSureBits = 56;

/// The bits from a position on, highest first, of which kSureBits count. Beyond the end they are 0.
u64 bits_from(std::string_view bytes, u64 position) {
  u64 word = 0;
  if (position / 8 + sizeof word <= bytes.size()) {
    std::memcpy(&word, &bytes[position / 8], sizeof word);
  } else if (position / 8 < bytes.size()) {
    std::memcpy(&word, &bytes[position / 8], bytes.size() - position / 8);
  }
  return __builtin_bswap64(word) << position % 8;
}

}  // namespace

/// After the first sample, each block says how its differences are split: not at all if they are 0 or stored whole, and
/// else into a run of zeros, a one, and so many low bits.
bool is_whole_rice(std::string_view tile, i64 samples, int sample_bytes, int block_samples) {
  const u64 split_bits = sample_bytes == 1 ? 3 : sample_bytes == 2 ? 4 : 5;
  const u64 stored_whole = sample_bytes == 1 ? 7 : sample_bytes == 2 ? 15 : 26;
  const u64 sample_bits = sample_bytes == 1 ? 8 : sample_bytes == 2 ? 16 : 32;
  const u64 end = 8 * tile.size();
  u64 position = sample_bits;
  for (; samples > 0 && block_samples > 0 && position <= end; samples -= block_samples) {
    const u64 split = bits_from(tile, position) >> (64 - split_bits);
    const u64 count = std::min<i64>(samples, block_samples);
    if (split > stored_whole) return false;
    position += split_bits + (split == stored_whole ? count * sample_bits : 0);
    for (u64 done = 0; split != 0 && split != stored_whole && done < count && position <= end;) {
      const u64 zeros = std::countl_zero(bits_from(tile, position));
      position += zeros < kSureBits ? zeros + split : kSureBits;
      done += zeros < kSureBits ? 1 : 0;
    }
  }
  return samples <= 0 && position <= end;
}

}  // namespace sumac::io
