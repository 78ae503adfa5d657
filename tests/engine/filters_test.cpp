// Gaussians and ranks in windows, at every pixel.
#include "reference/filters.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "engine/banding.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

/// Floats get a hole and a few huge samples, all in one corner, so that some tiles miss nothing.
Grid image_with_holes(const Shape& shape, DType type) {
  std::mt19937_64 random(shape.pixels());
  Grid image = random_grid(random, shape, type);
  if (!is_float(type)) return image;
  return Grid::make(shape, type, [&](const Triple& at) -> Real {
    if (at[0] > shape.width / 3 || at[1] > shape.height / 2) return image[at];
    if (at[0] < 12 && at[1] < 12) return NAN;
    const std::array<Real, 4> odd{NAN, HUGE_VALL, -HUGE_VALL, type == DType::F16 ? 6e4 : 1e30};
    return random() % 20 == 0 ? odd.at(random() % odd.size()) : image[at];
  });
}

/// Gives the whole image's result, once thin bands have given the same bytes.
Grid whole_and_in_bands(Backend& backend, const std::string& text, const Grid& image) {
  const Grid whole = calc(backend, text, {{image}})[0];
  const std::string bytes =
      stream(backend, {{image}}, results_of(text), {{.band = image.shape.layers() / 3 + 1}}).values.at(0);
  REQUIRE_SAME(Grid::from_buffer(image.shape, whole.type, Buffer::borrow(bytes.data(), bytes.size())), whole);
  return whole;
}

void check_gauss(Backend& backend, const Shape& shape, DType type, const std::array<f64, 3>& sigma) {
  const std::string text = fmt::format("gauss(a, {})", fmt::join(sigma, ", "));
  INFO(text << " of " << name_of(type) << " " << to_string(shape));
  const Grid image = image_with_holes(shape, type);
  const reference::Smoothed expected =
      reference::gauss(image, sigma, holds(DType::F32, type) ? DType::F32 : DType::F64);
  const Real bound = expected.means.type == DType::F32 ? 1e-5 : 1e-13;
  CHECK_SAME(whole_and_in_bands(backend, text, image), expected.means,
             [&](i64 index) { return bound * expected.largest_magnitudes[index]; });
}

void check_rank(Backend& backend, const Shape& shape, DType type, f64 percent, const Triple& radius) {
  const std::string text = fmt::format("boxpercentile(a, {}, {})", percent, fmt::join(radius, ", "));
  INFO(text << " of " << name_of(type) << " " << to_string(shape));
  const Grid image = image_with_holes(shape, type);
  CHECK_SAME(whole_and_in_bands(backend, text, image), reference::box_percentile(image, percent, radius));
}

TEST_CASE("a Gaussian is the weighted mean of the finite samples, at any size") {
  ON_EACH_BACKEND(backend);
  check_gauss(backend, {760, 70}, DType::F32, {1, 2, 0});
  if (is_slow(backend)) return;
  for (const Shape& shape :
       {Shape{1, 1}, Shape{1, 90}, Shape{77, 1}, Shape{5, 4}, Shape{1301, 150}, Shape{66000, 2}, Shape{2, 66000}})
    check_gauss(backend, shape, DType::F32, {1.1, 0.6, 0});
}

TEST_CASE("a Gaussian takes any sigma on each axis") {
  ON_EACH_BACKEND(backend);
  check_gauss(backend, {250, 9}, DType::F32, {30, 0, 0});
  check_gauss(backend, {13, 7, 12}, DType::F32, {0.7, 0.5, 1});
  if (is_slow(backend)) return;
  check_gauss(backend, {1400, 140}, DType::F32, {10, 7, 0});
  check_gauss(backend, {300, 290}, DType::F32, {100, 1000, 0});
  check_gauss(backend, {40, 300}, DType::F32, {0, 25, 0});
  check_gauss(backend, {30, 20}, DType::F32, {0.125, 0.1, 5});
  check_gauss(backend, {520, 6, 50}, DType::U8, {0, 0, 2});
}

