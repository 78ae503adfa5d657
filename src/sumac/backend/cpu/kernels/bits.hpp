// Loops over planes of bits. Pixel i is bit i % 64 of word i / 64.
#pragma once

#include <cstddef>

#include "sumac/core/samples.hpp"

namespace sumac::cpu {

inline constexpr i64 kWordBits = 64;

/// A comparison of f32 samples with one number.
struct Threshold {
  f32 limit;
  /// Whether the samples that pass are the greater, and whether equal ones pass.
  bool above;
  bool or_equal;
};

struct BitKernels {
  /// Writes whole words; the bits after the last bool are 0.
  void (*pack)(u64* out, const std::byte* bools, i64 count);
  /// The same for the results of a comparison, without making bools of them.
  void (*compare)(u64* out, const f32* samples, i64 count, Threshold threshold);
  /// Sets the bits of `out` that are set in `keep` and, `shift` bits further on, in `in`. Reads one word more of `in`.
  void (*merge)(u64* out, const u64* in, int shift, const u64* keep, i64 words);
  i64 (*count)(const u64* bits, i64 words);
  /// Writes `first` plus the place of each set bit; with `streams`, around the cache.
  void (*list)(i64* out, const u64* bits, i64 words, i64 first, bool streams);
};

BitKernels bit_kernels();

}  // namespace sumac::cpu
