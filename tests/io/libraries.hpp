// PNG and OpenEXR files through those libraries alone, to check sumac's own rows and chunks against.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::test {

/// Nothing if the library refuses the file.
std::optional<Image> read_with_libpng(std::string_view file);
/// Its channels must be of one type.
std::optional<Image> read_with_openexr(std::string_view file);

/// Row y takes the filter numbered `filters[y % filters.size()]`, except that libpng chooses the first row's.
std::string write_with_libpng(const Image& image, std::string_view filters);
/// With ZIP compression. The data window starts at (-3, `top`).
std::string write_with_openexr(const Image& image, bool bottom_up = false, int top = 0);

/// As same_samples(), but the channels pair by name.
bool same_channels(const Image& left, const Image& right);

}  // namespace sumac::test
