#include "sumac/io/formats/exr/residual.hpp"

#include <cmath>
#include <limits>
#include <type_traits>

#include "sumac/core/error.hpp"
#include "sumac/io/parallel.hpp"

namespace sumac::io {
namespace {

/// Nothing here may cast a float to an integer type that lacks it.
template <class T>
bool is_value_of(f64 number) {
  if constexpr (std::is_floating_point_v<T>) return true;
  constexpr auto kLowest = static_cast<f64>(std::numeric_limits<T>::lowest());
  constexpr auto kBeyond = static_cast<f64>(std::numeric_limits<T>::max()) + 1;
  return number >= kLowest && number < kBeyond && static_cast<f64>(static_cast<T>(number)) == number;
}

template <class Work>
void for_each_sample(DType type, i64 count, const Work& work) {
  const auto run = [&](auto zero) {
    for_each_band(count, items_in_band(sizeof zero), [&](Band band) {
      for (i64 i = band.first; i < band.end(); ++i) work(zero, i);
    });
  };
  if (type == DType::I32) return run(i32{});
  if (type == DType::I64) return run(i64{});
  return type == DType::U64 ? run(u64{}) : run(f64{});
}

}  // namespace

SplitPlane split_residual(const Buffer& samples, DType type, i64 count) {
  SplitPlane parts{Buffer::allocate(count * sizeof(f32)), Buffer::allocate(count * sizeof(f32))};
  for_each_sample(type, count, [&]<class T>(T, i64 i) {
    const T sample = samples.as<T>()[i];
    const auto value = static_cast<f64>(sample);
    const auto rounded = static_cast<f32>(value);
    const f32 residual = std::isfinite(value) ? static_cast<f32>(value - rounded) : 0;
    const f64 sum = f64{rounded} + residual;
    const bool kept = std::is_floating_point_v<T> ? std::isfinite(rounded) == std::isfinite(value)
                                                  : is_value_of<T>(sum) && static_cast<T>(sum) == sample;
    if (!kept) {
      throw Error("OpenEXR cannot hold this table: {} needs more than two f32 layers give. Write tif, nrrd or npy",
                  sample);
    }
    parts.rounded.as<f32>()[i] = rounded;
    parts.residual.as<f32>()[i] = residual;
  });
  return parts;
}

Buffer add_residual(const SplitPlane& parts, DType type, i64 count) {
  Buffer samples = Buffer::allocate(count * size_of(type));
  for_each_sample(type, count, [&]<class T>(T, i64 i) {
    const f64 sum = f64{parts.rounded.as<f32>()[i]} + parts.residual.as<f32>()[i];
    if (!is_value_of<T>(sum))
      throw Error("its header says that it is a table of {}, but it holds {}. Another program has changed it",
                  name_of(type), sum);
    samples.as<T>()[i] = static_cast<T>(sum);
  });
  return samples;
}

}  // namespace sumac::io
