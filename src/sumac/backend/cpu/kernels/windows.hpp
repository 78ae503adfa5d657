// The loops of windows. They work on rows of partial folds, in which each part of a fold (a sum has one, moments have
// many) is an array of its own, `pitch` bytes after the one before. All may run on to the end of a block.
#pragma once

#include <cstddef>

#include "sumac/backend/cpu/kernels/feed.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

/// Some windows along one axis of the image.
struct WindowLine {
  Band centres;
  i64 radius;
  i64 length;

  /// The places that they cover.
  Band reach() const { return widened(centres, radius, length); }
  i64 size_at(i64 centre) const { return widened({centre, 1}, radius, length).count; }
};

/// Rows of a plane for a kernel to fetch as it goes along its own. Asking for them all at once would stall.
struct Upcoming {
  const std::byte* samples = nullptr;
  i64 sample_bytes = 0;
  i64 width = 0;
  i64 rows = 0;
};

/// A few rows of a tile's windows.
struct WindowBatch {
  WindowLine x;
  WindowLine y;
  /// The rows of y.reach(), which hold the columns of x.reach() from `offset` bytes on. They are overwritten.
  std::byte* const* rows;
  i64 offset;
  i64 pitch;
  /// One more row, which goes from batch to batch.
  std::byte* running;
  /// Whether the batch just above this one has been folded.
  bool resumes;
  /// Rows laid out alike, `row_bytes` apart, with room for a whole batch. The results take the place of the parts.
  std::byte* results;
  i64 row_bytes;
  /// A bit for each result that is read.
  u32 wanted;
  /// Room for each part of a whole batch's rows, at `pitch` plus kWindowPadding bytes each.
  std::byte* scratch;
  Upcoming upcoming;
};

/// What the rows of a batch hold. All give the same bytes for the same samples.
enum class WindowRows : u8 {
  Folds,
  Samples,
  /// Samples, none of which is missing.
  FullSamples,
};

struct WindowKernels {
  int parts;
  /// How many rows make a whole batch.
  i64 batch_rows;
  /// Fills a row from the fold's operands, or the two arrays of a product.
  void (*enter)(std::byte* out, const std::byte* const* operands, i64 pitch, i64 count);
  /// For rows of folds. `out` may be `first` or `next`.
  void (*join)(std::byte* out, const std::byte* first, const std::byte* next, i64 pitch, i64 count);
  /// It takes batches of any height.
  void (*fold)(const WindowBatch& batch);

  // These two subtract, and are null unless that is exact.

  /// Adds one row to `sums` and subtracts another.
  void (*exchange)(std::byte* sums, const std::byte* entering, const std::byte* leaving, i64 count) = nullptr;
  /// Sums the windows along a row that holds line.reach().
  void (*slide)(std::byte* out, const std::byte* row, const WindowLine& line) = nullptr;
};

/// `height` is the image's.
WindowKernels window_kernels(const Fold& fold, Feed feed, WindowRows rows, const Triple& radius, i64 height);

}  // namespace sumac::cpu
