#include "sumac/io/layout.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "sumac/core/error.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

std::vector<std::byte*> addresses(const std::vector<Buffer>& planes, std::size_t offset) {
  std::vector<std::byte*> found(planes.size());
  for (std::size_t c = 0; c < planes.size(); ++c) found[c] = planes[c].data() + offset;
  return found;
}

bool lies_in_planes(const Buffer& bytes, const Layout& layout, const Shape& shape) {
  const auto size = static_cast<i64>(size_of(layout.dtype));
  const Layout dense = Layout::interleaved(shape, 1, layout.dtype);
  for (int axis = 0; axis < 3; ++axis) {
    if (shape[axis] > 1 && layout.steps[axis] != dense.steps[axis]) return false;
  }
  const bool aligned = reinterpret_cast<std::uintptr_t>(bytes.data() + layout.offset) % size == 0;
  return aligned && layout.channel_step % size == 0 && (size == 1 || !layout.big_endian);
}

}  // namespace

Layout Layout::interleaved(const Shape& shape, std::size_t channels, DType dtype) {
  const auto size = static_cast<i64>(size_of(dtype));
  const i64 pixel = size * static_cast<i64>(channels);
  return {
      .dtype = dtype, .steps = {pixel, pixel * shape.width, pixel * shape.width * shape.height}, .channel_step = size};
}

void Layout::flip(int axis, i64 length) {
  offset += (length - 1) * steps[axis];
  steps[axis] = -steps[axis];
}

void Layout::move_to(const Triple& corner) {
  for (int axis = 0; axis < 3; ++axis) offset += corner[axis] * steps[axis];
}

void require_bytes(std::size_t present, f64 needed) {
  if (needed <= static_cast<f64>(present)) return;
  throw Error("the file is cut short: it has {} of the {:.0f} bytes it should. Copy or export it again", present,
              needed);
}

f64 end_of(const Layout& layout, const Shape& shape, std::size_t channels) {
  const auto reach = [](i64 step, i64 length) {
    return std::max(0.0, static_cast<f64>(step) * static_cast<f64>(length - 1));
  };
  f64 end = static_cast<f64>(layout.offset) + static_cast<f64>(size_of(layout.dtype));
  for (int axis = 0; axis < 3; ++axis) end += reach(layout.steps[axis], shape[axis]);
  return end + reach(layout.channel_step, static_cast<i64>(channels));
}

PlaneFiller::PlaneFiller(const Layout& layout, const Shape& shape, ChannelList channels)
    : layout_(layout), channels_(std::move(channels)), planes_(channels_.size()) {
  const auto size = static_cast<i64>(size_of(layout.dtype));
  for (Buffer& plane : planes_) plane = Buffer::allocate(shape.pixels() * size);
  whole_pixels_ = channels_.size() > 1 && std::ranges::is_sorted(channels_) && layout.channel_step == size &&
                  channels_.back() + 1 == channels_.size() && layout.steps[0] == size * std::ssize(channels_);
}

void PlaneFiller::fill(Band run, const std::byte* pixels) const {
  const std::size_t size = size_of(layout_.dtype);
  if (whole_pixels_) split_pixels(pixels, addresses(planes_, run.first * size), run.count, size);
  for (std::size_t c = 0; c < channels_.size(); ++c) {
    std::byte* samples = planes_[c].data() + run.first * size;
    const std::byte* first = pixels + static_cast<i64>(channels_[c]) * layout_.channel_step;
    if (!whole_pixels_) copy_samples(first, layout_.steps[0], samples, static_cast<i64>(size), run.count, size);
    if (layout_.big_endian) swap_bytes(samples, run.count, size);
  }
}

std::vector<Buffer> gather(const Buffer& bytes, const Layout& layout, const Shape& shape, const ChannelList& channels) {
  require_bytes(bytes.size(), end_of(layout, shape, std::ranges::max(channels) + 1));
  const std::size_t size = size_of(layout.dtype);
  if (lies_in_planes(bytes, layout, shape)) {
    std::vector<Buffer> planes(channels.size());
    for (std::size_t c = 0; c < channels.size(); ++c) {
      planes[c] =
          bytes.slice(layout.offset + static_cast<i64>(channels[c]) * layout.channel_step, shape.pixels() * size);
    }
    return planes;
  }
  // A transposed array is copied in tiles, so that each cache line of it is fetched once.
  constexpr i64 kTile = 64;
  const bool transposed = shape.height > 1 && std::abs(layout.steps[0]) > std::abs(layout.steps[1]);
  const i64 run_length = transposed ? kTile : items_in_band(size * channels.size());
  const i64 band_rows = std::max(transposed ? kTile : 1, items_in_band(shape.width * size * channels.size()));
  const PlaneFiller filler(layout, shape, channels);
  for_each_band(shape.height * shape.depth, band_rows, [&](Band rows) {
    for (i64 x = 0; x < shape.width; x += run_length) {
      for (i64 row = rows.first; row < rows.end(); ++row) {
        Layout run = layout;
        run.move_to({x, row % shape.height, row / shape.height});
        filler.fill({row * shape.width + x, std::min(run_length, shape.width - x)}, bytes.data() + run.offset);
      }
    }
  });
  return filler.planes();
}

void interleave(const Image& image, Band run, std::string& bytes, Packing packing) {
  const std::size_t size = size_of(image.info.dtype);
  const i64 samples = run.count * std::ssize(image.planes);
  bytes.resize(samples * size);
  merge_pixels(addresses(image.planes, run.first * size), bytes_of(bytes), run.count, size);
  if (packing.big_endian) swap_bytes(bytes_of(bytes), samples, size);
  if (packing.white && image.info.dtype == DType::Bool) whiten(bytes_of(bytes), samples);
}

void write_interleaved(Output& output, const Image& image, Packing packing) {
  if (image.planes.size() == 1 && !packing.big_endian && !packing.white) {
    return output.write(image.planes[0].data(), image.info.plane_bytes());
  }
  encode_in_order(
      image.info.shape.pixels(), items_in_band(pixel_bytes(image.info)),
      [&](Band run, std::string& bytes) { interleave(image, run, bytes, packing); },
      [&](std::string_view bytes) { output.write(bytes); });
}

}  // namespace sumac::io
