// `view` and `info` over bands.
#include <cmath>

#include "ops/digests.hpp"

namespace sumac::test {
namespace {

Image picture_of(const Image& image, const Typed& options) {
  return std::get<Image>(fed_whole(*start_digest("view", options, image.info), image));
}

/// The mean of the finite samples under a shrunk pixel, by cutting each sample into pieces that lie under just one.
f64 area_mean(const Image& image, const Shape& size, Triple at) {
  const Shape& shape = image.info.shape;
  f64 sum = 0;
  f64 count = 0;
  for (i64 y = at[1] * shape.height; y < (at[1] + 1) * shape.height; ++y) {
    for (i64 x = at[0] * shape.width; x < (at[0] + 1) * shape.width; ++x) {
      const f64 sample = image.planes[0].as<f64>()[y / size.height * shape.width + x / size.width];
      if (!std::isfinite(sample)) continue;
      sum += sample;
      ++count;
    }
  }
  return sum / count;
}

TEST_CASE("a picture does not depend on the bands") {
  const unsigned seed = GENERATE(range(0U, 24U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto below = [&](i64 end) { return static_cast<i64>(random() % end); };
  const Shape shape =
      seed % 2 == 0 ? Shape{1 + below(300), 1 + below(300)} : Shape{1 + below(90), 1 + below(90), 2 + below(12)};
  const std::size_t channels = 1 + seed % 3;
  const Image image = image_of(shape, channels, DType::F64, [&](Triple, i64) {
    return below(4) == 0 ? NAN : std::exp(static_cast<f64>(below(1000)) / 200);
  });
  Typed options;
  if (seed % 8 < 6) options.emplace_back("--fit", std::to_string(channels == 1 ? 1 + below(80) : 200 + below(200)));
  if (seed % 5 == 0) options.emplace_back("--range", "0,99");

  const auto digest = start_digest("view", options, image.info);
  const std::string bytes = bytes_of(fed_in_bands(*digest, image, random));
  CHECK((bytes == bytes_of(picture_of(image, options))));
  CHECK(digest->bytes() >= bytes.size());
}

TEST_CASE("a survey that skips pixels does not depend on the bands") {
  std::mt19937 random(5);
  const Image image = image_of({300, 700}, 1, DType::F64, [&](Triple, i64) { return std::sqrt(random()); });
  const Typed options = {{"--fit", "200"}, {"--legend", ""}};
  CHECK((bytes_of(fed_in_bands(*start_digest("view", options, image.info), image, random)) ==
         bytes_of(picture_of(image, options))));
}

TEST_CASE("a shrunk pixel is the mean of the finite samples under it") {
  const i64 fit = GENERATE(1, 5, 12, 29, 35);
  std::mt19937 random(fit);
  const Image image = image_of({36, 23}, 1, DType::F64, [&](Triple at, i64) {
    if (at[0] < 10) return static_cast<f64>(NAN);
    return random() % 5 == 0 ? INFINITY : static_cast<f64>(random()) / std::mt19937::max();
  });
  const Image picture = picture_of(image, {{"--fit", std::to_string(fit)}, {"--range", "0,1"}});
  const Shape size = picture.info.shape;
  REQUIRE(size == Shape{fit, std::lround(static_cast<f64>(fit) * 23 / 36)});
  const Image means = image_of(size, 1, DType::F64, [&](Triple at, i64) { return area_mean(image, size, at); });
  CHECK((bytes_of(picture) == bytes_of(picture_of(means, {{"--range", "0,1"}}))));
}

TEST_CASE("view wants one slice of a large volume, and its memory follows the picture") {
  const ImageInfo volume{"", {2000, 1000, 300}, DType::U16, {"Y"}, {}, {}};
  CHECK(start_digest("view", {}, volume)->wanted() == std::vector<Band>{{150, 1}});
  CHECK(start_digest("view", {{"--slice", "7"}}, volume)->wanted() == std::vector<Band>{{7, 1}});

  const ImageInfo small{"", {20, 10, 30}, DType::U16, {"Y"}, {}, {}};
  CHECK(layers_wanted(*start_digest("view", {}, small)) == 30);
  CHECK(layers_wanted(*start_digest("view", {{"--range", "0,9"}}, small)) == 1);

  const ImageInfo huge{"", {400'000, 200'000}, DType::F32, {"Y"}, {}, {}};
  constexpr u64 kLimit = 16 << 20;
  CHECK(start_digest("view", {{"--fit", "1000"}}, huge, nullptr, kLimit)->bytes() <= kLimit);
  CHECK_THROWS_WITH(start_digest("view", {}, huge, nullptr, kLimit), mentions("item: ") && mentions("--fit N"));
  CHECK_THROWS_WITH(start_digest("view", {{"--fit", "9000"}}, huge, nullptr, kLimit), mentions("lower --fit"));
}

TEST_CASE("info --header wants no pixel") {
  const auto digest = start_digest("info", {{"--header", ""}}, {"", {400'000, 200'000}, DType::F32, {"Y"}, {}, {}});
  CHECK(digest->wanted().empty());
  CHECK(std::get<std::string>(digest->finish()) == "item: 400000x200000, f32, channels Y\n");
}

}  // namespace
}  // namespace sumac::test
