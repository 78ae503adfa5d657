#include "sumac/core/dtype.hpp"

#include <limits>
#include <type_traits>

namespace sumac {
namespace {

struct Traits {
  std::string_view name;
  std::size_t size;
  int digits;
  f64 lowest;
  f64 highest;
};

template <class T>
constexpr Traits traits_for(std::string_view name) {
  using Limits = std::numeric_limits<T>;
  return {name, sizeof(T), Limits::digits, static_cast<f64>(Limits::lowest()), static_cast<f64>(Limits::max())};
}

const Traits& traits_of(DType type) {
  static constexpr std::array kTraits = {traits_for<bool>("bool"), traits_for<u8>("u8"),
                                         traits_for<u16>("u16"),   traits_for<u32>("u32"),
                                         traits_for<u64>("u64"),   traits_for<i8>("i8"),
                                         traits_for<i16>("i16"),   traits_for<i32>("i32"),
                                         traits_for<i64>("i64"),   Traits{"f16", 2, 11, -65504, 65504},
                                         traits_for<f32>("f32"),   traits_for<f64>("f64")};
  return kTraits.at(static_cast<std::size_t>(type));
}

}  // namespace

std::string_view name_of(DType type) { return traits_of(type).name; }
std::size_t size_of(DType type) { return traits_of(type).size; }
f64 lowest_of(DType type) { return traits_of(type).lowest; }
f64 highest_of(DType type) { return traits_of(type).highest; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (const DType type : kAllDTypes) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

bool holds(DType wide, DType narrow) {
  if (is_float(narrow) && !is_float(wide)) return false;
  if (is_signed(narrow) && !is_signed(wide)) return false;
  return traits_of(wide).digits >= traits_of(narrow).digits;
}

f64 sample_as_f64(const void* samples, DType type, i64 index) {
  return with_type(type, [&]<class T>(T) -> f64 {
    const T sample = static_cast<const T*>(samples)[index];
    if constexpr (std::is_same_v<T, f16>) {
      return from_half(sample);
    } else {
      return static_cast<f64>(sample);
    }
  });
}

}  // namespace sumac
