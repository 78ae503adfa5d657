// The library decodes zeros once a PIZ chunk's bits have run out. This counts the values that the bits stand for.
#include <array>

#include "sumac/io/formats/exr/chunks.hpp"

namespace sumac::io {
namespace {

/// Highest bit first, and zeros beyond the end.
class Bits {
 public:
  explicit Bits(std::string_view bytes) : bytes_(bytes) {}

  u64 position() const { return position_; }
  u64 take(int count) {
    u64 value = 0;
    for (const u64 end = position_ + count; position_ < end; ++position_) {
      const u32 byte = position_ / 8 < bytes_.size() ? static_cast<u8>(bytes_[position_ / 8]) : 0;
      value = value << 1U | (byte >> (7 - position_ % 8) & 1U);
    }
    return value;
  }
  void skip_to_byte() { position_ += -position_ % 8; }

 private:
  std::string_view bytes_;
  u64 position_ = 0;
};

constexpr u64 kLongestCode = 58;

/// A canonical Huffman code, in which longer codes are smaller numbers. Its last symbol starts a run.
struct Code {
  std::array<u64, kLongestCode + 1> count{};
  std::array<u64, kLongestCode + 1> first{};
  u64 run_length = 0;

  Code(Bits& bits, u64 symbols) {
    constexpr u64 kLongGap = 63;
    for (u64 symbol = 0; symbol < symbols; ++symbol) {
      // A number that is no length stands for several unused symbols.
      const u64 length = bits.take(6);
      if (length == kLongGap)
        symbol += bits.take(8) + kLongGap - kLongestCode;
      else if (length > kLongestCode)
        symbol += length - kLongestCode;
      else
        ++count.at(run_length = length);
    }
    bits.skip_to_byte();
    for (u64 length = kLongestCode; length > 1; --length)
      first.at(length - 1) = (first.at(length) + count.at(length)) / 2;
  }
};

}  // namespace

bool is_whole_piz_chunk(std::string_view chunk, u64 bytes) {
  // A bitmap of the values in use and a size come first, then the coder's five numbers.
  const std::size_t least = little_endian_at(chunk, 0, 2);
  const std::size_t most = little_endian_at(chunk, 2, 2);
  const std::size_t start = 4 + (least <= most ? most - least + 1 : 0) + 4;
  const u64 symbols = u64{little_endian_at(chunk, start + 4, 4)} + 1 - little_endian_at(chunk, start, 4);
  const u64 bit_count = little_endian_at(chunk, start + 12, 4);
  constexpr u64 kMostSymbols = 65537;
  if (start + 20 > chunk.size() || symbols > kMostSymbols || bit_count / 8 > chunk.size()) return false;
  Bits bits(chunk.substr(start + 20));
  const Code code(bits, symbols);
  u64 values = 0;
  for (const u64 end = bits.position() + bit_count; bits.position() < end;) {
    u64 word = bits.take(1);
    u64 length = 1;
    for (; word < code.first.at(length); ++length) word = word << 1U | bits.take(1);
    const bool is_run = length == code.run_length && word + 1 == code.first.at(length) + code.count.at(length);
    values += is_run ? bits.take(8) : 1;
  }
  return 2 * values == bytes;
}

}  // namespace sumac::io
