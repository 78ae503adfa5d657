// What the NPY reader and writer share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/dtype.hpp"

namespace sumac::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// "u1", "f4": NumPy's name for a type, without the byte order.
inline std::string npy_type_code(DType type) {
  const char kind = type == DType::Bool ? 'b' : name_of(type).front();
  return kind + std::to_string(size_of(type));
}

/// With or without the byte order.
inline std::optional<DType> parse_npy_type(std::string_view code) {
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const DType type : kAllDTypes) {
    if (code == npy_type_code(type)) return type;
  }
  return std::nullopt;
}

}  // namespace sumac::io
