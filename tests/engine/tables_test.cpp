#include "sumac/graph/tables.hpp"

#include <cmath>

#include "engine/harness.hpp"
#include "reference/reference.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Builder = Channels (*)(const Channels&, const TableOptions&);

Outcome table(Backend& backend, Builder builder, const Planes& image, const TableOptions& options = {}) {
  return run(backend, {image}, [&](Graph&, const Scope& scope) { return builder(scope.inputs.at("a"), options); });
}

/// Integer tables are exact. A float entry is within 1e-13 of the sum of the magnitudes that it adds up.
void require_table_of(const Grid& terms, const Grid& actual, DType type, bool pad) {
  const Grid scale = reference::summed_area_table(reference::magnitudes(terms), type, pad);
  REQUIRE_SAME(actual, reference::summed_area_table(terms, type, pad),
               [&](i64 i) { return type == DType::F64 ? 1e-13 * scale.samples[i] : 0; });
}

std::vector<Shape> shapes_and_volumes() {
  std::vector<Shape> all = awkward_shapes();
  for (const Shape& shape : awkward_volumes()) all.push_back(shape);
  return all;
}

}  // namespace

TEST_CASE("u8 tables of every width and height equal the plain loop") {
  ON_EACH_BACKEND(backend);
  std::vector<i64> lengths{255, 256, 257, 1023, 1024, 1025};
  for (i64 length = 1; length <= 130; ++length) lengths.push_back(length);
  for (const i64 length : lengths) {
    for (const Shape& shape : {Shape{length, 19}, Shape{19, length}}) {
      const Grid image = Grid::make(shape, DType::U8, [](const Triple& at) { return (at[0] + 3 * at[1]) % 251; });
      require_table_of(image, table(backend, sat, {image})[0], DType::I64, false);
    }
  }
}

TEST_CASE("every sample type gives its table") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(1);
  for (const DType type : kAllDTypes) {
    INFO(name_of(type));
    const Grid image = random_grid(random, {132, 70}, type, 0.05);
    const bool exact = !is_float(type) && size_of(type) <= 4;
    require_table_of(image, table(backend, sat, {image})[0], exact ? DType::I64 : DType::F64, false);
  }
}

TEST_CASE("tables of images and volumes, padded or not, skip and count missing samples") {
  ON_EACH_BACKEND(backend);
  const bool pad = GENERATE(false, true);
  std::mt19937_64 random(2);
  for (const Shape& shape : shapes_and_volumes()) {
    const Planes image{random_grid(random, shape, DType::F32, 0.1), random_grid(random, shape, DType::F32, 0.1)};
    const Outcome outcome = table(backend, sat, image, {pad, {}, {}});
    i64 missing = 0;
    for (std::size_t channel = 0; channel < image.size(); ++channel) {
      require_table_of(image[channel], outcome[channel], DType::F64, pad);
      missing += std::ranges::count_if(image[channel].samples, [](Real sample) { return !std::isfinite(sample); });
    }
    REQUIRE(outcome.warnings.size() == (missing > 0 ? 1 : 0));
    if (missing > 0) CHECK_THAT(outcome.warnings[0], mentions(fmt::format("a.png: skipped {} ", missing)));
    // On a GPU, float tables that shared a step would round otherwise.
    const std::size_t groups = backend.sharing_rule() == nullptr ? 1 : 2;
    CHECK(outcome.steps == groups * (shape.is_volume() ? 2 : 1));
  }
}

TEST_CASE("a volume of large slices gives its table, in one step where the back end can") {
  ON_EACH_BACKEND(backend);
  const auto [shape, type, pad] = GENERATE(Catch::Generators::table<Shape, DType, bool>(
      {{{260, 253, 11}, DType::F32, false}, {{300, 220, 2}, DType::U8, true}}));
  std::mt19937_64 random(9);
  const Grid volume = random_grid(random, shape, type, 0.01);
  const Outcome outcome = table(backend, sat, {volume}, {pad, {}, {}});
  require_table_of(volume, outcome[0], is_float(type) ? DType::F64 : DType::I64, pad);
  CHECK(outcome.steps == (backend.least_joined_slice() ? 1U : 2U));
  const auto missing = std::ranges::count_if(volume.samples, [](Real sample) { return !std::isfinite(sample); });
  if (missing > 0) CHECK_THAT(outcome.warnings.at(0), mentions(fmt::format("skipped {} ", missing)));

  const Outcome narrow = table(backend, sat, {volume}, {pad, is_float(type) ? DType::F32 : DType::U32, {}});
  CHECK_SAME(narrow[0], Grid::make(outcome[0].shape, narrow[0].type, [&](const Triple& at) -> Real {
               return narrow[0].type == DType::F32 ? static_cast<f32>(outcome[0][at]) : outcome[0][at];
             }));
}

