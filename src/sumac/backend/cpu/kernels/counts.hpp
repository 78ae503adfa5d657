// Loops that count a strip's codes into a histogram.
#pragma once

#include <cstddef>

#include "sumac/core/dtype.hpp"

namespace sumac::cpu {

/// A code's bin is (code >> shift) - first.
struct Bins {
  i64 count;
  int shift;
  u64 first;
};

inline constexpr int kCountCopies = 4;

struct CountKernels {
  /// Where most codes have a bin. Each copy of the counts is `pitch` after the last, and has one more for the others.
  void (*count_most)(u32* counts, i64 pitch, const std::byte* codes, i64 count, const Bins& bins);
  /// Where few have.
  void (*count_few)(u32* counts, const std::byte* codes, i64 count, const Bins& bins);
};

/// For u32 or u64.
CountKernels count_kernels(DType code);

}  // namespace sumac::cpu
