// An 8-bit RGB picture to draw on, and its colours.
#pragma once

#include <array>
#include <cmath>
#include <string>

#include "sumac/core/image.hpp"

namespace sumac::view {

using Colour = std::array<u8, 3>;

/// A level from 0 to 1 as a byte.
inline u8 byte_of(f64 level) { return static_cast<u8>(std::lround(255 * level)); }

/// From dark violet at 0, through blue and green, to yellow at 1. Lightness rises evenly.
Colour colour_map(f64 level);

struct Rectangle {
  i64 x = 0;
  i64 y = 0;
  i64 width = 0;
  i64 height = 0;
};

/// A part of a picture, with coordinates of its own. Whatever falls outside it is not drawn.
class Canvas {
 public:
  static constexpr i64 kLineHeight = 12;

  explicit Canvas(Image& picture);

  Canvas part(const Rectangle& area) const;
  i64 width() const { return area_.width; }
  i64 height() const { return area_.height; }

  void set(i64 x, i64 y, Colour colour) const;
  void fill(const Rectangle& area, Colour colour) const;
  /// The pixels from `inner` to under `outer` away from x, y.
  void ring(i64 x, i64 y, i64 inner, i64 outer, Colour colour) const;
  /// One line, from its top left corner, enlarged `scale` times. What is not ASCII shows as '?'.
  void text(i64 x, i64 y, const std::string& line, i64 scale, Colour colour) const;
  static i64 text_width(const std::string& line, i64 scale);

 private:
  Image* picture_;
  Rectangle area_;
};

}  // namespace sumac::view
