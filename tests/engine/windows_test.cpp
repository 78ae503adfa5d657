#include "sumac/graph/windows.hpp"

#include <cmath>

#include "engine/harness.hpp"
#include "reference/reference.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Reals = std::vector<Real>;

Real largest_finite(const Reals& samples) {
  Real largest = 0;
  for (const Real sample : samples) largest = std::isfinite(sample) ? std::max(largest, std::abs(sample)) : largest;
  return largest;
}

/// Noise on a large offset, with holes and with a few huge samples that must not leak out of their windows.
Grid hostile_grid(std::mt19937_64& random, const Shape& shape, DType type) {
  Grid noise = random_grid(random, shape, type, 0.1);
  if (!is_float(type)) return noise;
  return Grid::make(shape, type, [&](const Triple& at) -> Real {
    if (at[0] % 23 < 6 && at[1] % 17 < 6) return NAN;
    return random() % 1500 == 0 ? 1e15 : noise[at] + (type == DType::F64 ? 1e8 : 100);
  });
}

/// Checks every window function against its documented bound, at every pixel; or at 400, where boxes are large.
void check_windows(Backend& backend, std::mt19937_64& random, const Shape& shape, DType type, const Triple& radius) {
  INFO(name_of(type) << " " << to_string(shape) << ", radius " << radius[0] << "," << radius[1] << "," << radius[2]);
  const Grid a = hostile_grid(random, shape, type);
  const Grid b = hostile_grid(random, shape, type);
  std::vector<std::string> texts{"boxsum(a", "boxmean(a", "boxmin(a",   "boxmax(a",
                                 "boxstd(a", "boxvar(a",  "boxcov(a, b"};
  for (std::string& text : texts) text += fmt::format(", {}, {}, {})", radius[0], radius[1], radius[2]);
  const Outcome outcome = calc_each(backend, texts, {{a}, {b}});
  const Real rounding = outcome[1].type == DType::F32 ? 0x1p-23 : 0x1p-52;

  const bool checks_all =
      shape.pixels() <= 400 || (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1) <= 49;
  for (i64 turn = 0; turn < (checks_all ? shape.pixels() : 400); ++turn) {
    const i64 i = checks_all || turn == 0 ? shape.pixels() - 1 - turn : static_cast<i64>(random() % shape.pixels());
    const std::vector<Triple> box = reference::box(shape, position_of(i, shape), radius);
    const Reals first = reference::samples_at(a, box);
    const Reals second = reference::samples_at(b, box);
    const Real size = largest_finite(first);
    const Real variance = reference::covariance(first, first);
    const Real spreads = std::sqrt(variance * reference::covariance(second, second));
    const std::array<std::pair<Real, Real>, 7> expected{{
        {reference::sum(first), is_float(type) ? 1e-13 * size * static_cast<Real>(box.size()) : 0},
        {reference::mean(first), (rounding + 1e-13) * size},
        {reference::least(first), 0},
        {reference::greatest(first), 0},
        {std::sqrt(variance), 1e-6 * std::sqrt(variance)},
        {variance, 1e-6 * variance},
        {reference::covariance(first, second), 1e-6 * spreads},
    }};
    for (std::size_t k = 0; k < texts.size(); ++k) {
      const auto [value, bound] = expected.at(k);
      const Real got = outcome[k].samples[i];
      if (got == value || std::abs(got - value) <= bound || (std::isnan(got) && std::isnan(value))) continue;
      FAIL(fmt::format("{} at index {} is {:.17g}, not {:.17g}", texts[k], i, got, value));
    }
  }
  CHECK(outcome[4].shape == shape);
}

}  // namespace

TEST_CASE("each window depends on its own samples alone, at any size") {
  ON_EACH_BACKEND(backend);
  const DType type = GENERATE(DType::F32, DType::U8);
  std::mt19937_64 random(1);
  for (const Shape& shape : {Shape{4, 4}, Shape{5, 67}, Shape{33, 5}, Shape{256, 40}, Shape{531, 77}}) {
    check_windows(backend, random, shape, type, {2, 2, 0});
  }
  for (const Shape& shape : {Shape{17, 16}, Shape{300, 131}}) check_windows(backend, random, shape, type, {15, 15, 0});
}

TEST_CASE("windows take any radius on each axis, even beyond the image") {
  ON_EACH_BACKEND(backend);
  struct Case {
    Shape shape;
    Triple radius;
  };
  const Case given = GENERATE(
      Case{{1, 1}, {3, 3, 3}}, Case{{70, 9}, {0, 1, 0}}, Case{{90, 40}, {7, 0, 0}}, Case{{19, 11}, {1000, 1000, 0}},
      Case{{260, 150}, {45, 37, 0}}, Case{{700, 290}, {100, 128, 0}}, Case{{290, 140}, {130, 20, 0}},
      Case{{70, 80, 3}, {25, 33, 1}}, Case{{2600, 3}, {700, 1, 0}}, Case{{3, 2600}, {1, 900, 0}});
  std::mt19937_64 random(2);
  check_windows(backend, random, given.shape, DType::F32, given.radius);
}

