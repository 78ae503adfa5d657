// Makes a smaller copy of a 2D image whose rows pass by in order.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::view {

/// Each pixel is the mean of the finite samples in the area that it covers, and NaN if there are none. It does not
/// depend on how many rows come at a time. At the image's own size, the copy keeps its type and samples.
class Shrinker {
 public:
  /// The depth of `source` is ignored. `size` is not larger than it on either axis.
  Shrinker(const ImageInfo& source, const Shape& size);

  /// What it takes from the first rows on.
  u64 bytes() const;
  /// The next `count` rows, which begin at sample `start` of each plane.
  void add(i64 count, std::span<const Buffer> planes, i64 start);
  const Image& image() const { return small_; }

 private:
  struct Mean {
    f64 sum = 0;
    f64 weight = 0;
    // Rounding must not lead outside the samples: a flat background has to stay one value.
    f64 low = HUGE_VAL;
    f64 high = -HUGE_VAL;

    void add(f64 sample, f64 share);
    void add(const Mean& part, f64 share);
    f64 value() const;
  };

  /// The source's columns under one of ours. Those at the two ends may lie partly under another.
  struct Cover {
    i64 first = 0;
    i64 last = 0;
    f64 first_share = 0;
    f64 last_share = 0;
  };

  bool is_copy() const { return small_.info.shape == source_; }
  void allocate();
  template <class T>
  void add_columns(i64 channel, Band columns, const T* rows, i64 count);
  void store(i64 channel, i64 index, f64 value);

  Shape source_;
  DType source_type_;
  Image small_;
  i64 rows_done_ = 0;
  std::vector<Cover> covers_;
  /// The row that is not yet complete, for each channel.
  std::vector<Mean> open_;
};

}  // namespace sumac::view
