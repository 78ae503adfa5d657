// An image as a picture that a person can read.
#pragma once

#include <memory>
#include <optional>

#include "sumac/core/error.hpp"
#include "sumac/view/layout.hpp"
#include "sumac/view/panels.hpp"
#include "sumac/view/points.hpp"
#include "sumac/view/shrinker.hpp"

namespace sumac::view {

struct Options {
  /// The middle one, if not set.
  std::optional<i64> slice;
  std::optional<ShownRange> range;
  Sizing sizing;
  PointList points;
  /// Whether the image's planes are followed by those of outlines_of().
  bool outlined = false;
};

/// The header of a picture of this shape.
ImageInfo picture_info(const Shape& shape);

/// Draws an image that passes by in bands. It keeps a survey, and the slice at the size that it will be shown in.
class Painter {
 public:
  /// Throws Error if there is no such slice, or the work would not fit in `max_memory` bytes.
  Painter(const ImageInfo& image, std::shared_ptr<const Options> options, u64 max_memory);

  /// The layers that it needs.
  Band wanted() const { return wanted_; }
  /// The most memory that it will take.
  u64 bytes() const { return static_cast<u64>(bytes_); }
  /// Bands come in order, and may hold other layers too.
  void add(Band layers, std::span<const Buffer> planes);
  Image paint(const Warn& warn) const;

 private:
  Shape slice_shape() const { return {info_.shape.width, info_.shape.height}; }
  Layout layout_for(i64 panels) const;
  f64 most_bytes() const;

  ImageInfo info_;
  std::shared_ptr<const Options> options_;
  i64 slice_;
  Band wanted_;
  PanelCounts panels_;
  /// The largest that any number of panels would show.
  Shape kept_size_;
  Shrinker kept_;
  std::optional<Shrinker> outlines_;
  Survey survey_;
  /// A float, since a header may claim any size.
  f64 bytes_;
};

}  // namespace sumac::view