TEST_CASE("windows of floats that miss no sample keep their digits far from 0") {
  ON_EACH_BACKEND(backend);
  const i64 radius = GENERATE(3, 9);
  std::mt19937_64 random(8);
  const Grid noise = random_grid(random, {83, 37}, DType::F64);
  const Grid a = Grid::make(noise.shape, DType::F64, [&](const Triple& at) { return 1e8 + noise[at]; });
  const Grid expected = Grid::make(a.shape, DType::F64, [&](const Triple& at) {
    const Reals samples = reference::samples_at(a, reference::box(a.shape, at, {radius, radius, 0}));
    return reference::covariance(samples, samples);
  });
  CHECK_SAME(calc(backend, fmt::format("boxvar(a, {})", radius), {{a}})[0], expected,
             [&](i64 index) { return 1e-10 * expected.samples[index]; });
}

TEST_CASE("windows of integers alone are exact at every pixel, near the edges and away from them") {
  ON_EACH_BACKEND(backend);
  using Case = std::pair<Shape, Triple>;
  const auto [shape, radius] =
      GENERATE(Case{{150, 21}, {4, 3, 0}}, Case{{1, 140}, {0, 33, 0}}, Case{{9, 5}, {8, 9, 0}},
               Case{{100, 7, 6}, {1, 1, 2}}, Case{{4200, 3}, {2, 1, 0}}, Case{{600, 50}, {3, 2, 0}});
  CAPTURE(to_string(shape));
  std::mt19937_64 random(6);
  const Grid a = random_grid(random, shape, DType::U8);
  const std::string box = fmt::format("{}, {}, {})", radius[0], radius[1], radius[2]);
  const Outcome outcome = calc_each(backend, {"boxmean(a, " + box, "boxsum(a * a, " + box}, {{a}});
  const auto over_boxes = [&, reach = radius](const Grid& grid, DType type, Real (*statistic)(const Reals&)) {
    return Grid::make(grid.shape, type, [&](const Triple& at) {
      return statistic(reference::samples_at(grid, reference::box(grid.shape, at, reach)));
    });
  };
  CHECK_SAME(outcome[0], over_boxes(a, DType::F32, reference::mean));
  const Grid squares = Grid::make(shape, DType::U16, [&](const Triple& at) { return a[at] * a[at]; });
  CHECK_SAME(outcome[1], over_boxes(squares, DType::F64, reference::sum));
}

TEST_CASE("a window that gives bytes is exact in whole tiles and in cut ones") {
  ON_EACH_BACKEND(backend);
  const i64 radius = GENERATE(9, 26);
  std::mt19937_64 random(8);
  const Grid a = random_grid(random, {radius < 20 ? 512 : 230, 47}, DType::U8);
  const f64 half = 127.5 * static_cast<f64>((2 * radius + 1) * 7);
  const Outcome outcome = calc_each(backend, {fmt::format("boxsum(a, {}, 3) > {}", radius, half)}, {{a}});
  CHECK_SAME(outcome[0], Grid::make(a.shape, DType::Bool, [&](const Triple& at) {
               return reference::sum(reference::samples_at(a, reference::box(a.shape, at, {radius, 3, 0}))) > half;
             }));
}

TEST_CASE("a window sums a product of conditions, whichever of them holds everywhere") {
  ON_EACH_BACKEND(backend);
  const Outcome outcome = calc_each(backend, {"boxsum((a > 0) * (b > 0), 1)", "boxsum((b > 0) * (a > 0), 2)"},
                                    {{Grid::parse(DType::U8, "1 1 1 1 1")}, {Grid::parse(DType::U8, "1 0 0 0 1")}});
  CHECK_SAME(outcome[0], Grid::parse(DType::F64, "1 1 0 1 1"));
  CHECK_SAME(outcome[1], Grid::parse(DType::F64, "1 1 2 1 1"));
}

TEST_CASE("windows reach through slices") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(3);
  check_windows(backend, random, {21, 13, 9}, DType::F32, {1, 1, 1});
  check_windows(backend, random, {21, 13, 4}, DType::F32, {2, 2, 0});
  check_windows(backend, random, {5, 3, 150}, DType::U8, {0, 1, 40});
}

TEST_CASE("windows of wide types do not cancel or wrap") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(4);
  for (const DType type : {DType::F64, DType::I16, DType::U32})
    check_windows(backend, random, {70, 41}, type, {3, 3, 0});
  check_windows(backend, random, {300, 280}, DType::U16, {140, 140, 0});
}

