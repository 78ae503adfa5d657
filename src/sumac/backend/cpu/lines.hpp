// How tables, scans and reductions cut a band into tasks.
#pragma once

#include <optional>

#include "sumac/graph/parameters.hpp"
#include "sumac/plan/chunks.hpp"

namespace sumac::cpu {

/// A rectangle of pixels: `rows` runs of `columns` from raster index `first` on, `pitch` apart.
struct Tile {
  i64 first = 0;
  i64 rows = 0;
  i64 columns = 0;
  i64 pitch = 0;
};

/// A band of an image as lines along one axis, numbered in raster order. A bundle is some adjacent lines; a chunk is
/// the same stretch of every line. Places and chunks are counted from where the lines start, which may be the far end.
class Lines {
 public:
  /// By default lines are cut into chunks only if the image has few.
  Lines(const Shape& shape, const ScanOrder& order, Band band, std::optional<i64> chunk_length = {});

  /// The lines that have pixels in the band.
  Band numbers() const { return {groups_.first * stride_, groups_.count * stride_}; }
  /// If so, each line is a row of a tile; otherwise each is a column.
  bool contiguous() const { return stride_ == 1; }
  /// Whether each line begins in this band, and whether it ends here.
  bool begins() const { return places_.first == 0; }
  bool ends() const { return places_.end() == cut_.length; }
  bool is_cut() const { return cut_.count() > 1; }
  /// How many chunks the band has. Without cuts its part of the line is one.
  i64 chunks() const { return is_cut() ? cut_.before(places_.end()) - cut_.before(places_.first) : 1; }
  /// As Task::grain.
  i64 layer_grain() const { return layer_grain_; }
  i64 bundles() const;
  /// The most lines in a bundle.
  i64 bundle_size() const { return bundle_size_; }
  /// How many bundles make a task that is worth a thread.
  i64 bundles_in_task() const;

  Band bundle(i64 index) const;
  Tile tile(Band bundle, i64 chunk) const;

 private:
  i64 longest_chunk() const { return std::min(cut_.longest, places_.count); }

  /// The image is groups, in each of which `stride_` lines are interleaved.
  Band groups_;
  i64 stride_ = 1;
  Band places_;
  Chunks cut_{};
  bool reverse_;
  i64 layer_grain_ = 1;
  i64 bundle_size_ = 1;
};

}  // namespace sumac::cpu
