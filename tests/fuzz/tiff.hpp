// TIFF around a fuzzer's text, and the check that each kind of TIFF reads back as it was written.
#pragma once

#include <string>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::test {

/// Six pages of 2x1 samples. The text is GDAL's metadata if it starts as that does, and else the description.
std::string tiff_described_by(std::string_view text);

/// Throws std::logic_error if what is written cannot be read, or has another size or other channels.
void require_tiff_round_trips(const Image& image);

}  // namespace sumac::test
