// Pixels from all over an image, which are enough to choose its colours by.
#pragma once

#include <span>

#include "sumac/core/image.hpp"

namespace sumac::view {

inline constexpr i64 kMostSurveyed = i64{1} << 20;

class Survey {
 public:
  /// It takes about `most` pixels of these layers at most, from all columns alike.
  Survey(const ImageInfo& source, Band layers, i64 most);

  /// What it takes from the first band on.
  u64 bytes() const { return taken_.info.channels.size() * taken_.info.plane_bytes(); }
  /// Layers that are not its own are passed over.
  void add(Band layers, std::span<const Buffer> planes);
  /// The pixels as one row, under the source's header.
  const Image& pixels() const { return taken_; }
  bool is_complete() const { return step_ == 1; }
  bool spans_slices() const { return source_.is_volume() && layers_.count > 1; }

 private:
  Shape source_;
  Band layers_;
  /// Through raster order.
  i64 step_;
  Image taken_;
};

}  // namespace sumac::view
