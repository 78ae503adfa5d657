// Random inputs. Each sample follows from its place alone, so they are made in parallel and are always the same.
#pragma once

#include "sumac/core/image.hpp"

namespace sumac::bench {

enum class Data : u8 {
  Bytes,       ///< u8, any value.
  SmallBytes,  ///< u8 below 60, so that a large table fits in u32.
  Uniform,     ///< f32 from 0 to 1.
  Normal,      ///< f32, normally distributed.
  Keys,        ///< i32 below kKeys.
  Surface,     ///< f32 X, Y and Z of a rough, tilted plane, as a depth camera sees it.
};

inline constexpr int kKeys = 100'000;

Image make_image(Data data, const Shape& shape, u64 seed);

}  // namespace sumac::bench
