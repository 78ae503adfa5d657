// Inputs on one grid: every flip and swap of axes against a plain loop, whole and in bands.
#include "sumac/io/extent.hpp"

#include <algorithm>
#include <cmath>

#include "io/bands.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Voxel = std::array<i64, 3>;

Image placed(const Shape& shape, std::size_t channels, const Voxel& origin, const Triple& axes, const Voxel& signs) {
  Image image = random_image(shape, channels, DType::U16);
  Geometry& geometry = image.info.geometry;
  const int count = shape.is_volume() ? 3 : 2;
  geometry.origin.assign(origin.begin(), origin.begin() + count);
  for (int axis = 0; axis < count; ++axis)
    geometry.directions.emplace_back(count).at(axes.at(axis)) = static_cast<f64>(signs.at(axis));
  geometry.spacing = lengths_of(geometry.directions);
  return image;
}

/// Puts each sample where its position says.
Image on_grid(const Image& image, const io::Box& box, DType type) {
  const Shape& shape = image.info.shape;
  const Geometry& geometry = image.info.geometry;
  std::vector<Numbers> channels(image.planes.size(), Numbers(box.shape.pixels(), NAN));
  for (std::size_t c = 0; c < channels.size(); ++c) {
    const Numbers samples = samples_of(image, c);
    for (i64 i = 0; i < shape.pixels(); ++i) {
      const Voxel own{i % shape.width, i / shape.width % shape.height, i / shape.width / shape.height};
      Voxel at{};
      bool inside = true;
      for (std::size_t along = 0; along < geometry.origin.size(); ++along) {
        at.at(along) = std::llround(geometry.origin[along]) - box.corner.at(along);
        for (std::size_t axis = 0; axis < geometry.origin.size(); ++axis)
          at.at(along) += own.at(axis) * std::llround(geometry.directions[axis][along]);
        inside &= at.at(along) >= 0 && at.at(along) < box.shape[static_cast<int>(along)];
      }
      if (inside) channels[c][(at[2] * box.shape.height + at[1]) * box.shape.width + at[0]] = samples[i];
    }
  }
  return image_of(box.shape, type, channels);
}

TEST_CASE("an input is laid on the first one's grid, whatever the order and direction of its axes") {
  const bool is_volume = GENERATE(false, true);
  // Seekable, a stream with a checksum, and strips.
  const auto [format, compression] = GENERATE(table<const char*, io::Compression>(
      {{"nrrd", io::Compression::None}, {"nrrd", io::Compression::Small}, {"tif", io::Compression::Fast}}));
  const ScratchFolder folder;
  std::mt19937 random(5);
  const Opener first =
      opener_of(folder / "a.nrrd", encoded(placed({7, 9, is_volume ? 6 : 1}, 1, {}, {0, 1, 2}, {1, 1, 1}), "nrrd"));
  Triple axes{0, 1, 2};
  do {
    for (u32 flips = 0; flips < (is_volume ? 8 : 4); ++flips) {
      const auto sign = [&](u32 axis) { return (flips >> axis & 1U) != 0 ? -1 : 1; };
      const auto start = [&] { return static_cast<i64>(random() % 6); };
      const Image image =
          placed({8, 5, is_volume ? 11 : 1}, 2, {start(), start(), start()}, axes, {sign(0), sign(1), sign(2)});
      const Opener second = opener_of(folder / "b", encoded(image, format, compression));
      for (const io::Extent extent : {io::Extent::First, io::Extent::Common, io::Extent::All}) {
        CAPTURE(is_volume, format, axes, flips, extent, image.info.geometry.origin);
        std::array readers = {first({}), second({.max_memory = u64{1} << (random() % 8 + 8)})};
        io::lay_on_one_grid(readers, extent, {});
        const ImageInfo& info = readers[1].info;
        REQUIRE(info.geometry == readers[0].info.geometry);
        io::Box box{.shape = info.shape};
        std::ranges::transform(info.geometry.origin, box.corner.begin(), [](f64 at) { return std::llround(at); });
        const Image expected = on_grid(image, box, info.dtype);
        const Numbers samples = samples_of(on_grid(image, box, DType::F64));
        const i64 present = std::ranges::count_if(samples, [](f64 sample) { return !std::isnan(sample); });
        REQUIRE((info.dtype == DType::U16) == (present == info.shape.pixels()));
        if (extent == io::Extent::All) REQUIRE(present == image.info.shape.pixels());
        if (extent == io::Extent::Common) REQUIRE(present == info.shape.pixels());
        for (const bool gaps : {false, true}) require_pass(readers[1], expected, random, gaps);
      }
    }
  } while (std::next_permutation(axes.begin(), axes.begin() + (is_volume ? 3 : 2)));
}

TEST_CASE("damage beyond the part that is laid on the grid is still found") {
  const std::string first = encoded(placed({4, 4}, 1, {}, {0, 1, 2}, {1, 1, 1}), "nrrd");
  std::string second = encoded(placed({4, 400}, 1, {}, {0, 1, 2}, {1, 1, 1}), "nrrd", io::Compression::Small);
  second[second.size() - 20] ^= 1;
  std::array readers = {io::open_image(source_of(first)), io::open_image(source_of(second))};
  io::lay_on_one_grid(readers, io::Extent::First, {});
  CHECK_THROWS_AS(readers[1].read(), Error);
}

}  // namespace
}  // namespace sumac::test
