// A wide table as two f32 planes, for OpenEXR: each value rounded, and what the rounding dropped.
#pragma once

#include "sumac/core/buffer.hpp"
#include "sumac/core/dtype.hpp"

namespace sumac::io {

struct SplitPlane {
  Buffer rounded;
  Buffer residual;
};

/// Throws Error if a value is beyond f32's range, or is an integer that the two parts do not give back exactly.
SplitPlane split_residual(const Buffer& samples, DType type, i64 count);
/// Throws Error if a sum is not of an integer `type`.
Buffer add_residual(const SplitPlane& parts, DType type, i64 count);

/// Whether the two functions above take this type.
constexpr bool has_residual(DType type) {
  return type == DType::I32 || type == DType::I64 || type == DType::U64 || type == DType::F64;
}

}  // namespace sumac::io
