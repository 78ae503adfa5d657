// From one plane for each channel to whole pixels, as files store them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// A view of some pixels of an image, which follow each other in raster order.
struct Pixels {
  DType dtype;
  Band run;
  /// Each channel's sample of the first pixel.
  std::vector<std::byte*> planes;

  /// Pixels are numbered as in the image.
  std::byte* at(std::size_t channel, i64 pixel) const { return planes[channel] + (pixel - run.first) * size_of(dtype); }
  Pixels part(Band inner) const;
  /// A handle to one plane, which does not keep it alive.
  Buffer plane(std::size_t channel) const;
};

/// Samples are converted in runs this short, so that the memory for it is small and stays in the cache.
inline constexpr i64 kWidenedAtOnce = 2048;

struct Packing {
  bool big_endian = false;
  /// Bool as 0 and 255.
  bool white = false;
  /// The file's type, where it may be wider than the image's.
  std::optional<DType> type = {};
  /// Integers as those of the other signedness, half their range away.
  bool flips_sign = false;

  /// Whether samples of this type are stored as they are.
  bool keeps(DType dtype) const;
};

/// Writes whole pixels at `bytes`.
void interleave(const Pixels& pixels, std::byte* bytes, Packing packing = {});
/// Replaces `bytes` with them.
void interleave(const Pixels& pixels, std::string& bytes, Packing packing = {});

}  // namespace sumac::io
