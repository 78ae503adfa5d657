// An image as a picture that a person can read.
#pragma once

#include <optional>

#include "sumac/core/error.hpp"
#include "sumac/view/points.hpp"
#include "sumac/view/range.hpp"

namespace sumac::view {

struct Options {
  /// The middle one, if not set.
  std::optional<i64> slice;
  std::optional<ShownRange> range;
  /// If not set, a single panel keeps its size, and several are scaled to fit a screen.
  std::optional<i64> zoom;
  /// Several panels always have legends.
  bool legend = false;
  PointList points;
};

/// The header of a picture of this shape.
ImageInfo picture_info(const Shape& shape);

/// Throws Error if there is no such slice, or the picture would not fit in `max_memory` bytes.
Image draw(const Image& image, const Options& options, u64 max_memory, const Warn& warn);

}  // namespace sumac::view
