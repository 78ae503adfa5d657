// Random inputs. Each sample follows from its place alone, so they are made in parallel and are always the same.
#pragma once

#include "sumac/core/image.hpp"

namespace sumac::bench {

enum class Data : u8 {
  Bytes,       ///< u8, any value.
  SmallBytes,  ///< u8 below 60, so that a large table fits in u32.
  Colours,     ///< u8 R, G and B, any values.
  Uniform,     ///< f32 from 0 to 1.
  Normal,      ///< f32, normally distributed.
  Keys,        ///< i32 below kKeys.
  Words,       ///< u16, any value.
  Blobs,       ///< bool: normal noise, blurred with a sigma of 4, where it is above its own deviation.
  Coins,       ///< bool: half the pixels, at random.
  Spiral,      ///< bool: one thin object that winds through the whole image.
  Checkers,    ///< bool
  Full,        ///< bool: every pixel.
  Pinholes,    ///< bool: every pixel but about one in 100,000.
  BlobLabels,  ///< u32: the objects of Blobs.
  Indices,     ///< u32: another key for every pixel, from 1.
  Surface,     ///< f32 X, Y and Z of a rough, tilted plane, as a depth camera sees it.
};

inline constexpr int kKeys = 100'000;

Image make_image(Data data, const Shape& shape, u64 seed);

/// The objects of a bool plane, by a plain flood fill through faces, edges and corners.
void flood_fill(const u8* mask, const Shape& shape, u32* labels);

}  // namespace sumac::bench