TEST_CASE("a Gaussian takes every type") {
  ON_EACH_BACKEND(backend);
  for (const DType type : kAllDTypes) {
    if (!is_slow(backend) || type == DType::F64) check_gauss(backend, {530, 45}, type, {0.8, 0.8, 0});
  }
}

TEST_CASE("a pixel of a Gaussian has the same bits whatever lies outside its window") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(1);
  Grid image = random_grid(random, {760, 70}, DType::F32);
  const Grid before = calc(backend, "gauss(a, 1, 2, 0)", {{image}})[0];
  image.samples[35 * 760 + 300] = NAN;
  CHECK_SAME(calc(backend, "gauss(a, 1, 2, 0)", {{image}})[0], before, [](i64 index) {
    return std::abs(index % 760 - 300) <= 4 && std::abs(index / 760 - 35) <= 8 ? INFINITY : 0;
  });
}

TEST_CASE("ranks in small windows are those of a sort") {
  ON_EACH_BACKEND(backend);
  check_rank(backend, {760, 50}, DType::F32, 50, {1, 1, 0});
  check_rank(backend, {9, 7, 6}, DType::U8, 30, {1, 0, 1});
  if (is_slow(backend)) return;
  for (const Shape& shape : {Shape{1, 1}, Shape{2, 2}, Shape{1, 75}, Shape{66000, 1}, Shape{2, 66000}, Shape{531, 70}})
    check_rank(backend, shape, DType::F32, 50, {2, 2, 0});
  check_rank(backend, {520, 36}, DType::U16, 100, {3, 3, 0});
  check_rank(backend, {90, 40}, DType::U8, 0, {0, 9, 0});
  check_rank(backend, {90, 40}, DType::I16, 77.7, {12, 0, 0});
  check_rank(backend, {520, 19, 4}, DType::F32, 50, {1, 1, 1});
  check_rank(backend, {33, 9, 3}, DType::F32, 50, {0, 0, 0});
}

TEST_CASE("ranks in large windows are those of a sort") {
  ON_EACH_BACKEND(backend);
  check_rank(backend, {45, 14}, DType::F32, 50, {4, 3, 0});
  check_rank(backend, {37, 4, 7}, DType::U8, 20, {17, 3, 5});
  if (is_slow(backend)) return;
  check_rank(backend, {101, 52}, DType::U16, 50, {15, 15, 0});
  check_rank(backend, {600, 26}, DType::F32, 99, {6, 5, 0});
  check_rank(backend, {70, 20}, DType::F64, 10, {32, 2, 0});
  check_rank(backend, {25, 26, 11}, DType::I8, 50, {2, 3, 2});
  check_rank(backend, {19, 11}, DType::F16, 50, {1000, 1000, 1000});
  // Over 65,535 samples.
  check_rank(backend, {260, 256}, DType::U8, 40, {257, 253, 0});
}

TEST_CASE("ranks keep every type, and its extremes") {
  ON_EACH_BACKEND(backend);
  for (const DType type : kAllDTypes) {
    if (is_slow(backend) && type != DType::I64) continue;
    check_rank(backend, {70, 21}, type, 50, {1, 1, 0});
    const Grid ends = Grid::make({40, 9}, type, [](const Triple& at) { return at[0] * at[1] % 3 == 0 ? 1e30 : -1e30; });
    CHECK_SAME(calc(backend, "boxmedian(a, 1)", {{ends}})[0], reference::box_percentile(ends, 50, {1, 1, 0}));
  }
}

TEST_CASE("filters take the work around them into their own step") {
  ON_EACH_BACKEND(backend);
  const Grid image = Grid::parse(DType::U8, "255 7 255 0 3 255");
  const Outcome ranked = calc(backend, "boxmedian(a > 3 ? a : nan, 1) + 1", {{image}});
  CHECK_SAME(ranked[0], Grid::parse(DType::F32, "256 256 256 256 256 256"));
  CHECK(ranked.steps == 1);
  const Outcome smoothed = calc(backend, "gauss(a * a, 0.3) > 100", {{image}});
  CHECK_SAME(smoothed[0], Grid::parse(DType::Bool, "1 1 1 1 1 1"));
  CHECK(smoothed.steps == 1);
}

}  // namespace
}  // namespace sumac::test
