#include "sumac/io/widen.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <set>
#include <type_traits>

#include "sumac/core/error.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/parallel.hpp"

namespace sumac::io {
namespace {

template <class T>
auto value_of(T sample) {
  if constexpr (std::is_same_v<T, f16>) {
    return from_half(sample);
  } else {
    return sample;
  }
}

template <class T>
T sample_of(f64 value) {
  if constexpr (std::is_same_v<T, f16>) {
    return to_half(static_cast<f32>(value));
  } else {
    return static_cast<T>(value);
  }
}

/// The sum overflows near the least f32, so that matches each of its rounded spellings, such as -3.4e+38.
template <class T>
bool is_equal_in_gdal(T sample, T nodata) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(sample - nodata) < std::numeric_limits<f32>::epsilon() * std::abs(sample + nodata) * 2;
  } else {
    return false;
  }
}

constexpr i64 kRun = 1024;

/// Goes through short runs of f64, which takes one loop a type where direct conversion would take one a pair.
void convert(const std::byte* samples, DType from, std::byte* converted, DType to, Band all, const Decoded& decoded) {
  for_each_band(all.count, items_in_band(size_of(to)), [&](Band band) {
    band.first += all.first;
    std::array<f64, kRun> values{};
    for (i64 first = band.first; first < band.end(); first += kRun) {
      const i64 length = std::min(kRun, band.end() - first);
      with_type(from, [&]<class T>(T missing) {
        const bool any_missing = parse_sample(decoded.nodata, from, &missing, 0);
        for (i64 i = 0; i < length; ++i) {
          T sample;
          std::memcpy(&sample, samples + (first + i) * sizeof(T), sizeof(T));  // The result may lie over it.
          const auto value = value_of(sample);
          const bool matches =
              value == value_of(missing) || (decoded.like_gdal && is_equal_in_gdal(value, value_of(missing)));
          values[i] = any_missing && matches ? f64{NAN} : static_cast<f64>(value);
        }
      });
      if (decoded.scale != Scale{}) {
        for (i64 i = 0; i < length; ++i) values[i] = values[i] * decoded.scale.factor + decoded.scale.offset;
      }
      with_type(to, [&]<class T>(T) {
        std::transform(values.data(), values.data() + length, reinterpret_cast<T*>(converted) + first, sample_of<T>);
      });
    }
  });
}

}  // namespace

DType common_type(std::span<const DType> types) {
  std::optional<DType> smallest;
  for (const DType wide : kAllDTypes) {
    const bool holds_all = std::ranges::all_of(types, [&](DType type) { return holds(wide, type); });
    if (holds_all && (!smallest || size_of(wide) < size_of(*smallest))) smallest = wide;
  }
  if (smallest) return *smallest;
  std::set<std::string_view> names;
  for (const DType type : types) names.insert(name_of(type));
  throw Error("no sample type holds all of {}. Take them one at a time", fmt::join(names, ", "));
}

Buffer widen(const Buffer& samples, DType from, DType to, i64 count) {
  if (from == to) return samples;
  Buffer wide = Buffer::allocate(count * size_of(to));
  convert(samples.data(), from, wide.data(), to, {0, count}, {});
  return wide;
}

Image widen(Image image, DType to) {
  for (Buffer& plane : image.planes) plane = widen(plane, image.info.dtype, to, image.info.shape.pixels());
  image.info.dtype = to;
  return image;
}

DType type_with_nan(DType type) {
  if (is_float(type)) return type;
  return holds(DType::F32, type) ? DType::F32 : DType::F64;
}

void widen_in_place(std::byte* plane, DType from, DType to, i64 count, const Decoded& decoded) {
  if (from == to && decoded.nodata.empty() && decoded.scale == Scale{}) return;
  const auto growth = static_cast<i64>(size_of(to) / size_of(from));
  // Each round takes the last samples, whose results lie beyond all that are still to be read.
  while (count > 0) {
    const i64 first = growth == 1 || count <= kRun ? 0 : divide_up(count, growth);
    convert(plane, from, plane, to, Band::between(first, count), decoded);
    count = first;
  }
}

}  // namespace sumac::io
