#pragma once

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"

namespace sumac::gpu {

Lines lines_along(const Shape& shape, Axis axis);

/// Scans and totals of arrays of states: the totals of chunks.
class StateLines {
 public:
  StateLines(Device& device, std::span<const Fold> folds);

  /// Each takes the first `outer` groups of `lines`, in the order that it would take them all.
  /// Replaces each state with the fold of those before it.
  void scan(const Buffer& states, const Lines& lines, i64 outer) const;
  /// One state for each line.
  Buffer total(Buffer states, Lines lines, i64 outer) const;
  /// Room for one state for each chunk of the launch.
  Buffer allocate_chunks(const LineLaunch& launch) const;

 private:
  Kernels kernels_;
  Arguments arguments_;
  std::size_t state_bytes_;
  int items_;
};

}  // namespace sumac::gpu
