#include "sumac/backend/cpu/lines.hpp"

#include <algorithm>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

/// How many of `width` columns a task takes, to give each thread a few tasks. It is whole blocks.
i64 columns_per_task(i64 width) {
  const i64 threads = thread_count();
  const i64 tasks = round_up(divide_up(width, kMostColumns), threads);
  return std::max(round_up(divide_up(width, tasks), kCacheLine), kFewestColumns);
}

}  // namespace

Lines::Lines(const Shape& shape, const ScanOrder& order, Band band, std::optional<i64> chunk_length)
    : stride_(line_stride(shape, order.axis)), reverse_(order.reverse) {
  const i64 length = line_length(shape, order.axis);
  const i64 groups = shape.pixels() / (length * stride_);
  const bool crosses = crosses_layers(shape, order.axis);
  const i64 in_layer = (crosses ? length : groups) / shape.layers();
  if (crosses && reverse_) band.first = shape.layers() - band.end();
  const Band part{band.first * in_layer, band.count * in_layer};
  groups_ = crosses ? Band{0, groups} : part;
  places_ = crosses ? part : Band{0, length};

  const bool few = groups * divide_up(stride_, kFewestColumns) < kFewestTasks;
  cut_ = Chunks::of(length, crosses ? in_layer : 1,
                    chunk_length.value_or(few ? divide_up(kChunkPixels, stride_) : length));
  // A column takes one sample at a time, so it may stop anywhere.
  if (crosses && (is_cut() || contiguous())) layer_grain_ = cut_.period / in_layer;

  if (contiguous()) {
    bundle_size_ = std::clamp<i64>(kTaskPixels / longest_chunk(), 1, std::min(groups_.count, kMostColumns));
  } else {
    const bool leaves_threads =
        groups_.count * chunks() < 2L * thread_count() && shape.pixels_in(band).count > kTaskPixels;
    bundle_size_ = stride_ > kMostColumns || leaves_threads ? std::min(stride_, columns_per_task(stride_)) : stride_;
  }
}

i64 Lines::bundles() const {
  return contiguous() ? divide_up(groups_.count, bundle_size_) : groups_.count * divide_up(stride_, bundle_size_);
}

i64 Lines::bundles_in_task() const { return divide_up(kTaskPixels, bundle_size_ * longest_chunk()); }

Band Lines::bundle(i64 index) const {
  const i64 adjacent = contiguous() ? groups_.count : stride_;
  const i64 bundles_each = divide_up(adjacent, bundle_size_);
  const i64 begin = index % bundles_each * bundle_size_;
  return {numbers().first + index / bundles_each * adjacent + begin, std::min(bundle_size_, adjacent - begin)};
}

Tile Lines::tile(Band bundle, i64 chunk) const {
  chunk += is_cut() ? cut_.before(places_.first) : 0;
  const Band places = is_cut() ? Band::between(cut_.begin(chunk), cut_.begin(chunk + 1)) : places_;
  const i64 begin = reverse_ ? cut_.length - places.end() : places.first;
  const i64 first = (bundle.first / stride_ * cut_.length + begin) * stride_ + bundle.first % stride_;
  return contiguous() ? Tile{first, bundle.count, places.count, cut_.length}
                      : Tile{first, places.count, bundle.count, stride_};
}

}  // namespace sumac::cpu
