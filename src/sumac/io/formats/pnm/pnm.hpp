// What the Netpbm reader and writer share.
#pragma once

#include <fmt/core.h>

#include "sumac/core/image.hpp"
#include "sumac/io/number_text.hpp"

namespace sumac::io {

/// The size of a binary file that starts so: 0 if its header is not all there, and nothing if that does not tell.
std::optional<u64> binary_pnm_bytes(std::string_view start);

/// The number in the header that says how bright a sample is.
inline constexpr const char* kMaxval = "maxval";
inline constexpr const char* kPfmScale = "scale";

inline void keep_scale(ImageInfo& info, const char* name, f64 number) {
  info.meaning.attributes.push_back({"PNM", name, fmt::format("{}", number), {.samples = true}});
}

inline std::optional<f64> kept_scale(const ImageInfo& info, const char* name) {
  return parse_number(find_attribute(info.meaning.attributes, "PNM", name).value_or(""));
}

}  // namespace sumac::io
