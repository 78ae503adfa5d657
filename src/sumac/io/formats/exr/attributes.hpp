// The attributes of an OpenEXR header, as the file has them. So those of types unknown to the library are kept too.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

struct ExrAttribute {
  std::string_view name;
  std::string_view type;
  std::string_view value;

  std::string bytes() const;
};

struct ExrHeaders {
  /// Of each part.
  std::vector<std::vector<ExrAttribute>> attributes;
  /// Where the tables of offsets start.
  u64 end = 0;
};

/// Throws what reading_exr() turns into an Error if an attribute claims more than the file has. The library would
/// allocate that much first.
ExrHeaders survey_headers(std::string_view file);

/// Adds those that do not describe how the file is laid out, and marks the alpha channels.
void keep_attributes(const std::vector<ExrAttribute>& attributes, ImageInfo& info);
/// Those that are left of them, as parts of `info`.
std::vector<ExrAttribute> kept_attributes(const ImageInfo& info);

/// What OpenEXR's programs take a channel for.
Alpha exr_alpha(const ImageInfo& info, std::size_t channel);

}  // namespace sumac::io
