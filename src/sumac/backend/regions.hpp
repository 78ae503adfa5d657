// Boxes of pixels, and grids of them.
#pragma once

#include "sumac/core/shape.hpp"

namespace sumac {

using Region = std::array<Band, 3>;

inline i64 pixels_in(const Region& region) {
  i64 pixels = 1;
  for (const Band& side : region) pixels *= std::max<i64>(side.count, 0);
  return pixels;
}

inline Region region_of(const Shape& shape, Band layers) {
  Region region{{{0, shape.width}, {0, shape.height}, {0, shape.depth}}};
  region.at(shape.layer_axis()) = layers;
  return region;
}

inline Region widened(Region region, const Triple& margin, const Shape& shape) {
  for (int axis = 0; axis < 3; ++axis) region[axis] = widened(region[axis], margin[axis], shape[axis]);
  return region;
}

template <class Visit>
void for_each_row(const Region& region, const Visit& visit) {
  for (i64 z = region[2].first; z < region[2].end(); ++z) {
    for (i64 y = region[1].first; y < region[1].end(); ++y) visit(y, z);
  }
}

/// Where the pixels of a box lie in an array.
struct Layout {
  Triple corner;
  i64 row_pitch;
  i64 slice_pitch;

  static Layout of(const Shape& shape) { return {{}, shape.width, shape.width * shape.height}; }
  static Layout of(const Region& region) {
    return {{region[0].first, region[1].first, region[2].first}, region[0].count, region[0].count * region[1].count};
  }
  i64 operator()(i64 x, i64 y, i64 z) const {
    return (z - corner[2]) * slice_pitch + (y - corner[1]) * row_pitch + x - corner[0];
  }
};

/// A region cut into parts of up to `size`, numbered in raster order.
struct Partition {
  Region region;
  Triple size;

  i64 across(int axis) const { return divide_up(region[axis].count, size[axis]); }
  i64 count() const { return across(0) * across(1) * across(2); }
  Region operator[](i64 index) const {
    Region part;
    for (int axis = 0; axis < 3; index /= across(axis++)) {
      const i64 first = region[axis].first + index % across(axis) * size[axis];
      part[axis] = Band::between(first, std::min(first + size[axis], region[axis].end()));
    }
    return part;
  }
};

}  // namespace sumac
