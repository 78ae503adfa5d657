// What the reader and the writer of deflate data (RFC 1951) share.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "sumac/core/samples.hpp"

namespace sumac::io::deflate_codes {

// Both move bits in whole words.
static_assert(std::endian::native == std::endian::little);

inline constexpr int kEndOfBlock = 256;
inline constexpr int kSymbols = 286;
inline constexpr int kShortestMatch = 3;
inline constexpr int kLongestMatch = 258;
inline constexpr u32 kLongestCode = 15;
/// The order in which a block's header gives the code for the lengths of its other codes.
inline constexpr std::array kLengthOrder{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};

/// The first in the stream is the lowest.
struct BitString {
  u32 bits = 0;
  u32 count = 0;

  BitString then(BitString next) const { return {bits | next.bits << count, count + next.count}; }
};

/// Each symbol's code, from their lengths.
inline std::vector<BitString> canonical_code(std::span<const u32> lengths) {
  std::array<u32, kLongestCode + 2> next{};
  for (const u32 length : lengths) next.at(length + 1) += length > 0 ? 2 : 0;
  for (std::size_t length = 1; length < next.size(); ++length) next.at(length) += 2 * next.at(length - 1);
  std::vector<BitString> code(lengths.size());
  for (std::size_t symbol = 0; symbol < code.size(); ++symbol) {
    const u32 number = next.at(lengths[symbol])++;
    for (u32 bit = lengths[symbol]; bit-- > 0;) code[symbol] = code[symbol].then({number >> bit & 1U, 1});
  }
  return code;
}

}  // namespace sumac::io::deflate_codes
