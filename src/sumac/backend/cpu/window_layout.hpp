#pragma once

#include <algorithm>
#include <vector>

#include "sumac/backend/cpu/fed_load.hpp"
#include "sumac/backend/cpu/kernels/windows.hpp"

namespace sumac::cpu {

/// A step's folds and tiles, and how a row of a tile lies in memory.
struct WindowLayout {
  struct Core {
    Fold fold;
    WindowKernels kernels;
    /// For tiles that miss no sample.
    WindowKernels full_kernels;
    i64 value_bytes;
    /// Where its first part starts in a row.
    i64 offset;
    /// The bytes from one of its parts to the next.
    i64 pitch;
    /// It sums a bool, as the count of the samples that are not missing does.
    bool counts;
    /// Its first operand is a bool, and it has less to do while that holds everywhere.
    bool likes_full;
    /// The number of its first result in the store, and a bit for each that the store reads.
    int first_result;
    u32 wanted;
  };

  WindowLayout(const WindowStep& step, const FedLoad& load);

  /// About how much one thread takes for its tiles.
  i64 worker_bytes() const;
  /// The most places on an axis that the windows of one tile cover.
  i64 reach(int axis) const { return std::min(tile[axis] + 2 * radius[axis], length[axis]); }

  /// How many rows a batch's windows cover.
  i64 ring_rows() const { return std::min(batch_rows + 2 * radius[1], length[1]); }

  /// Without the axes of length 1, which changes no raster index, and makes a single column a row.
  Triple length{1, 1, 1};
  Triple radius{};
  /// The largest.
  Triple tile{};
  /// The one that bands cut, if they cut any.
  int layer_axis = 2;
  std::vector<Core> cores;
  /// All its folds are sums of integers, which can run on, taking out what leaves the window.
  bool subtracts = true;
  /// How many rows are folded together.
  i64 batch_rows = 1;
  i64 row_bytes = 0;
  i64 scratch_bytes = 0;
};

/// Zeroed, because kernels run on into the padding, where a stray subnormal would slow them.
Buffer zeroed(i64 bytes);

}  // namespace sumac::cpu
