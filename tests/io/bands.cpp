#include "io/bands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <numeric>

#include "support/catch.hpp"

namespace sumac::test {
namespace {

i64 below(i64 limit, std::mt19937& random) { return static_cast<i64>(random() % limit); }

io::Box random_box(const Shape& whole, std::mt19937& random) {
  Triple corner{};
  Triple size{};
  for (int axis = 0; axis < 3; ++axis) {
    const bool takes_all = below(3, random) == 0;
    corner[axis] = takes_all ? 0 : below(whole[axis], random);
    const i64 room = whole[axis] - corner[axis];
    size[axis] = takes_all ? room : below(6, random) == 0 ? 1 : 1 + below(room, random);
  }
  return {corner, {size[0], size[1], size[2]}, true};
}

/// The first layer from `layer` on at which a band may start or end.
i64 next_seam(const io::Reader& reader, i64 layer) {
  if (layer == 0) return 0;
  return std::min(round_up(layer + reader.phase, reader.grain) - reader.phase, reader.info.shape.layers());
}

}  // namespace

Opener opener_of(const std::filesystem::path& path, std::string_view bytes) {
  write_file(path, bytes);
  return [path](const io::ReadOptions& options) { return io::open_image(path, options); };
}

Image part_of(const Image& whole, const io::Box& box, const std::vector<std::size_t>& channels) {
  Image part = Image::allocate({"part", box.shape, whole.info.dtype, numbered_channel_names(channels.size()), {}, {}});
  const std::size_t size = size_of(whole.info.dtype);
  const Shape& shape = whole.info.shape;
  for (std::size_t c = 0; c < channels.size(); ++c) {
    for (i64 row = 0; row < box.shape.height * box.shape.depth; ++row) {
      const i64 y = box.corner[1] + row % box.shape.height;
      const i64 z = box.corner[2] + row / box.shape.height;
      std::memcpy(part.planes[c].data() + row * box.shape.width * size,
                  whole.planes[channels[c]].data() + ((z * shape.height + y) * shape.width + box.corner[0]) * size,
                  box.shape.width * size);
    }
  }
  return part;
}

void require_band(const io::Reader& reader, Band band, const Image& expected, i64 unwanted) {
  const DType type = reader.info.dtype;
  const std::size_t size = size_of(type);
  const Band pixels = reader.info.shape.pixels_in(band);
  std::vector<Buffer> planes(expected.planes.size());
  for (i64 c = 0; c < std::ssize(planes); ++c) {
    if (c == unwanted) continue;
    const auto block = std::make_shared<std::vector<std::byte>>((pixels.count + 1) * size, std::byte{0xa5});
    planes[c] = Buffer({block, block->data() + size}, pixels.count * size);
  }
  reader.read_into(band, planes);
  const std::vector<Buffer> mapped = reader.map ? reader.map(band) : planes;
  const ImageInfo run{"run", {pixels.count}, type, {"c0"}, {}, {}};
  for (std::size_t c = 0; c < planes.size(); ++c) {
    const Buffer wanted = expected.planes[c].slice(pixels.first * size, pixels.count * size);
    const auto matches = [&](const Buffer& plane) {
      if (plane.size() == 0) return std::cmp_equal(c, unwanted);
      return std::memcmp(plane.data(), wanted.data(), wanted.size()) == 0 ||
             same_samples({run, {plane}}, {run, {wanted}});
    };
    CAPTURE(band.first, band.count, c);
    REQUIRE((matches(planes[c]) && matches(mapped[c])));
  }
}

void require_pass(const io::Reader& reader, const Image& expected, std::mt19937& random, bool gaps) {
  REQUIRE(reader.info.shape == expected.info.shape);
  REQUIRE(reader.info.dtype == expected.info.dtype);
  const i64 layers = reader.info.shape.layers();
  for (i64 first = 0; first < layers;) {
    const i64 end = next_seam(reader, first + 1 + below(layers / 3 + 1, random));
    const i64 unwanted = gaps ? below(3 * std::ssize(expected.planes), random) : -1;
    if (!gaps || below(3, random) > 0) require_band(reader, Band::between(first, end), expected, unwanted);
    first = end;
  }
}

void require_bands(const Opener& open, const Image& whole, io::ReadOptions options, int rounds) {
  std::mt19937 random(whole.info.shape.pixels());
  const u64 plenty = options.max_memory;
  for (int round = 0; round < rounds; ++round) {
    const bool takes_all = round < 2;
    std::vector<std::size_t> channels(takes_all ? whole.planes.size() : 1 + below(4, random));
    std::iota(channels.begin(), channels.end(), 0);
    if (!takes_all) std::ranges::generate(channels, [&] { return below(std::ssize(whole.planes), random); });
    const io::Box box = takes_all ? io::Box{{}, whole.info.shape, true} : random_box(whole.info.shape, random);
    options.channels = fmt::format("{}", fmt::join(channels, ","));
    options.crop = box;
    options.max_memory = round % 2 == 0 ? plenty : 1 << 10;
    INFO(fmt::format("round {}: channels {} of {} at {}", round, options.channels, to_string(box.shape),
                     fmt::join(box.corner, ",")));
    const io::Reader reader = open(options);
    const Image expected = part_of(whole, box, channels);
    require_pass(reader, expected, random, true);
    require_pass(reader, expected, random, false);
  }
}

}  // namespace sumac::test
