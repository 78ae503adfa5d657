// How tables, scans and reductions cut an image into tasks.
#pragma once

#include <optional>

#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

struct Interval {
  i64 begin = 0;
  i64 count = 0;
};

/// A rectangle of pixels: `rows` runs of `columns` from raster index `first` on, `pitch` apart.
struct Tile {
  i64 first = 0;
  i64 rows = 0;
  i64 columns = 0;
  i64 pitch = 0;
};

/// An image as lines along one axis, numbered in raster order. A bundle is some adjacent lines; a band is the same
/// stretch of every line. Bands decide the order of float sums, so they follow from the shape alone.
class Lines {
 public:
  /// By default lines are cut into bands only if they are few.
  Lines(const Shape& shape, Axis axis, std::optional<i64> band_length = {});

  i64 count() const { return groups_ * stride_; }
  /// If so, each line is a row of a tile; otherwise each is a column.
  bool contiguous() const { return stride_ == 1; }
  i64 bands() const;
  i64 bundles() const;
  /// The most lines in a bundle.
  i64 bundle_size() const { return bundle_size_; }
  /// How many bundles make a task that is worth a thread.
  i64 grain() const;

  Interval bundle(i64 index) const;
  Tile tile(Interval bundle, i64 band) const;

 private:
  /// The image is `groups_` blocks, in each of which `stride_` lines of `length_` pixels are interleaved.
  i64 groups_ = 1;
  i64 length_ = 1;
  i64 stride_ = 1;
  i64 band_length_ = 1;
  i64 bundle_size_ = 1;
};

/// How many of `width` columns a task takes, to give each thread a few tasks. It is whole blocks.
i64 columns_per_task(i64 width);

}  // namespace sumac::cpu
