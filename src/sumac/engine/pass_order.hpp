// Which pass each piece of work belongs to.
#pragma once

#include <vector>

#include "sumac/core/shape.hpp"

namespace sumac {

/// A reader, a step or a consumer.
struct Work {
  /// Only work that walks alike shares a pass. Passes take these in turn, again and again.
  enum class Walk : u8 { OneLayer, Rows, Slices, Backward };
  enum class Timing : u8 {
    Early,  ///< Its result is small, so it takes the first pass that it can.
    Late,   ///< Its result is bands, so it waits for the first pass that reads them.
    Last,   ///< It hands results out, so it waits until every check has been made.
  };
  struct Input {
    /// Earlier work.
    int from;
    /// It must be finished first, and not just some layers ahead.
    bool waits;
  };

  Walk walk;
  Timing timing;
  std::vector<Input> inputs = {};

  static Walk walk_of(const Shape& shape, bool backward = false) {
    if (shape.layers() == 1) return Walk::OneLayer;
    return backward ? Walk::Backward : shape.is_volume() ? Walk::Slices : Walk::Rows;
  }
};

/// A number for each one's pass. Not all numbers are used.
std::vector<int> passes_of(const std::vector<Work>& works);

}  // namespace sumac
