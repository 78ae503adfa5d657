#include "sumac/io/regrid.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "sumac/io/array.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/read_ahead.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/source_builder.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

Band along(const Box& box, int axis) { return {box.corner.at(axis), box.shape[axis]}; }

Box with_band(Box box, int axis, Band band) {
  box.corner.at(axis) = band.first;
  *std::array{&box.shape.width, &box.shape.height, &box.shape.depth}.at(axis) = band.count;
  return box;
}

/// It may have no pixels.
Box overlap(Box box, const Box& other) {
  for (int axis = 0; axis < 3; ++axis) {
    const i64 first = std::max(box.corner.at(axis), other.corner.at(axis));
    const i64 end = std::min(along(box, axis).end(), along(other, axis).end());
    box = with_band(box, axis, Band::between(first, std::max(first, end)));
  }
  return box;
}

/// Moves the samples of `part` from the start of a plane to their places in `whole`, and fills the rest.
void spread_out(std::byte* plane, const Box& part, const Box& whole, u64 fill, i64 size) {
  i64 filled_from = whole.shape.pixels();
  const auto fill_from = [&](i64 first) {
    copy_samples(reinterpret_cast<const std::byte*>(&fill), 0, plane + first * size, size, filled_from - first, size);
  };
  const i64 width = part.shape.width;
  for (i64 row = width == 0 ? 0 : part.shape.height * part.shape.depth; row-- > 0;) {
    const i64 y = part.corner[1] - whole.corner[1] + row % part.shape.height;
    const i64 z = part.corner[2] - whole.corner[2] + row / part.shape.height;
    const i64 first = (z * whole.shape.height + y) * whole.shape.width + part.corner[0] - whole.corner[0];
    std::memmove(plane + first * size, plane + row * width * size, width * size);
    fill_from(first + width);
    filled_from = first;
  }
  fill_from(0);
}

/// If the image's layers are the box's, a few are held at a time. If not, or if they would have to be decoded
/// backwards, those that the box needs are first copied, to memory or to $TMPDIR.
class Regridding {
 public:
  /// `box` counts from the corner of the aligned image.
  Regridding(Reader image, const Alignment& alignment, const Box& box)
      : image_(std::move(image)),
        alignment_(alignment),
        box_(box),
        inside_(overlap(box, {.shape = alignment.shape})),
        dtype_(inside_.shape == box.shape || alignment.by_window ? image_.info.dtype
                                                                 : type_with_nan(image_.info.dtype)),
        own_axis_(static_cast<int>(std::ranges::find(alignment.axes, image_.info.shape.layer_axis()) -
                                   alignment.axes.begin())),
        layer_bytes_(image_.info.shape.layer_pixels() * static_cast<i64>(size_of(image_.info.dtype))) {
    constexpr i64 kPixelsAtOnce = 1 << 20;
    const auto affordable = static_cast<i64>(spare_memory(image_.max_memory)) / (layer_bytes_ * channels());
    const i64 wanted =
        std::min({affordable, kPixelsAtOnce / image_.info.shape.layer_pixels(), own_layers(inside_).count});
    at_once_ = round_up(std::max<i64>(wanted, 1), image_.grain);
    const bool goes_backwards = image_.access == Reader::Access::Direct && image_.grain == 1;
    streams_ = own_axis_ == box.shape.layer_axis() && (goes_backwards || !alignment.flipped.at(own_axis_));
    if (!alignment.by_window) parse_sample("nan", dtype_, &fill_, 0);
  }

  DType dtype() const { return dtype_; }
  bool streams() const { return streams_; }
  i64 layers_at_once() const {
    return streams_ ? 1 : layers_worth_gathering(layout(0, layer_bytes_ * channels(), layer_bytes_), box_.shape);
  }
  u64 working_bytes() const {
    const u64 copied = std::min<u64>(own_layers(inside_).count * layer_bytes_ * channels(),
                                     SourceBuilder::memory_for(image_.max_memory) + thread_count() * kGatherBytes);
    return image_.working_bytes + plane_bytes() * channels() + (streams_ ? 0 : copied);
  }

  void read_into(Band band, std::span<const Buffer> planes) {
    const int axis = box_.shape.layer_axis();
    const Box whole = with_band(box_, axis, {box_.corner.at(axis) + band.first, band.count});
    const Box part = overlap(whole, inside_);
    std::vector<std::byte*> targets(planes.size());
    for (std::size_t c = 0; c < planes.size(); ++c) targets[c] = planes[c].size() > 0 ? planes[c].data() : nullptr;
    const bool is_wanted = std::ranges::count(targets, nullptr) < std::ssize(targets);
    if (is_wanted && part.shape.pixels() > 0) streams_ ? stream(part, targets) : fetch(part, targets);
    for (std::byte* plane : targets) {
      if (plane == nullptr) continue;
      widen_in_place(plane, image_.info.dtype, dtype_, part.shape.pixels());
      if (part.shape != whole.shape) spread_out(plane, part, whole, fill_, static_cast<i64>(size_of(dtype_)));
    }
    // The image may turn out to be damaged only at its end.
    const i64 layers = image_.info.shape.layers();
    if (band.end() == box_.shape.layers() && image_.checks_at_end && held_.end() != layers) hold(layers - 1, targets);
  }

