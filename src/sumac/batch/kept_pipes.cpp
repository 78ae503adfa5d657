#include "sumac/batch/kept_pipes.hpp"

#include <algorithm>

namespace sumac::batch {
namespace {

bool is_pipe(const io::Reader& reader) { return reader.access == io::Reader::Access::Once; }

u64 bytes_of(const ImageInfo& info) { return info.plane_bytes() * info.channels.size(); }

}  // namespace

io::Reader in_memory(const ImageInfo& info, std::function<std::vector<Buffer>()> whole_planes) {
  const u64 layer_bytes = info.plane_bytes() / info.shape.layers();
  const auto map = [layer_bytes, whole_planes = std::move(whole_planes)](Band band) {
    std::vector<Buffer> parts = whole_planes();
    for (Buffer& part : parts) part = part.slice(band.first * layer_bytes, band.count * layer_bytes);
    return parts;
  };
  const auto read_into = [map](Band band, std::span<const Buffer> planes) {
    const std::vector<Buffer> parts = map(band);
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c].size() > 0) std::copy_n(parts[c].data(), parts[c].size(), planes[c].data());
    }
  };
  return {.info = info, .access = io::Reader::Access::Direct, .read_into = read_into, .map = map};
}

bool reads_a_pipe(const OpenItem& opened) { return std::ranges::any_of(opened.readers, is_pipe); }

u64 piped_bytes(const OpenItem& opened, const Sink& sink) {
  u64 bytes = 0;
  for (const io::Reader& reader : opened.readers) bytes += is_pipe(reader) ? bytes_of(reader.info) : 0;
  for (const ItemGraph::Result& result : opened.work->results) {
    const auto* image = std::get_if<ImageInfo>(&result.header);
    bytes += image != nullptr && sink.sends_at_once() ? bytes_of(*image) : 0;
  }
  return bytes;
}

u64 keep_piped_inputs(OpenItem& opened) {
  u64 bytes = 0;
  for (io::Reader& reader : opened.readers) {
    if (!is_pipe(reader)) continue;
    reader.max_memory = Limits::kNone;
    reader = in_memory(reader.info, [planes = reader.read().planes] { return planes; });
    bytes += bytes_of(reader.info);
  }
  return bytes;
}

}  // namespace sumac::batch
