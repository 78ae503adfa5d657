#pragma once

#include <array>
#include <compare>
#include <string>

#include "sumac/core/samples.hpp"

namespace sumac {

/// Something for each of x, y and z: an offset, a radius, a position.
using Triple = std::array<i64, 3>;

constexpr i64 divide_up(i64 amount, i64 unit) { return (amount + unit - 1) / unit; }
constexpr i64 round_up(i64 amount, i64 unit) { return divide_up(amount, unit) * unit; }

struct Shape {
  i64 width = 1;
  i64 height = 1;
  i64 depth = 1;

  i64 pixels() const { return width * height * depth; }
  bool is_volume() const { return depth > 1; }
  i64 operator[](int axis) const { return Triple{width, height, depth}.at(axis); }
  auto operator<=>(const Shape&) const = default;
};

/// "640x480", or "64x64x32" for a volume.
inline std::string to_string(const Shape& shape) {
  std::string text = std::to_string(shape.width) + 'x' + std::to_string(shape.height);
  return shape.is_volume() ? text + 'x' + std::to_string(shape.depth) : text;
}

}  // namespace sumac
