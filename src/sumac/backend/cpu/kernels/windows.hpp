// The loops of windows. They work on rows of partial folds, in which each part of a fold (a sum has one, moments have
// many) is an array of its own, `pitch` bytes after the one before. All may run on to the end of a block.
#pragma once

#include <cstddef>

#include "sumac/backend/cpu/kernels/feed.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

/// Rows to be folded along x. Unless the fold can subtract, that is done in place, with room for kWindowLanes rows.
struct RowBatch {
  const std::byte* source;
  std::byte* rows;
  i64 height;
  i64 pitch;
  /// The bytes from one row to the next.
  i64 row_bytes;
  i64 count;
  i64 radius;
  /// The windows wanted are those around this many places from `first` on. They end up at the start of the rows.
  i64 first;
  i64 windows;
  /// The x of the first of them in the image.
  i64 x;
  /// Room for kWindowLanes folds at each of `windows` + 2 (`radius` + kWindowLanes) places.
  std::byte* scratch;
};

struct WindowKernels {
  int parts;
  /// Makes the fold of each single sample, from the fold's operands, or the two arrays of a product.
  void (*enter)(std::byte* out, const std::byte* const* operands, i64 pitch, i64 count);
  /// `out` may be `first` or `next`.
  void (*join)(std::byte* out, const std::byte* first, const std::byte* next, i64 pitch, i64 count);
  /// Adds one row to `sums` and subtracts another. It is null unless that is exact.
  void (*exchange)(std::byte* sums, const std::byte* entering, const std::byte* leaving, i64 count);
  void (*slide)(const RowBatch& batch);
  /// Turns the first parts into the fold's results.
  void (*leave)(std::byte* row, i64 pitch, i64 count);
};

WindowKernels window_kernels(const Fold& fold, Feed feed);

}  // namespace sumac::cpu
