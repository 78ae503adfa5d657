// Loops that add a strip's runs of equal rows to their keys' words.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

/// Pixels side by side in a strip, and in one row of the image.
struct KeyRun {
  /// The key's words.
  u64* words;
  u32 row;
  u16 first;
  u16 count;
};

struct MeasuredStrip {
  std::span<const KeyRun> runs;
  /// Where the strip begins.
  Triple start;
  /// The measure's first word.
  int word;
  std::array<const std::byte*, 3> operands;
  std::array<const f64*, 3> pivots;
  std::array<const f64*, 3> scales;
};

using MeasureKernel = void (*)(const MeasuredStrip& strip);

MeasureKernel measure_kernel(const Measure& measure);
/// Lists the runs, without their words, that are not of measure::kNoRow. Gives their number.
i64 list_key_runs(KeyRun* out, const u32* rows, i64 count);

}  // namespace sumac::cpu
