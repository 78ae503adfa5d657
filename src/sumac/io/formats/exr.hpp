// What the OpenEXR reader and writer share.
#pragma once

#include <ImfPixelType.h>

#include <string>
#include <string_view>

#include "sumac/io/codec.hpp"

namespace sumac::io {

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

void write_exr(Output& output, const Image& image, Compression compression);
std::string exr_objection(const ImageInfo& info);

}  // namespace sumac::io