TEST_CASE("tables span many tiles on either axis") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(3);
  for (const Shape& shape : {Shape{1100, 530}, Shape{3, 70001}, Shape{70001, 3}}) {
    const Grid image = random_grid(random, shape, DType::U8);
    require_table_of(image, table(backend, sat, {image})[0], DType::I64, false);
    require_table_of(image, table(backend, sat, {image}, {false, DType::U32, {}})[0], DType::U32, false);
  }
}

TEST_CASE("float tables of many tiles are right, and the same every time") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(6);
  const auto check = [&](Builder builder, const Planes& image, const Grid& last_terms) {
    const Grid first = table(backend, builder, image).planes.back();
    require_table_of(last_terms, first, DType::F64, false);
    CHECK_SAME(table(backend, builder, image).planes.back(), first);
  };
  const Grid image = random_grid(random, {2180, 290}, DType::F32, 0.01);
  check(sat, {image}, image);
  Planes points;
  while (points.size() < 3) points.push_back(random_grid(random, {340, 560}, DType::F32, 0.01));
  check(moments, points, reference::moment_terms(points).back());
}

TEST_CASE("a float table has the same bytes whatever is fused into its load") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(8);
  // So many tiles that the GPU is free to make them taller.
  const Shape shape{8, 70000};
  const Grid a = random_grid(random, shape, DType::F32);
  const Grid b = random_grid(random, shape, DType::F64);
  const Grid products = calc(backend, "a * b", {{a}, {b}})[0];
  CHECK_SAME(calc(backend, "sat(a * b + 0 * (c + d + e))", {{a}, {b}, {b}, {b}, {b}})[0],
             table(backend, sat, {products})[0]);
}

TEST_CASE("a table takes more channels than a tile has room to keep") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(7);
  Planes image;
  while (image.size() < 12) image.push_back(random_grid(random, {140, 70}, DType::F64, 0.01));
  const Outcome outcome = table(backend, sat, image);
  for (std::size_t i = 0; i < image.size(); ++i) require_table_of(image[i], outcome[i], DType::F64, false);
}

TEST_CASE("a volume's table is summed through its slices in place", "[host]") {
  Graph graph;
  const Channels table = sat(graph.input({"a", {40, 30, 20}, DType::F32, {"Y", "A"}, {}, {}}));
  CHECK(make_plan(graph, table.values).stages.back().in_place_of.size() == 2);
}

TEST_CASE("moment tables hold the count, each channel and each product") {
  ON_EACH_BACKEND(backend);
  struct Case {
    DType type;
    int channels;
    DType result;
    bool pad;
  };
  const Case given = GENERATE(Case{DType::F32, 3, DType::F64, false}, Case{DType::U16, 1, DType::I64, true},
                              Case{DType::I16, 5, DType::I64, false}, Case{DType::I32, 2, DType::F64, true},
                              Case{DType::F64, 2, DType::F64, false}, Case{DType::F16, 1, DType::F64, false});
  INFO(name_of(given.type));
  std::mt19937_64 random(4);
  for (const Shape& shape : {Shape{1, 1}, Shape{33, 5}, Shape{196, 140}, Shape{9, 7, 5}}) {
    Planes image;
    while (std::ssize(image) < given.channels) image.push_back(random_grid(random, shape, given.type, 0.05));
    const Outcome outcome = table(backend, moments, image, {given.pad, {}, {}});
    const Planes terms = reference::moment_terms(image);
    REQUIRE(outcome.planes.size() == terms.size());
    const i64 missing = std::ranges::count(terms[0].samples, 0);
    REQUIRE(outcome.warnings.size() == (missing > 0 ? 1 : 0));
    if (missing > 0) CHECK_THAT(outcome.warnings[0], mentions(fmt::format("skipped {} ", missing)));
    for (std::size_t i = 0; i < terms.size(); ++i) require_table_of(terms[i], outcome[i], given.result, given.pad);
  }
}

TEST_CASE("a moment table of many tiles is exact") {
  ON_EACH_BACKEND(backend);
  const Shape shape{64, 33000};
  std::mt19937_64 random(10);
  const Planes points{random_grid(random, shape, DType::U8), random_grid(random, shape, DType::U8)};
  const Outcome outcome = table(backend, moments, points);
  const Grid products = Grid::make(shape, DType::U16, [&](const Triple& at) { return points[0][at] * points[1][at]; });
  require_table_of(products, outcome[4], DType::I64, false);
}

