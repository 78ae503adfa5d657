// Which axis of a stored array is which.
#pragma once

#include <span>
#include <string_view>

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// Throws UsageError unless --axes has one letter of x, y, z and c for each axis, with none twice.
void require_axes(std::string_view letters, std::span<const i64> lengths);

struct Array {
  ImageInfo info;
  Layout layout;
};

/// A dense little-endian array at offset 0. Both lists start with the slowest axis. An axis whose letter is not one of
/// "xyzc" must have length 1.
Array dense_array(std::span<const i64> lengths, std::string_view letters, DType dtype);

/// "(480, 640, 3)", as NumPy prints a shape.
std::string lengths_text(std::span<const i64> lengths);

}  // namespace sumac::io
