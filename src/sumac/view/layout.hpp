// How large a picture is, and where its panels go.
#pragma once

#include <algorithm>
#include <optional>

#include "sumac/view/canvas.hpp"

namespace sumac::view {

/// Without `zoom` or `fit`, a single panel keeps its size, and several are scaled to suit a screen.
struct Sizing {
  std::optional<i64> zoom;
  /// The most pixels along the picture's longer side.
  std::optional<i64> fit;
  /// Several panels always have legends.
  bool legend = false;
};

/// A cell is a panel with its legend below.
struct Layout {
  static constexpr i64 kGap = 6;

  bool has_legends = false;
  /// The slice is shrunk to this size, and then each pixel becomes a square of `zoom` pixels a side.
  Shape shrunk;
  i64 zoom = 1;
  i64 text_scale = 1;
  i64 columns = 1;
  i64 border = 0;
  Shape panel;
  Shape cell;
  Shape picture;

  Rectangle cell_at(i64 index) const;
};

inline i64 longer_side(const Shape& shape) { return std::max(shape.width, shape.height); }

/// More panels are never shrunk less. If the legends leave no room within `fit`, it gives the smallest picture.
Layout layout_of(const Shape& slice, i64 panels, const Sizing& sizing);

}  // namespace sumac::view