 private:
  i64 channels() const { return std::ssize(image_.info.channels); }
  i64 plane_bytes() const { return std::min(at_once_, image_.info.shape.layers()) * layer_bytes_; }

  /// Also the other way.
  Band own_layers(Band band) const {
    return alignment_.flipped.at(own_axis_) ? Band{alignment_.shape[own_axis_] - band.end(), band.count} : band;
  }
  Band own_layers(const Box& box) const { return own_layers(along(box, own_axis_)); }

  /// Of the aligned image, where its own layers from `first` on lie at these steps.
  Layout layout(i64 first, i64 layer_step, i64 channel_step) const {
    Triple own = Layout::interleaved(image_.info.shape, 1, image_.info.dtype).steps;
    own.at(image_.info.shape.layer_axis()) = layer_step;
    Layout turned{.dtype = image_.info.dtype, .offset = -first * layer_step, .channel_step = channel_step};
    for (int axis = 0; axis < 3; ++axis) {
      turned.steps.at(axis) = own.at(alignment_.axes.at(axis));
      if (alignment_.flipped.at(axis)) turned.flip(axis, alignment_.shape[axis]);
    }
    return turned;
  }

  /// Has the image's layers from about `first` on in memory, for the channels that have a target.
  void hold(i64 first, Planes targets) {
    if (memory_.size() == 0) memory_ = Buffer::allocate(plane_bytes() * channels());
    first -= (first + image_.phase) % image_.grain;
    const Band band = Band::between(std::max<i64>(first, 0), std::min(first + at_once_, image_.info.shape.layers()));
    held_ = {};
    planes_.assign(targets.size(), {});
    for (i64 c = 0; c < channels(); ++c) {
      if (targets[c] != nullptr) planes_[c] = memory_.slice(c * plane_bytes(), band.count * layer_bytes_);
    }
    image_.read_into(band, planes_);
    held_ = band;
  }

  void stream(const Box& part, std::vector<std::byte*> targets) {
    const auto serves = [](const Buffer& plane, const std::byte* target) {
      return plane.size() > 0 || target == nullptr;
    };
    for (Band rest = along(part, own_axis_); rest.count > 0;) {
      const i64 next = own_layers(Band{rest.first, 1}).first;
      if (next < held_.first || next >= held_.end() || !std::ranges::equal(planes_, targets, serves))
        hold(alignment_.flipped.at(own_axis_) ? std::max<i64>(next + 1 - at_once_, 0) : next, targets);
      const Band taken = Band::between(rest.first, std::min(rest.end(), own_layers(held_).end()));
      const Box piece = with_band(part, own_axis_, taken);
      gather(memory_.data(), layout(held_.first, layer_bytes_, plane_bytes()), piece, targets);
      for (std::byte*& target : targets) {
        if (target != nullptr) target += piece.shape.pixels() * size_of(image_.info.dtype);
      }
      rest = Band::between(taken.end(), rest.end());
    }
  }

  void fetch(const Box& part, Planes targets) {
    const Band needed = own_layers(inside_);
    if (!copy_) {
      SourceBuilder builder(image_.max_memory);
      std::byte any{};
      const std::vector<std::byte*> every(targets.size(), &any);
      for (i64 layer = needed.first; layer < needed.end(); ++layer) {
        if (layer == needed.first || layer == held_.end()) hold(layer, every);
        for (const Buffer& plane : planes_) {
          naming(image_.info.source,
                 [&] { builder.append(std::span(plane.data() + (layer - held_.first) * layer_bytes_, layer_bytes_)); });
        }
      }
      copy_ = std::move(builder).finish();
    }
    gather(std::bind_front(&Source::copy, std::cref(*copy_)),
           layout(needed.first, layer_bytes_ * channels(), layer_bytes_), part, targets);
  }

  Reader image_;
  Alignment alignment_;
  Box box_;
  /// The part of it that the image fills.
  Box inside_;
  DType dtype_;
  u64 fill_ = 0;
  /// The grid's axis along which the image has its layers.
  int own_axis_;
  i64 layer_bytes_;
  i64 at_once_ = 1;
  bool streams_ = false;

  Buffer memory_;
  std::vector<Buffer> planes_;
  Band held_;
  std::optional<Source> copy_;
};

}  // namespace

Reader regridded(Reader image, const Alignment& alignment, Box box) {
  for (std::size_t axis = 0; axis < 3; ++axis) box.corner.at(axis) -= alignment.corner.at(axis);
  if (!alignment.is_turned() && box.corner == Triple{} && box.shape == alignment.shape) return image;
  ImageInfo info = image.info;
  const auto regridding = std::make_shared<Regridding>(image, alignment, box);
  info.shape = box.shape;
  if (regridding->dtype() != info.dtype) info.reading.type = info.type_in_file();
  info.dtype = regridding->dtype();
  info.table.reset();
  info.meaning = info.meaning.after({.extent = true}, info.channels);
  Reader reader{.info = std::move(info),
                .access = image.access == Reader::Access::Once ? Reader::Access::Once : Reader::Access::Forward,
                .checks_at_end = image.checks_at_end,
                .working_bytes = regridding->working_bytes(),
                .read_into = std::bind_front(&Regridding::read_into, regridding),
                .max_memory = image.max_memory};
  return with_read_ahead(std::move(reader), regridding->layers_at_once());
}

}  // namespace sumac::io
