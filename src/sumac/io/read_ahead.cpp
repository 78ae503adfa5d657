#include "sumac/io/read_ahead.hpp"

#include <algorithm>
#include <memory>

#include "sumac/io/parallel.hpp"

namespace sumac::io {
namespace {

i64 layer_bytes(const ImageInfo& info) { return info.shape.layer_pixels() * static_cast<i64>(size_of(info.dtype)); }

class ReadAhead {
 public:
  ReadAhead(Reader reader, i64 layers)
      : reader_(std::move(reader)), layers_(layers), layer_bytes_(layer_bytes(reader_.info)) {}

  void read_into(Band band, std::span<const Buffer> planes) {
    for (i64 first = band.first; first < band.end();) {
      const i64 whole_end = start_of_grain(band.end());
      const bool in_place = !holds(first, planes) && start_of_grain(first) == first &&
                            (whole_end - first >= layers_ || whole_end == reader_.info.shape.layers());
      if (!in_place && !holds(first, planes)) refill(start_of_grain(first), planes);
      const Band part = Band::between(first, in_place ? whole_end : std::min(band.end(), held_.end()));
      const std::vector<Buffer> parts = slices(planes, {part.first - band.first, part.count});
      if (in_place) {
        held_ = {};
        reader_.read_into(part, parts);
      } else {
        copy(slices(copies_, {part.first - held_.first, part.count}), parts);
      }
      first = part.end();
    }
  }

 private:
  i64 start_of_grain(i64 layer) const {
    if (layer == reader_.info.shape.layers()) return layer;
    return std::max<i64>(0, layer - (layer + reader_.phase) % reader_.grain);
  }

  bool holds(i64 layer, std::span<const Buffer> planes) const {
    const auto serves = [](const Buffer& copy, const Buffer& plane) { return copy.size() > 0 || plane.size() == 0; };
    return layer >= held_.first && layer < held_.end() && std::ranges::equal(copies_, planes, serves);
  }

  std::vector<Buffer> slices(std::span<const Buffer> planes, Band layers) const {
    std::vector<Buffer> parts(planes.size());
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c].size() > 0) parts[c] = planes[c].slice(layers.first * layer_bytes_, layers.count * layer_bytes_);
    }
    return parts;
  }

  void refill(i64 first, std::span<const Buffer> planes) {
    const i64 total = reader_.info.shape.layers();
    const Band band = Band::between(first, start_of_grain(std::min(first + layers_, total)));
    const std::size_t plane_bytes = std::min(layers_, total) * layer_bytes_;
    if (memory_.size() == 0) memory_ = Buffer::allocate(plane_bytes * planes.size());
    copies_.assign(planes.size(), {});
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c].size() > 0) copies_[c] = memory_.slice(c * plane_bytes, band.count * layer_bytes_);
    }
    held_ = {};
    reader_.read_into(band, copies_);
    held_ = band;
  }

  static void copy(const std::vector<Buffer>& from, const std::vector<Buffer>& to) {
    for (std::size_t c = 0; c < to.size(); ++c) {
      if (to[c].size() == 0) continue;
      for_each_band(static_cast<i64>(to[c].size()), items_in_band(1), [&](Band bytes) {
        std::copy_n(from[c].data() + bytes.first, bytes.count, to[c].data() + bytes.first);
      });
    }
  }

  Reader reader_;
  i64 layers_;
  i64 layer_bytes_;
  Buffer memory_;
  std::vector<Buffer> copies_;
  Band held_;
};

}  // namespace

Reader with_read_ahead(Reader reader, i64 layers) {
  constexpr i64 kPixelsInBand = 1 << 20;
  const Shape& shape = reader.info.shape;
  const u64 bytes_a_layer = layer_bytes(reader.info) * reader.info.channels.size();
  const auto affordable = static_cast<i64>(spare_memory(reader.max_memory) / bytes_a_layer);
  const i64 at_once = std::max<i64>(std::min(layers, affordable) / reader.grain, 1) * reader.grain;
  const i64 held = std::min(at_once, shape.layers());
  if (layers == 1 || held == 1 || held * shape.layer_pixels() <= kPixelsInBand) return reader;
  return {.info = reader.info,
          .checks_at_end = reader.checks_at_end,
          .working_bytes = reader.working_bytes + held * bytes_a_layer,
          .read_into = std::bind_front(&ReadAhead::read_into, std::make_shared<ReadAhead>(reader, at_once)),
          .max_memory = reader.max_memory};
}

}  // namespace sumac::io
