#pragma once

#include "sumac/codegen/kernels/launch.hpp"
#include "sumac/codegen/source.hpp"

namespace sumac::gpu {

Lines lines_along(const Shape& shape, Axis axis);

/// Scans and totals of arrays of states: the totals of chunks, and the edges of tiles.
class StateLines {
 public:
  StateLines(Device& device, std::span<const Fold> folds);

  struct Array {
    Buffer states;
    Lines lines;
  };

  /// Replaces each state with the fold of those before it. Two small arrays take no longer than one.
  void scan(const Array& first, const Array* second = nullptr) const;
  /// One state for each line.
  Buffer total(Buffer states, Lines lines) const;
  /// Room for one state for each chunk of the launch.
  Buffer allocate_chunks(const LineLaunch& launch) const;

 private:
  /// If the lines are cut into chunks, `carries` receives what each chunk starts from.
  LineLaunch start_scan(const Array& array, Buffer& carries) const;

  Kernels kernels_;
  Arguments arguments_;
  std::size_t state_bytes_;
  int items_;
};

}  // namespace sumac::gpu