TEST_CASE("a constant window has a variance of exactly 0") {
  ON_EACH_BACKEND(backend);
  const Grid image = Grid::make({90, 50}, DType::F32, [](const Triple&) { return 1234.567; });
  CHECK_SAME(calc(backend, "boxvar(a, 7)", {{image}})[0],
             Grid::make(image.shape, DType::F32, [](const Triple&) { return 0; }));
}

TEST_CASE("the deviation of scaled integers is within their own rounding, and 0 where they are equal") {
  ON_EACH_BACKEND(backend);
  const i64 radius = GENERATE(1, 15);
  std::mt19937_64 random(7);
  // Flat, then nearly flat, then noise.
  const Grid a = Grid::make({150, 40}, DType::U16, [&](const Triple& at) {
    return at[0] < 40 ? 60001 : at[0] < 110 ? 60001 + (random() % 300 == 0 ? 1 : 0) : random() % 65536;
  });
  const Outcome outcome = calc_each(backend, {"a / 7", fmt::format("boxstd(a / 7, {})", radius)}, {{a}});
  const Grid expected = Grid::make(a.shape, DType::F32, [&](const Triple& at) {
    const Reals samples = reference::samples_at(outcome[0], reference::box(a.shape, at, {radius, radius, 0}));
    return std::sqrt(reference::covariance(samples, samples));
  });
  REQUIRE_SAME(outcome[1], expected, [&](i64 i) -> Real {
    return expected.samples[i] == 0 ? 0 : 1e-6 * expected.samples[i] + 0x1p-23 * 60001 / 7;
  });
}

TEST_CASE("windows nest") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(5);
  const Grid image = random_grid(random, {75, 33}, DType::U8);
  const auto over_boxes = [](const Grid& grid, DType type, Real (*statistic)(const Reals&)) {
    return Grid::make(grid.shape, type, [&](const Triple& at) {
      return statistic(reference::samples_at(grid, reference::box(grid.shape, at, {2, 2, 0})));
    });
  };
  const Grid closed = over_boxes(over_boxes(image, DType::U8, reference::greatest), DType::U8, reference::least);
  const Grid expected =
      over_boxes(Grid::make(image.shape, DType::F32, [&](const Triple& at) { return closed[at] - image[at]; }),
                 DType::F64, reference::sum);
  CHECK_SAME(calc(backend, "boxsum(boxmin(boxmax(a, 2), 2) - a, 2)", {{image}})[0], expected);
}

TEST_CASE("a window takes a fold over a volume's neighbours") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(7);
  const Grid image = random_grid(random, {12, 7, 5}, DType::F32);
  const Grid peaks = Grid::make(image.shape, DType::Bool, [&](const Triple& at) {
    return image[at] > reference::greatest(reference::neighbours(image, at, 26, {}));
  });
  const Outcome outcome = calc(backend, "boxsum(a > max(around(a)), 2)", {{image}});
  CHECK_SAME(outcome[0], Grid::make(image.shape, DType::F64, [&](const Triple& at) {
               return reference::sum(reference::samples_at(peaks, reference::box(image.shape, at, {2, 2, 2})));
             }));
  CHECK(outcome.steps == 2);
}

TEST_CASE("window moments count only the pixels whose channels are all finite") {
  ON_EACH_BACKEND(backend);
  const auto [type, channels] = GENERATE(table<DType, std::size_t>({{DType::F32, 3}, {DType::F32, 4}, {DType::U8, 2}}));
  std::mt19937_64 random(6);
  const Shape shape{45, 23};
  Planes image;
  while (image.size() < channels) image.push_back(random_grid(random, shape, type, 0.2));
  const Outcome outcome =
      run(backend, {image}, [](Graph&, const Scope& scope) { return window_moments(scope.inputs.at("a"), 1); });
  const Grid present = reference::moment_terms(image)[0];
  const auto samples = [&](std::size_t channel, const Triple& centre) {
    std::vector<Triple> box = reference::box(shape, centre, {1, 1, 0});
    std::erase_if(box, [&](const Triple& at) { return present[at] == 0; });
    return reference::samples_at(image[channel], box);
  };
  std::size_t next = 0;
  const auto check = [&](const std::function<Real(const Triple&)>& statistic) {
    INFO(outcome.names.at(next));
    CHECK_SAME(outcome[next++], Grid::make(shape, DType::F64, statistic), [](i64) { return 1e-11; });
  };
  check([&](const Triple& at) { return samples(0, at).size(); });
  for (std::size_t i = 0; i < channels; ++i) check([&](const Triple& at) { return reference::mean(samples(i, at)); });
  for (std::size_t i = 0; i < channels; ++i) {
    for (std::size_t j = i; j < channels; ++j)
      check([&](const Triple& at) { return reference::covariance(samples(i, at), samples(j, at)); });
  }
  CHECK(next == outcome.planes.size());
}

}  // namespace sumac::test
