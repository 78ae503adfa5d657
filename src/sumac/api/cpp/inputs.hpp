// Samples taken in, for the C++ and the Python library. Errors keep their kinds, and the program's flags.
#pragma once

#include "sumac/api/cpp/term.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::v1 {

Image read_image(const std::filesystem::path& path, const io::ReadOptions& options);

/// The samples from the lowest to the highest, counted from the first pixel's.
Band span_of(const Shape& shape, const Strides& strides);
/// As wrap(), with a header of the caller's making.
Image wrap_as(ImageInfo info, const void* samples, Strides strides, Device device, bool writable);

}  // namespace sumac::v1
