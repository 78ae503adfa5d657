#include "data.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <numbers>
#include <vector>

namespace sumac::bench {
namespace {

/// SplitMix64's output at one place in its sequence.
u64 random_bits(u64 place) {
  u64 bits = place * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111eb;
  return bits ^ bits >> 31U;
}

f32 uniform(u64 bits) { return static_cast<f32>(bits & 0xffffffU) * 0x1p-24F; }

f32 normal(u64 bits) {
  return std::sqrt(-2 * std::log(1 - uniform(bits))) * std::cos(2 * std::numbers::pi_v<f32> * uniform(bits >> 32U));
}

f32 surface(const Shape& shape, i64 index, int channel, u64 bits) {
  const i64 row = index / shape.width;
  const f32 right = static_cast<f32>(index % shape.width) / static_cast<f32>(shape.width) - 0.5F;
  const f32 down = static_cast<f32>(row) / static_cast<f32>(shape.width) - 0.25F;
  const f32 depth = 2 + right / 2 + uniform(bits) / static_cast<f32>(shape.width);
  return depth * std::array{right, down, 1.0F}[channel];
}

/// With its edges joined, so that the deviation is the same everywhere.
std::vector<f32> smooth_noise(const Shape& shape, u64 seed) {
  constexpr i64 kRadius = 16;
  constexpr f32 kSigma = 4;
  std::array<f32, 2 * kRadius + 1> weights{};
  f32 squares = 0;
  for (i64 i = -kRadius; i <= kRadius; ++i) {
    const f32 weight = weights.at(i + kRadius) = std::exp(static_cast<f32>(-i * i) / (2 * kSigma * kSigma));
    squares += weight * weight;
  }
  std::vector<f32> field(shape.pixels());
  std::vector<f32> next(field.size());
  tbb::parallel_for(i64{0}, shape.pixels(), [&](i64 i) { field[i] = normal(random_bits((seed << 48U) + i)); });
  for (int axis = 0; axis < (shape.is_volume() ? 3 : 2); ++axis) {
    const i64 stride = axis == 0 ? 1 : axis == 1 ? shape.width : shape.width * shape.height;
    const i64 period = stride * shape[axis];
    tbb::parallel_for(i64{0}, shape.pixels() / shape.width, [&](i64 row) {
      const i64 first = row * shape.width;
      f32* const out = &next[first];
      std::fill_n(out, shape.width, 0);
      for (i64 i = 0; i < std::ssize(weights); ++i) {
        const f32* const block = &field[first / period * period];
        const i64 from = (first + i * stride) % period;
        const i64 unwrapped = std::min(shape.width, period - from);
        const f32 weight = weights[i] / std::sqrt(squares);
        for (i64 x = 0; x < unwrapped; ++x) out[x] += weight * block[from + x];
        for (i64 x = unwrapped; x < shape.width; ++x) out[x] += weight * block[x - unwrapped];
      }
    });
    field.swap(next);
  }
  return field;
}

/// Every other ring of pixels, each cut open and joined to the next.
bool is_on_spiral(const Shape& shape, i64 index) {
  const i64 x = index % shape.width;
  const i64 y = index / shape.width % shape.height;
  const i64 ring = std::min({x, y, shape.width - 1 - x, shape.height - 1 - y});
  return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

}  // namespace

void flood_fill(const u8* mask, const Shape& shape, u32* labels) {
  std::fill_n(labels, shape.pixels(), 0);
  u32 count = 0;
  std::vector<i64> open;
  const auto reach = [&](i64 index) {
    if (mask[index] == 0 || labels[index] != 0) return;
    labels[index] = count;
    open.push_back(index);
  };
  for (i64 first = 0; first < shape.pixels(); ++first) {
    if (mask[first] == 0 || labels[first] != 0) continue;
    ++count;
    for (reach(first); !open.empty();) {
      const i64 index = open.back();
      open.pop_back();
      const Band xs = widened({index % shape.width, 1}, 1, shape.width);
      const Band ys = widened({index / shape.width % shape.height, 1}, 1, shape.height);
      const Band zs = widened({index / shape.width / shape.height, 1}, 1, shape.depth);
      for (i64 z = zs.first; z < zs.end(); ++z) {
        for (i64 y = ys.first; y < ys.end(); ++y) {
          for (i64 x = xs.first; x < xs.end(); ++x) reach((z * shape.height + y) * shape.width + x);
        }
      }
    }
  }
}

Image make_image(Data data, const Shape& shape, u64 seed) {
  const auto generate = [&](DType type, std::vector<std::string> channels, auto sample) {
    Image image = Image::allocate({"random data", shape, type, std::move(channels), {}, {}});
    for (int channel = 0; channel < std::ssize(image.planes); ++channel) {
      auto* const samples = image.planes[channel].as<decltype(sample(0, 0, 0))>();
      tbb::parallel_for(i64{0}, shape.pixels(),
                        [&](i64 i) { samples[i] = sample(random_bits((seed << 48U) + i), i, channel); });
    }
    return image;
  };
  switch (data) {
    case Data::Bytes: return generate(DType::U8, {"Y"}, [](u64 bits, i64, int) { return static_cast<u8>(bits); });
    case Data::SmallBytes:
      return generate(DType::U8, {"Y"}, [](u64 bits, i64, int) { return static_cast<u8>(bits % 60); });
    case Data::Colours:
      return generate(DType::U8, {"R", "G", "B"},
                      [](u64 bits, i64, int channel) { return static_cast<u8>(bits >> 8 * channel); });
    case Data::Uniform: return generate(DType::F32, {"Y"}, [](u64 bits, i64, int) { return uniform(bits); });
    case Data::Normal: return generate(DType::F32, {"Y"}, [](u64 bits, i64, int) { return normal(bits); });
    case Data::Keys:
      return generate(DType::I32, {"Y"}, [](u64 bits, i64, int) { return static_cast<i32>(bits % kKeys); });
    case Data::Words: return generate(DType::U16, {"Y"}, [](u64 bits, i64, int) { return static_cast<u16>(bits); });
    case Data::Blobs: {
      const std::vector<f32> field = smooth_noise(shape, seed);
      return generate(DType::Bool, {"Y"}, [&](u64, i64 index, int) { return field[index] > 1; });
    }
    case Data::Coins: return generate(DType::Bool, {"Y"}, [](u64 bits, i64, int) { return bits % 2 == 0; });
    case Data::Spiral:
      return generate(DType::Bool, {"Y"}, [&](u64, i64 index, int) { return is_on_spiral(shape, index); });
    case Data::Checkers:
      return generate(DType::Bool, {"Y"},
                      [&](u64, i64 index, int) { return (index % shape.width + index / shape.width) % 2 == 0; });
    case Data::Full: return generate(DType::Bool, {"Y"}, [](u64, i64, int) { return true; });
    case Data::Pinholes: return generate(DType::Bool, {"Y"}, [](u64 bits, i64, int) { return bits % 100'000 != 0; });
    case Data::BlobLabels: {
      Image labels = Image::allocate({"random data", shape, DType::U32, {"Y"}, {}, {}});
      flood_fill(make_image(Data::Blobs, shape, seed).planes.front().as<u8>(), shape, labels.planes.front().as<u32>());
      return labels;
    }
    case Data::Indices:
      return generate(DType::U32, {"Y"}, [](u64, i64 index, int) { return static_cast<u32>(index + 1); });
    case Data::Surface: break;
  }
  return generate(DType::F32, {"X", "Y", "Z"},
                  [&](u64 bits, i64 index, int channel) { return surface(shape, index, channel, bits); });
}

}  // namespace sumac::bench
