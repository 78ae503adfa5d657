#include "sumac/view/canvas.hpp"

#include <stb_easy_font.h>

#include <algorithm>
#include <numbers>
#include <vector>

namespace sumac::view {
namespace {

u8 srgb_of(f64 light) {
  light = std::clamp(light, 0.0, 1.0);
  return byte_of(light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055);
}

/// From Björn Ottosson's Oklab space, in which equal distances look about equally different.
Colour from_oklab(f64 lightness, f64 chroma, f64 hue_degrees) {
  const f64 a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const f64 b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const f64 l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const f64 m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const f64 s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {srgb_of(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          srgb_of(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          srgb_of(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

std::string in_ascii(std::string line) {
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return line;
}

/// As stb_easy_font writes it. Four in a row, clockwise from the top left, are one stroke.
struct Vertex {
  float x, y, z;
  u32 colour;
};

}  // namespace

Colour colour_map(f64 level) {
  // Lightness and hue are linear. The chroma is about the most that sRGB has room for, which is least in the blues.
  static const std::array<Colour, 256> colours = [] {
    std::array<Colour, 256> path{};
    for (std::size_t i = 0; i < path.size(); ++i) {
      const f64 t = static_cast<f64>(i) / 255;
      path[i] = from_oklab(0.26 + 0.66 * t, 0.088 + 0.085 * t * t * t, 300 - 197 * t);
    }
    return path;
  }();
  return colours[byte_of(level)];
}

Canvas::Canvas(Image& picture) : picture_(&picture), area_{0, 0, picture.info.shape.width, picture.info.shape.height} {}

Canvas Canvas::part(const Rectangle& area) const {
  Canvas inner = *this;
  inner.area_ = {area_.x + area.x, area_.y + area.y, std::min(area.width, width() - area.x),
                 std::min(area.height, height() - area.y)};
  return inner;
}

void Canvas::set(i64 x, i64 y, Colour colour) const {
  if (x < 0 || y < 0 || x >= width() || y >= height()) return;
  const i64 index = (area_.y + y) * picture_->info.shape.width + area_.x + x;
  for (std::size_t channel = 0; channel < colour.size(); ++channel)
    picture_->planes[channel].as<u8>()[index] = colour[channel];
}

void Canvas::fill(const Rectangle& area, Colour colour) const {
  for (i64 y = area.y; y < area.y + area.height; ++y) {
    for (i64 x = area.x; x < area.x + area.width; ++x) set(x, y, colour);
  }
}

void Canvas::ring(i64 x, i64 y, i64 inner, i64 outer, Colour colour) const {
  for (i64 down = -outer; down <= outer; ++down) {
    for (i64 right = -outer; right <= outer; ++right) {
      const i64 squared = right * right + down * down;
      if (squared > inner * (inner - 1) && squared <= outer * (outer - 1)) set(x + right, y + down, colour);
    }
  }
}

void Canvas::text(i64 x, i64 y, const std::string& line, i64 scale, Colour colour) const {
  constexpr std::size_t kMostLetters = 512;
  constexpr std::size_t kMostVerticesInLetter = 64;
  std::string letters = in_ascii(line.substr(0, kMostLetters));
  std::vector<Vertex> vertices(letters.size() * kMostVerticesInLetter);
  const i64 strokes = stb_easy_font_print(0, 0, letters.data(), nullptr, vertices.data(),
                                          static_cast<int>(vertices.size() * sizeof(Vertex)));
  const auto scaled = [&](float length) { return static_cast<i64>(length) * scale; };
  for (i64 stroke = 0; stroke < strokes; ++stroke) {
    const Vertex& from = vertices[4 * stroke];
    const Vertex& to = vertices[4 * stroke + 2];
    fill({x + scaled(from.x), y + scaled(from.y), scaled(to.x - from.x), scaled(to.y - from.y)}, colour);
  }
}

i64 Canvas::text_width(const std::string& line, i64 scale) {
  return scale * stb_easy_font_width(in_ascii(line).data());
}

}  // namespace sumac::view
