// Distances, nearest keys and watersheds, at every pixel.
#include <fmt/ranges.h>

#include <cmath>

#include "engine/harness.hpp"
#include "reference/filters.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

/// About so many pixels get a key.
Grid scattered_keys(const Shape& shape, u64 keys, DType type = DType::U16) {
  std::mt19937_64 random(shape.pixels() + keys);
  return Grid::make(shape, type, [&](const Triple&) -> Real {
    if (random() % shape.pixels() < keys) return 1 + random() % 100;
    return is_float(type) && random() % 2 == 0 ? NAN : 0;
  });
}

void check_nearest(Backend& backend, const Grid& keys, const std::array<f64, 3>& spacing = {1, 1, 1}) {
  const std::string given = fmt::format("{}", fmt::join(spacing, ", "));
  INFO(name_of(keys.type) << " " << to_string(keys.shape) << " at spacing " << given);
  const reference::Nearest expected = reference::nearest(keys, spacing);
  const auto rounding = [&](i64 index) {
    return spacing[0] == 1 && spacing[1] == 1 ? 0 : expected.distances.samples[index] * 0x1p-23;
  };
  CHECK_SAME(calc(backend, fmt::format("distance(!a, {})", given), {{keys}})[0], expected.distances, rounding);
  CHECK_SAME(calc(backend, fmt::format("nearest(a, {})", given), {{keys}})[0], expected.keys);
}

void check_watershed(Backend& backend, const Grid& heights, const Grid& seeds, int connectivity) {
  INFO(name_of(heights.type) << " " << to_string(heights.shape) << " at connectivity " << connectivity);
  Scope scope;
  scope.connectivity = connectivity;
  CHECK_SAME(calc(backend, "watershed(a, b)", {{heights}, {seeds}}, scope)[0],
             reference::watershed(heights, seeds, connectivity));
}

TEST_CASE("the nearest key is that of trying them all, and of equals the first") {
  ON_EACH_BACKEND(backend);
  for (const u64 keys : {0, 1, 6, 300}) check_nearest(backend, scattered_keys({72, 130}, keys));
  check_nearest(backend, scattered_keys({3300, 4}, 7));
  if (is_slow(backend)) return;
  for (const Shape& shape : {Shape{1, 1}, Shape{1, 200}, Shape{301, 1}, Shape{131, 203}, Shape{2100, 7},
                             Shape{1, 1, 120}, Shape{12, 11, 110}, Shape{33, 105, 3}}) {
    for (const u64 keys : {1, 5, 60}) check_nearest(backend, scattered_keys(shape, keys));
  }
  // Lattices and diagonals are full of ties.
  check_nearest(backend, Grid::make({200, 260}, DType::U16, [](const Triple& at) {
                  return at[0] % 40 == 0 && at[1] % 120 == 0 ? 1 + at[0] + at[1] * 200 : 0;
                }));
  check_nearest(backend, Grid::make({120, 120}, DType::U16,
                                    [](const Triple& at) { return at[0] + at[1] == 119 ? 1 + at[0] : 0; }));
}

TEST_CASE("distances take any spacing, and sides of any length") {
  ON_EACH_BACKEND(backend);
  check_nearest(backend, scattered_keys({9, 7, 110}, 4, DType::F32), {0.7071, 1.41, 3.14159});
  if (is_slow(backend)) return;
  for (const std::array<f64, 3>& spacing :
       {std::array{1.5, 4.0, 1.0}, {0.3, 0.3, 2.0}, {0.7071, 1.41, 3.14159}, {1e-9, 1e-6, 3e-8}}) {
    for (const u64 keys : {0, 3, 100}) {
      check_nearest(backend, scattered_keys({70, 150}, keys), spacing);
      check_nearest(backend, scattered_keys({14, 9, 70}, keys), spacing);
    }
  }
  for (const Shape& shape : {Shape{70000, 2}, Shape{2, 70000}}) check_nearest(backend, scattered_keys(shape, 3));
}

TEST_CASE("the nearest key keeps its type") {
  ON_EACH_BACKEND(backend);
  if (!is_slow(backend)) {
    for (const DType type : kAllDTypes) check_nearest(backend, scattered_keys({40, 23}, 9, type));
  }
  CHECK_SAME(calc(backend, "distance(!a) <= 1 ? nearest(label(a)) : 0", {{Grid::parse(DType::Bool, "1 0 0 0 0 1")}})[0],
             Grid::parse(DType::U32, "1 1 0 0 2 2"));
}

TEST_CASE("a watershed is that of a flood in order, for every neighbourhood") {
  ON_EACH_BACKEND(backend);
  const int connectivity = GENERATE(8, 4, 26, 6, 18);
  if (is_slow(backend) && connectivity != 8 && connectivity != 6) return;
  std::mt19937_64 random(connectivity);
  std::vector<Shape> shapes{connectivity == 8 || connectivity == 4 ? Shape{70, 41} : Shape{19, 11, 10}};
  if (!is_slow(backend)) shapes.insert(shapes.end(), {{1, 1}, {1, 150}, {300, 70}, {67, 26, 18}});
  for (const Shape& shape : shapes) {
    // Few heights make plateaus, and many make pits that must be filled.
    for (const u64 heights : {3, 100000}) {
      const Grid ground = Grid::make(shape, DType::F32, [&](const Triple&) -> Real {
        return random() % 6 == 0 ? NAN : static_cast<Real>(random() % heights) - 1;
      });
      check_watershed(backend, ground, scattered_keys(shape, heights == 3 ? 40 : 4), connectivity);
    }
  }
}

TEST_CASE("a watershed follows long slopes, plateaus and corridors") {
  ON_EACH_BACKEND(backend);
  const i64 side = is_slow(backend) ? 37 : 261;
  const std::vector<std::function<Real(const Triple&)>> grounds{
      [](const Triple&) { return 5; }, [](const Triple& at) { return at[0] + at[1]; },
      [](const Triple& at) { return -at[0] * at[1]; },
      [&](const Triple& at) -> Real { return at[1] % 8 == 7 && at[0] != (at[1] % 16 == 7 ? 0 : side - 1) ? NAN : 0; }};
  for (const auto& ground : grounds) {
    for (const u64 seeds : {0, 4})
      check_watershed(backend, Grid::make({side, side / 2}, DType::F32, ground),
                      scattered_keys({side, side / 2}, seeds), 8);
  }
  if (is_slow(backend)) return;
  const Shape line{66000, 1};
  check_watershed(backend, Grid::make(line, DType::F32, [](const Triple& at) { return std::min<i64>(at[0], 3000); }),
                  Grid::make(line, DType::U16, [](const Triple& at) { return at[0] % 9000 == 0 ? 1 + at[0] : 0; }), 8);
}

TEST_CASE("a watershed takes heights and seeds of every type") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(2);
  for (const DType type : kAllDTypes) {
    if (is_slow(backend) && type != DType::F64) continue;
    Grid heights = random_grid(random, {45, 33}, type, 0.1);
    heights.samples[100] = Grid::make({1}, type, [](const Triple&) { return 1e30; }).samples[0];
    check_watershed(backend, heights, scattered_keys(heights.shape, 9, type), 8);
  }
}

}  // namespace
}  // namespace sumac::test
