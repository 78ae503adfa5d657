// What the PNG reader and writer share.
#pragma once

#include <libdeflate.h>

#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac::io {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";
inline constexpr f64 kCentimetresInMetre = 100;

inline u32 png_checksum(std::string_view type, std::string_view data) {
  const u32 of_type = libdeflate_crc32(0, type.data(), type.size());
  return data.empty() ? of_type : libdeflate_crc32(of_type, data.data(), data.size());
}

}  // namespace sumac::io
