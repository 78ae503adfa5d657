#include "sumac/io/formats/tiff/read_mask.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/io/naming.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

struct Mask {
  Source source;
  PageSeries page;
};

std::optional<Mask> find_mask(const Source& source, const std::vector<PageSeries>& pages, bool is_geotiff,
                              const Shape& shape) {
  for (const PageSeries& page : pages) {
    if (page.is_mask && !page.is_reduced && page.kind.shape == shape) return Mask{source, page};
  }
  const std::string beside = source.path.native() + ".msk";
  std::error_code unreachable;
  if (!is_geotiff || source.path.empty() || !std::filesystem::is_regular_file(beside, unreachable)) return std::nullopt;
  const Source file = load_source(beside);
  return naming(beside, [&] {
    Tiff tiff(file);
    return Mask{file, list_pages(tiff).front()};
  });
}

template <class Float>
void blank(std::byte* plane, i64 first, std::span<const u8> mask) {
  auto* samples = reinterpret_cast<Float*>(plane) + first;
  for (std::size_t i = 0; i < mask.size(); ++i) samples[i] = mask[i] == 0 ? Float{NAN} : samples[i];
}

Decoding decode_masked(const decltype(Decoder::start)& start, const Mask& mask, DType stored, DType wide,
                       const Request& request) {
  constexpr i64 kPixelsAtOnce = 1 << 20;
  const Decoding image = start(request);
  Request of_mask = request;
  of_mask.whole_channels = 1;
  of_mask.channels = {0};
  const Decoding valid = decode_series(mask.source, mask.page, {}, "", of_mask);
  const i64 step = round_up(divide_up(kPixelsAtOnce, request.box.shape.width), valid.grain);

  Decoding decoding = image;
  decoding.access = std::max(image.access, valid.access);
  decoding.checks_at_end |= valid.checks_at_end;
  decoding.working_bytes += valid.working_bytes + step * request.box.shape.width;
  decoding.map = nullptr;
  decoding.read = [=](const Box& box, Planes planes) {
    image.read(box, planes);
    for (std::byte* plane : planes) {
      if (plane != nullptr) widen_in_place(plane, stored, wide, box.shape.pixels());
    }
    const i64 end = box.corner[1] + box.shape.height;
    std::vector<u8> marks;
    for (Box rows = box; rows.corner[1] < end; rows.corner[1] += rows.shape.height) {
      rows.shape.height = std::min(round_up(rows.corner[1] + 1, step), end) - rows.corner[1];
      marks.resize(rows.shape.pixels());
      valid.read(rows, std::array{reinterpret_cast<std::byte*>(marks.data())});
      const i64 first = (rows.corner[1] - box.corner[1]) * box.shape.width;
      for (std::byte* plane : planes) {
        if (plane != nullptr) (wide == DType::F32 ? blank<f32> : blank<f64>)(plane, first, marks);
      }
    }
  };
  return decoding;
}

}  // namespace

void apply_mask_band(Decoder& decoder, const Source& source, const std::vector<PageSeries>& pages, bool is_geotiff,
                     const ReadOptions& options) {
  ImageInfo& info = decoder.info;
  std::optional<Mask> mask = find_mask(source, pages, is_geotiff, info.shape);
  if (!mask) return;
  if (options.nodata == "none") return options.warn("with --nodata none its mask band is neither applied nor kept");
  PageKind& kind = mask->page.kind;
  kind.as_stored = true;
  if (kind.shape != info.shape || kind.samples != 1 || kind.bits > 8) {
    throw Error("its mask is not one band of the image's size, so it cannot be applied. Ignore it with --nodata none");
  }
  if (!mask->page.damage.empty()) throw Error("its mask's {}. Copy or export the file again", mask->page.damage);
  mask->page.blocks.require_plausible(kind.shape);
  const DType stored = info.dtype;
  info.dtype = holds(DType::F32, stored) ? DType::F32 : DType::F64;
  if (!is_float(stored)) info.reading.type = stored;
  decoder.start = std::bind_front(decode_masked, decoder.start, std::move(*mask), stored, info.dtype);
}

}  // namespace sumac::io
