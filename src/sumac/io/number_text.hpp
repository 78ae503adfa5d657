// Numbers as text, and back.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/dtype.hpp"

namespace sumac::io {

/// The shortest text that reads back as the same value. Whole numbers print as integers; also "nan", "inf", "-inf".
std::string number_text(f64 value);
/// The same for sample `index` of an array of `type`. 64-bit integers are exact, and an f32 is as short as an f32 can
/// be.
std::string sample_text(const void* samples, DType type, i64 index);

inline constexpr std::size_t kLongestNumber = 32;
/// sample_text() for inner loops: writes at most kLongestNumber characters at `out`, and returns their end.
using SamplePrinter = char* (*)(char* out, const void* samples, i64 index);
SamplePrinter sample_printer(DType type);

/// All of `text` as a number, which may start with a plus sign; nothing if it is not one.
std::optional<f64> parse_number(std::string_view text);
std::optional<i64> parse_integer(std::string_view text);
/// Stores `text` as sample `index` of an array of `type`. Floats round; false if an integer type lacks the value.
bool parse_sample(std::string_view text, DType type, void* samples, i64 index);

}  // namespace sumac::io
