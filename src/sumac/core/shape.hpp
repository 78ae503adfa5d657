#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <string>

#include "sumac/core/samples.hpp"

namespace sumac {

/// Something for each of x, y and z: an offset, a radius, a position.
using Triple = std::array<i64, 3>;

constexpr i64 divide_up(i64 amount, i64 unit) { return (amount + unit - 1) / unit; }
constexpr i64 round_up(i64 amount, i64 unit) { return divide_up(amount, unit) * unit; }

/// Items `first` to `first + count - 1`. Of an image, they are layers.
struct Band {
  i64 first = 0;
  i64 count = 0;

  static constexpr Band between(i64 first, i64 end) { return {first, end - first}; }
  constexpr i64 end() const { return first + count; }
  bool operator==(const Band&) const = default;
};

/// `band` with `margin` more on each side, as far as `length` allows.
constexpr Band widened(Band band, i64 margin, i64 length) {
  return Band::between(std::max<i64>(band.first - margin, 0), std::min(band.end() + margin, length));
}

struct Shape {
  i64 width = 1;
  i64 height = 1;
  i64 depth = 1;

  i64 pixels() const { return width * height * depth; }
  bool is_volume() const { return depth > 1; }
  /// An image flows as layers: the slices of a volume, and otherwise rows.
  int layer_axis() const { return is_volume() ? 2 : 1; }
  i64 layers() const { return is_volume() ? depth : height; }
  i64 layer_pixels() const { return is_volume() ? width * height : width; }
  /// The raster indices of the pixels in some layers.
  Band pixels_in(Band band) const { return {band.first * layer_pixels(), band.count * layer_pixels()}; }
  i64 operator[](int axis) const { return Triple{width, height, depth}.at(axis); }
  auto operator<=>(const Shape&) const = default;
};

/// "640x480", or "64x64x32" for a volume.
inline std::string to_string(const Shape& shape) {
  std::string text = std::to_string(shape.width) + 'x' + std::to_string(shape.height);
  return shape.is_volume() ? text + 'x' + std::to_string(shape.depth) : text;
}

}  // namespace sumac
