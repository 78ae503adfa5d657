#include "sumac/backend/cpu/lines.hpp"

#include <algorithm>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {

i64 columns_per_task(i64 width) {
  const i64 threads = thread_count();
  const i64 tasks = round_up(divide_up(width, kMostColumns), threads);
  return std::max(round_up(divide_up(width, tasks), kCacheLine), kFewestColumns);
}

Lines::Lines(const Shape& shape, Axis axis, std::optional<i64> band_length) {
  length_ = axis == Axis::Flat ? shape.pixels() : shape[static_cast<int>(axis)];
  stride_ = axis == Axis::Y ? shape.width : axis == Axis::Z ? shape.width * shape.height : 1;
  groups_ = shape.pixels() / (length_ * stride_);

  const bool few = groups_ * divide_up(stride_, kFewestColumns) < kFewestTasks;
  band_length_ = std::min(length_, band_length.value_or(few ? divide_up(kBandPixels, stride_) : length_));
  if (contiguous()) {
    bundle_size_ = std::clamp<i64>(kTaskPixels / band_length_, 1, std::min(groups_, kMostColumns));
  } else {
    const bool split =
        stride_ > kMostColumns || (groups_ * bands() < 2L * thread_count() && shape.pixels() > kTaskPixels);
    bundle_size_ = split ? std::min(stride_, columns_per_task(stride_)) : stride_;
  }
}

i64 Lines::bands() const { return divide_up(length_, band_length_); }

i64 Lines::bundles() const {
  return contiguous() ? divide_up(groups_, bundle_size_) : groups_ * divide_up(stride_, bundle_size_);
}

i64 Lines::grain() const { return divide_up(kTaskPixels, bundle_size_ * band_length_); }

Interval Lines::bundle(i64 index) const {
  const i64 adjacent = contiguous() ? groups_ : stride_;
  const i64 bundles_each = divide_up(adjacent, bundle_size_);
  const i64 begin = index % bundles_each * bundle_size_;
  return {index / bundles_each * adjacent + begin, std::min(bundle_size_, adjacent - begin)};
}

Tile Lines::tile(Interval bundle, i64 band) const {
  const i64 begin = band * band_length_;
  const i64 length = std::min(band_length_, length_ - begin);
  const i64 first = (bundle.begin / stride_ * length_ + begin) * stride_ + bundle.begin % stride_;
  return contiguous() ? Tile{first, bundle.count, length, length_} : Tile{first, length, bundle.count, stride_};
}

}  // namespace sumac::cpu
