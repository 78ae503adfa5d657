// The loops of tables, scans and reductions: each takes a piece of a row, or several short rows, into a running fold.
#pragma once

#include <cstddef>

#include "sumac/backend/cpu/kernels/feed.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

enum class Sweep : u8 {
  Total,  ///< Folds the samples into their carry, and gives no `out`.
  Along,  ///< The running fold of the row, from its carry on.
  Down,   ///< Folds each sample into its own value in `above`.
  Table,  ///< Along, then Down.
};

struct Piece {
  Samples samples;
  /// The rows follow one another in `samples` and in `out`.
  i64 rows = 1;
  i64 columns = 0;
  /// One value for each row, and one for each column. Both are updated.
  std::byte* carries = nullptr;
  std::byte* above = nullptr;
  /// Receives the results, unless it is null.
  std::byte* out = nullptr;
  /// Whether `out` is written around the cache. Each of its rows must then start on a cache line.
  bool stream = false;
  /// How many bytes beyond each sample lies one that is worth fetching now.
  i64 ahead = 0;
};

/// A Table returns how many samples its feed skipped, or, if the feed widens integers, their sum.
using SweepKernel = u64 (*)(const Piece& piece);

/// Null if there is none for this feed. There is always one for the fold's own type.
SweepKernel sweep_kernel(Sweep sweep, const Fold& fold, Feed feed);

/// Does what a Down sweep with no `out` does, to rows that are `pitch` samples apart, and in the same order.
using ColumnKernel = void (*)(const Piece& piece, i64 pitch);
ColumnKernel column_kernel(const Fold& fold, Feed feed);

/// The fold of no samples, in the first bytes.
u64 nothing_of(const Fold& fold);

}  // namespace sumac::cpu
