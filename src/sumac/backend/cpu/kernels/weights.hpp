// Weighted sums of rows of f32 or f64. Each sum takes its terms in order, whichever kernel makes it.
#pragma once

#include <cstddef>

#include "sumac/core/dtype.hpp"

namespace sumac::cpu {

/// The kernels read and write rows in whole pieces of this many bytes.
inline constexpr i64 kWeighedBytes = 512;
inline constexpr i64 kWeighedRows = 4;

struct WeightKernels {
  /// Row i of kWeighedRows outputs weighs the `taps` rows from `rows[i]` on.
  void (*down)(std::byte* const* out, const std::byte* const* rows, const std::byte* weights, i64 taps, i64 count);
  /// Output i weighs the `taps` samples from `row[i]` on.
  void (*across)(std::byte* out, const std::byte* row, const std::byte* weights, i64 taps, i64 count);
  /// These two touch just `count` samples.
  bool (*are_ones)(const std::byte* row, i64 count);
  void (*divide)(std::byte* row, f64 divisor, i64 count);
};

WeightKernels weight_kernels(DType type);

}  // namespace sumac::cpu
