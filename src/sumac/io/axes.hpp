// Which axis of a stored array is which.
#pragma once

#include <span>
#include <string_view>

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// Throws UsageError unless --axes has one letter of x, y, z, c and t for each axis, with none twice.
void require_axes(std::string_view letters, std::span<const i64> lengths);

/// The same of letters that a file gave, which may have '-' for an axis of length 1.
bool fit_axes(std::string_view letters, std::span<const i64> lengths);

/// The axes of an array that does not name them, by NumPy's customs.
std::string implied_numpy_axes(std::span<const i64> lengths, const Warn& warn);
/// The fewest axes that read back so as this image.
std::string numpy_axes_for(const ImageInfo& info);
/// What an image that is being written measures along those axes.
std::vector<i64> lengths_along(std::string_view letters, const ImageInfo& info);

struct Array {
  ImageInfo info;
  Layout layout;
  /// 0 without such an axis.
  i64 frames = 0;

  /// It cannot yet start.
  Decoder decoder() const;
};

/// A dense little-endian array at offset 0. Both lists start with the slowest axis. An axis whose letter is not one of
/// "xyzct" must have length 1.
Array dense_array(std::span<const i64> lengths, std::string_view letters, DType dtype);

/// "(480, 640, 3)", as NumPy prints a shape.
std::string lengths_text(std::span<const i64> lengths);

}  // namespace sumac::io