TEST_CASE("a table may be of an expression that reads many planes") {
  ON_EACH_BACKEND(backend);
  // So many that a GPU's tile has no room to keep their samples.
  constexpr int kBands = 9;
  const Shape shape{132, 3};
  Planes bands;
  std::string sum = "0";
  for (int band = 0; band < kBands; ++band) {
    bands.push_back(Grid::make(shape, DType::F64, [&](const Triple&) { return band; }));
    sum += fmt::format(" + a[{}]", band);
  }
  constexpr i64 kEach = kBands * (kBands - 1) / 2;
  CHECK_SAME(calc(backend, "sat(" + sum + ")", {bands})[0],
             Grid::make(shape, DType::F64, [](const Triple& at) { return kEach * (at[0] + 1) * (at[1] + 1); }));
}

TEST_CASE("an origin is subtracted before the products") {
  ON_EACH_BACKEND(backend);
  const Outcome outcome = table(backend, moments, {Grid::parse(DType::U16, "60001 60003")}, {false, {}, {60000}});
  CHECK(outcome.names == std::vector<std::string>{"n", "sum_Y", "sum_Y_Y"});
  CHECK_SAME(outcome[2], Grid::parse(DType::F64, "1 10"));
  CHECK_THROWS_WITH(table(backend, moments, {Grid::parse(DType::U8, "1")}, {false, {}, {1, 2}}),
                    mentions("--origin has 2"));
}

TEST_CASE("a narrowed table is exact or refused, whichever entry is too large") {
  ON_EACH_BACKEND(backend);
  const auto narrowed = [&](DType from, const std::string& samples, DType to) {
    return table(backend, sat, {Grid::parse(from, samples)}, {false, to, {}})[0];
  };
  CHECK_SAME(narrowed(DType::U32, "4294967294 1", DType::U32), Grid::parse(DType::U32, "4294967294 4294967295"));
  CHECK_THROWS_WITH(narrowed(DType::U32, "4294967294 2", DType::U32), mentions("does not fit u32"));
  CHECK_THROWS_WITH(narrowed(DType::U32, "2147483647 1", DType::I32), mentions("does not fit i32"));
  CHECK_SAME(narrowed(DType::I32, "-2147483647 -1", DType::I32), Grid::parse(DType::I32, "-2147483647 -2147483648"));
  CHECK_THROWS_WITH(narrowed(DType::I32, "2147483647 1 -5", DType::I32), mentions("does not fit i32"));
  CHECK_THROWS_WITH(narrowed(DType::F64, "1 0.5", DType::I32), mentions("does not fit i32"));
  CHECK_SAME(narrowed(DType::F32, "16777216 1 1", DType::F32), Grid::parse(DType::F32, "16777216 16777216 16777218"));
  CHECK_THROWS_WITH(narrowed(DType::F32, "3e38 3e38", DType::F32), mentions("does not fit f32"));
}

TEST_CASE("satsum and satmean read a box of each pixel's own radius") {
  ON_EACH_BACKEND(backend);
  const DType type = GENERATE(DType::U16, DType::F32);
  std::mt19937_64 random(5);
  for (const Shape& shape : {Shape{1, 1}, Shape{37, 21}, Shape{9, 8, 7}}) {
    const Grid image = random_grid(random, shape, type, 0.3);
    const Grid radii = Grid::make(shape, DType::F32, [&](const Triple&) -> Real {
      return random() % 20 == 0 ? NAN : static_cast<Real>(random() % 16) / (random() % 9 == 0 ? 0.1 : 4);
    });
    const auto boxes = [&](DType result, Real (*statistic)(const std::vector<Real>&)) {
      return Grid::make(shape, result, [&](const Triple& at) -> Real {
        if (std::isnan(radii[at])) return NAN;
        const auto radius = static_cast<i64>(radii[at]);
        return statistic(reference::samples_at(image, reference::box(shape, at, {radius, radius, radius})));
      });
    };
    const Outcome outcome = calc_each(backend, {"satsum(a, b)", "satmean(a, b)"}, {{image}, {radii}});
    const Real table_error = type == DType::F32 ? 1e-12 * reference::sum(reference::magnitudes(image).samples) : 0;
    const Grid means = boxes(DType::F32, reference::mean);
    CHECK_SAME(outcome[0], boxes(DType::F64, reference::sum), [&](i64) { return table_error; });
    CHECK_SAME(outcome[1], means, [&](i64 i) { return table_error + 0x1p-23 * std::abs(means.samples[i]); });
  }
  CHECK_THROWS_WITH(calc(backend, "satsum(a, a)", {{Grid::parse(DType::I8, "1 -1")}}), mentions("negative"));
}

}  // namespace sumac::test
