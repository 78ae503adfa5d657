// What the NPY reader and writer share.
#pragma once

#include <string>
#include <string_view>

#include "sumac/core/dtype.hpp"

namespace sumac::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
/// The longest last axis of three that is taken as channels.
inline constexpr i64 kMostImpliedChannels = 16;

/// "u1", "f4": NumPy's name for a type, without the byte order.
inline std::string npy_type_code(DType type) {
  const char kind = type == DType::Bool ? 'b' : name_of(type).front();
  return kind + std::to_string(size_of(type));
}

}  // namespace sumac::io
