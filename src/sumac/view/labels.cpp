#include "sumac/view/labels.hpp"

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/lists.hpp"
#include "sumac/graph/neighbours.hpp"

namespace sumac::view {
namespace {

/// It is neither in the colour map nor grey, and the points are a darker red.
constexpr Colour kOutline = {255, 64, 208};
constexpr std::array<Triple, 4> kSides{{{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}}};

Value fraction(Value number) { return number - floor(number); }

}  // namespace

Channels key_colours(const Channels& keys) {
  const Value key = only_channel(keys, "a label image", "pick one with --channels");
  const Value wide = convert(key, DType::F64);
  // Steps of irrational lengths round a circle never meet, and leave the largest gaps between recent ones.
  constexpr f64 kPrime = 16'777'213;
  const Value small = wide - floor(wide / kPrime) * kPrime;
  const Value hue = fraction(small * 0.6180339887498949);
  const Value brightness = 255.0 - 90.0 * fraction(small * 0.4142135623730951);
  const Value depth = 0.85 - 0.4 * fraction(small * 0.7320508075688772);
  Channels colours{{}, picture_channel_names(3), keys.source, keys.geometry, std::nullopt};
  for (const f64 phase : {0.5, 1.0 / 6, 5.0 / 6}) {
    const Value absent = clamp(abs(fraction(hue + phase) * 6.0 - 3.0) - 1.0, 0.0, 1.0);
    colours.values.push_back(convert(keep_if(truth(key), brightness * (1.0 - depth * absent), 0), DType::U8));
  }
  return colours;
}

std::vector<Value> outlines_of(Value labels) {
  labels = settled(labels);
  Value sides = literal(labels.graph(), 0);
  for (int side = 0; side < std::ssize(kSides); ++side)
    sides = sides + not_equal(labels, shift(labels, {kSides.at(side), {}}, labels.shape())) * (1 << side);
  sides = keep_if(truth(labels), sides, 0);
  return {convert(sides, DType::U8), convert(truth(sides), DType::U8)};
}

void draw_outlines(const Canvas& canvas, const Image& outlines, const Layout& layout, f64 reduction) {
  constexpr f64 kLeastShare = 0.4;
  const i64 zoom = layout.zoom;
  const i64 line = divide_up(zoom, 4);
  const auto sample = [&](int plane, i64 index) {
    return sample_as_f64(outlines.planes[plane].data(), outlines.info.dtype, index);
  };
  for (i64 index = 0; index < layout.shrunk.pixels(); ++index) {
    if (sample(1, index) * reduction < kLeastShare) continue;
    const Canvas pixel =
        canvas.part({index % layout.shrunk.width * zoom, index / layout.shrunk.width * zoom, zoom, zoom});
    const std::array<Rectangle, 4> edges{
        {{0, 0, line, zoom}, {zoom - line, 0, line, zoom}, {0, 0, zoom, line}, {0, zoom - line, zoom, line}}};
    for (std::size_t side = 0; side < edges.size(); ++side) {
      if (reduction > 1 || (static_cast<u32>(sample(0, index)) >> side & 1U) != 0) pixel.fill(edges.at(side), kOutline);
    }
  }
}

}  // namespace sumac::view
