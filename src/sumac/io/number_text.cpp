#include "sumac/io/number_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <type_traits>

namespace sumac::io {
namespace {

template <class T>
char* print(char* out, T value) {
  if constexpr (std::is_same_v<T, f16>) {
    return print(out, from_half(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return std::copy_n("nan", 3, out);
    const bool whole = std::abs(value) < T{0x1p63} && static_cast<T>(static_cast<i64>(value)) == value;
    if (whole) return print(out, static_cast<i64>(value));
    return std::to_chars(out, out + kLongestNumber, value).ptr;
  } else {
    return std::to_chars(out, out + kLongestNumber, +value).ptr;
  }
}

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc{}) return value;
  // from_chars does not say whether a float was too large or too small.
  if constexpr (std::is_floating_point_v<T>) return static_cast<T>(std::strtod(std::string(text).c_str(), nullptr));
  return std::nullopt;
}

/// Also takes a whole number that is spelt as a float, such as "-9999.0" or "1e3".
template <class T>
std::optional<T> parse_whole(std::string_view text) {
  if (const std::optional<T> exact = parse<T>(text)) return exact;
  const std::optional<f64> number = parse<f64>(text);
  if (!number || std::abs(*number) >= 0x1p53 || *number != std::trunc(*number)) return std::nullopt;
  return parse<T>(number_text(*number));
}

template <class T>
std::optional<T> parse_as(std::string_view text) {
  if constexpr (std::is_same_v<T, f16>) {
    const std::optional<f32> number = parse<f32>(text);
    return number ? std::optional(to_half(*number)) : std::nullopt;
  } else if constexpr (std::is_same_v<T, bool>) {
    const std::optional<u8> number = parse_whole<u8>(text);
    return number && *number <= 1 ? std::optional(*number == 1) : std::nullopt;
  } else if constexpr (std::is_floating_point_v<T>) {
    return parse<T>(text);
  } else {
    return parse_whole<T>(text);
  }
}

}  // namespace

SamplePrinter sample_printer(DType type) {
  return with_type(type, []<class T>(T) -> SamplePrinter {
    return [](char* out, const void* samples, i64 index) { return print(out, static_cast<const T*>(samples)[index]); };
  });
}

std::string sample_text(const void* samples, DType type, i64 index) {
  std::array<char, kLongestNumber> text{};
  return {text.data(), sample_printer(type)(text.data(), samples, index)};
}

std::string number_text(f64 value) { return sample_text(&value, DType::F64, 0); }

std::optional<f64> parse_number(std::string_view text) { return parse<f64>(text); }
std::optional<i64> parse_integer(std::string_view text) { return parse<i64>(text); }

bool parse_sample(std::string_view text, DType type, void* samples, i64 index) {
  return with_type(type, [&]<class T>(T) {
    const std::optional<T> sample = parse_as<T>(text);
    if (sample) static_cast<T*>(samples)[index] = *sample;
    return sample.has_value();
  });
}

}  // namespace sumac::io
