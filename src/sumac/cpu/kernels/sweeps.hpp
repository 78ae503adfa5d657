// The loops of tables, scans and reductions: each takes one piece of one row into a running fold.
#pragma once

#include <cstddef>

#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

enum class Sweep : u8 {
  Total,  ///< Folds the samples into `carry`, and gives no `out`.
  Along,  ///< The running fold of the row, from `carry` on.
  Down,   ///< Folds each sample into its own value in `above`.
  Table,  ///< Along, then Down.
};

struct RowPiece {
  const std::byte* samples;
  i64 count;
  /// One value, and `count` values. Both are updated.
  std::byte* carry;
  std::byte* above;
  /// Receives the results, unless it is null.
  std::byte* out;
  /// Whether `out` is written around the cache. It must then start on a cache line.
  bool stream;
};

using SweepKernel = void (*)(const RowPiece& piece);

/// How samples come to a sum, which can do the last of its load program in registers.
struct Feed {
  DType type = DType::F64;
  /// NaN and infinite samples count as 0.
  bool finite_only = false;
};

/// Null if there is none for this feed. There is always one for the fold's own type.
SweepKernel sweep_kernel(Sweep sweep, const Fold& fold, Feed feed);

/// The fold of no samples, in the first bytes.
u64 nothing_of(const Fold& fold);

}  // namespace sumac::cpu
