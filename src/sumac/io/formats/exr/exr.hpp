// What the OpenEXR reader and writer share.
#pragma once

#include <ImfPixelType.h>

#include <string>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::io {

inline constexpr i64 kLongestExrSide = 1 << 29;
inline constexpr const char* kNotesAttribute = "sumac";
inline constexpr std::string_view kResidualLayer = "residual.";

inline std::string residual_name(const std::string& channel) { return std::string(kResidualLayer) + channel; }

inline Imf::PixelType pixel_type(DType type) {
  if (type == DType::F16) return Imf::HALF;
  return type == DType::U32 ? Imf::UINT : Imf::FLOAT;
}

inline Shape shape_of(const PixelWindow& window) {
  return {window.max_x - window.min_x + 1, window.max_y - window.min_y + 1};
}

}  // namespace sumac::io
