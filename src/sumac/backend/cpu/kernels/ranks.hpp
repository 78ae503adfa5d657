// Ways to find a rank in each box of a tile of unsigned ordinals.
#pragma once

#include <span>
#include <vector>

#include "sumac/backend/regions.hpp"
#include "sumac/graph/methods.hpp"

namespace sumac::cpu {

/// A network's exchanges work on strips of this many bytes.
inline constexpr i64 kExchangedBytes = 256;

/// Each is the number of a strip. A result that nothing reads is -1.
struct StripExchange {
  int a;
  int b;
  int lesser;
  int greater;
};

/// Some pixels of a tile, whose boxes' samples are sorted together.
struct RankCell {
  const method::Rank& how;
  Region pixels;
  /// Their boxes, clipped to the image.
  Region samples;
  /// Of both arrays.
  Layout layout;
  const std::byte* in;
  std::byte* out;
};

/// The most that `slide` keeps for each sample.
inline constexpr i64 kSlidingBytes = 48;

struct RankKernels {
  void (*exchange)(std::span<const StripExchange> exchanges, std::byte* const* strips);
  /// The commonest boxes fit in registers: the medians of 3 by 3, and of 5 by 5. They take whole vectors and pairs of
  /// rows, from arrays of the same pitch in samples.
  std::array<void (*)(std::byte* out, const std::byte* in, i64 pitch, i64 width, i64 height), 2> small_medians;
  /// Whether any sample is the type's greatest.
  bool (*has_greatest)(const std::byte* samples, i64 count);
  void (*slide)(const RankCell& cell, std::vector<u64>& scratch);
};

RankKernels rank_kernels(DType type);

}  // namespace sumac::cpu
