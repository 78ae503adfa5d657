#include "data.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <numbers>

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

}  // namespace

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
    case Data::Uniform: return generate(DType::F32, {"Y"}, [](u64 bits, i64, int) { return uniform(bits); });
    case Data::Normal: return generate(DType::F32, {"Y"}, [](u64 bits, i64, int) { return normal(bits); });
    case Data::Keys:
      return generate(DType::I32, {"Y"}, [](u64 bits, i64, int) { return static_cast<i32>(bits % kKeys); });
    case Data::Surface: break;
  }
  return generate(DType::F32, {"X", "Y", "Z"},
                  [&](u64 bits, i64 index, int channel) { return surface(shape, index, channel, bits); });
}

}  // namespace sumac::bench
