#include "sumac/view/shrinker.hpp"

#include <algorithm>
#include <cstring>

#include "sumac/io/parallel.hpp"

namespace sumac::view {
namespace {

/// A task is long enough to repay itself, and reads at least this many samples in a run.
constexpr i64 kSamplesInTask = i64{1} << 16;
constexpr i64 kShortestRun = 512;

f64 widened(f16 sample) { return from_half(sample); }
f64 widened(auto sample) { return static_cast<f64>(sample); }

f64 ratio(i64 part, i64 whole) { return static_cast<f64>(part) / static_cast<f64>(whole); }

}  // namespace

// The shares of a pixel add up to 1, so its sum cannot overflow.
void Shrinker::Mean::add(f64 sample, f64 share) {
  if (std::isfinite(sample)) add(Mean{sample, 1, sample, sample}, share);
}

void Shrinker::Mean::add(const Mean& part, f64 share) {
  sum += share * part.sum;
  weight += share * part.weight;
  low = std::min(low, part.low);
  high = std::max(high, part.high);
}

f64 Shrinker::Mean::value() const { return weight > 0 ? std::clamp(sum / weight, low, high) : NAN; }

Shrinker::Shrinker(const ImageInfo& source, const Shape& size)
    : source_{source.shape.width, source.shape.height}, source_type_(source.dtype), small_{source, {}} {
  small_.info.shape = size;
  if (!is_copy()) small_.info.dtype = holds(DType::F32, source_type_) ? DType::F32 : DType::F64;
}

u64 Shrinker::bytes() const {
  const ImageInfo& info = small_.info;
  const u64 column_bytes = is_copy() ? 0 : sizeof(Cover) + info.channels.size() * sizeof(Mean);
  return info.channels.size() * info.plane_bytes() + info.shape.width * column_bytes;
}

// Lengths along an axis are counted in units that make both sizes of pixel whole: one of the source's is as long as
// our side, and one of ours as long as its side.
void Shrinker::allocate() {
  small_ = Image::allocate(small_.info);
  if (is_copy()) return;
  const i64 width = small_.info.shape.width;
  open_.resize(small_.planes.size() * width);
  covers_.reserve(width);
  for (i64 x = 0; x < width; ++x) {
    const i64 left = x * source_.width;
    const i64 right = left + source_.width;
    const i64 first = left / width;
    const i64 last = (right - 1) / width;
    covers_.push_back(
        {first, last, ratio((first + 1) * width - left, source_.width), ratio(right - last * width, source_.width)});
  }
}

void Shrinker::store(i64 channel, i64 index, f64 value) {
  if (small_.info.dtype == DType::F32)
    small_.planes[channel].as<f32>()[index] = static_cast<f32>(value);
  else
    small_.planes[channel].as<f64>()[index] = value;
}

template <class T>
void Shrinker::add_columns(i64 channel, Band columns, const T* rows, i64 count) {
  const Shape& size = small_.info.shape;
  const f64 whole_share = ratio(size.width, source_.width);
  for (i64 y = 0; y < count; ++y) {
    const T* row = rows + y * source_.width;
    const i64 top = (rows_done_ + y) * size.height;
    const i64 target = top / source_.height;
    const i64 beyond = top + size.height - (target + 1) * source_.height;
    const f64 share = ratio(size.height - std::max<i64>(beyond, 0), source_.height);
    const f64 next_share = ratio(beyond, source_.height);
    for (i64 x = columns.first; x < columns.end(); ++x) {
      const Cover& cover = covers_[x];
      Mean across;
      across.add(widened(row[cover.first]), cover.first_share);
      for (i64 i = cover.first + 1; i < cover.last; ++i) across.add(widened(row[i]), whole_share);
      if (cover.last > cover.first) across.add(widened(row[cover.last]), cover.last_share);

      Mean& mean = open_[channel * size.width + x];
      mean.add(across, share);
      if (beyond < 0) continue;
      store(channel, target * size.width + x, std::exchange(mean, {}).value());
      if (beyond > 0) mean.add(across, next_share);
    }
  }
}

void Shrinker::add(i64 count, std::span<const Buffer> planes, i64 start) {
  if (count == 0) return;
  if (small_.planes.empty()) allocate();
  const std::size_t sample_bytes = size_of(source_type_);
  const std::size_t row_bytes = source_.width * sample_bytes;
  const i64 width = small_.info.shape.width;
  const i64 columns_in_task = divide_up(std::max(kShortestRun, kSamplesInTask / count), source_.width / width);
  for (i64 channel = 0; channel < std::ssize(planes); ++channel) {
    const std::byte* rows = planes[channel].data() + start * sample_bytes;
    if (is_copy()) {
      std::memcpy(small_.planes[channel].data() + rows_done_ * row_bytes, rows, count * row_bytes);
      continue;
    }
    io::for_each_band(width, columns_in_task, [&](Band columns) {
      with_type(source_type_,
                [&]<class T>(T) { add_columns(channel, columns, reinterpret_cast<const T*>(rows), count); });
    });
  }
  rows_done_ += count;
}

}  // namespace sumac::view
