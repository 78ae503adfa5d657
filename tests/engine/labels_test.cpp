#include <cmath>

#include "engine/banding.hpp"
#include "reference/objects.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

Scope scope_of(const Neighbourhood& neighbourhood) {
  Scope scope;
  scope.connectivity = neighbourhood.connectivity;
  scope.periodic = neighbourhood.periodic;
  return scope;
}

/// Whole, and in bands of several sizes.
void check_labels(Backend& backend, const Grid& image, const Neighbourhood& neighbourhood) {
  INFO(to_string(image.shape) << " at connectivity " << neighbourhood.connectivity);
  const Grid expected = reference::labels(image, neighbourhood);
  REQUIRE_SAME(calc(backend, "label(a)", {{image}}, scope_of(neighbourhood))[0], expected);
  for (const i64 band : {std::max<i64>(image.shape.layers() / 40, 1), image.shape.layers() / 3 + 1}) {
    const std::string bytes =
        stream(backend, {{image}}, results_of("label(a)"), {{.band = band}}, scope_of(neighbourhood)).values.at(0);
    REQUIRE_SAME(Grid::from_buffer(image.shape, DType::U32, Buffer::borrow(bytes.data(), bytes.size())), expected);
  }
}

TEST_CASE("labels are those of a flood fill, for every neighbourhood") {
  ON_EACH_BACKEND(backend);
  const Neighbourhood neighbourhood =
      GENERATE(Neighbourhood{8}, Neighbourhood{4}, Neighbourhood{26}, Neighbourhood{6}, Neighbourhood{18},
               Neighbourhood{8, {true, false, false}}, Neighbourhood{4, {true, true, false}},
               Neighbourhood{26, {true, true, true}}, Neighbourhood{18, {false, true, true}});
  std::mt19937_64 random(neighbourhood.connectivity);
  std::vector<Shape> shapes{{67, 21}, {291, 37}, {33, 7, 9}, {128, 20, 30}};
  if (!is_slow(backend)) {
    shapes.insert(
        shapes.end(),
        {{1, 1}, {1, 90}, {64, 1}, {32, 40}, {130, 60}, {4200, 9}, {700, 300}, {1, 1, 9}, {2, 2, 2}, {300, 20, 13}});
  }
  for (const Shape& shape : shapes) {
    // Near these shares, objects begin to span the image.
    for (const u64 percent : {shape.is_volume() ? 12 : 42, 60}) {
      check_labels(backend, Grid::make(shape, DType::Bool, [&](const Triple&) { return random() % 100 < percent; }),
                   neighbourhood);
    }
  }
}

TEST_CASE("neighbours join only where their values are equal, in every type") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(1);
  for (const DType type :
       is_slow(backend) ? std::vector{DType::F32} : std::vector(kAllDTypes.begin(), kAllDTypes.end())) {
    // The last two differ only beyond the digits of f64.
    const Real large = size_of(type) == 8 && is_integer(type) ? 0x1p60L : 1;
    const std::array<Real, 5> values{0, is_float(type) ? NAN : 1, is_float(type) ? -0.0L : 1, large + 1, large + 2};
    for (const Shape& shape : {Shape{131, 23}, Shape{531, 35}, Shape{35, 6, 7}}) {
      const Grid image = Grid::make(shape, type, [&](const Triple&) { return values.at(random() % values.size()); });
      check_labels(backend, image, {shape.is_volume() ? 26 : 8, {type == DType::F32, false, false}});
    }
  }
}

TEST_CASE("spirals, checkerboards, combs, one object and none") {
  ON_EACH_BACKEND(backend);
  const i64 side = is_slow(backend) ? 45 : 601;
  const std::vector<std::function<Real(const Triple&)>> patterns{
      [&](const Triple& at) {
        const i64 ring = std::min({at[0], at[1], side - 1 - at[0], side - 1 - at[1]});
        return (ring % 2 == 0) != (at[0] == ring && at[1] == ring + 1);
      },
      [](const Triple& at) { return (at[0] + at[1]) % 2; },
      [&](const Triple& at) { return at[0] % 2 == 0 || at[1] == side - 1; }, [](const Triple&) { return 1; },
      [](const Triple&) { return 0; }};
  for (const auto& pattern : patterns) {
    for (const int connectivity : {4, 8})
      check_labels(backend, Grid::make({side, side}, DType::Bool, pattern), {connectivity});
  }
}

TEST_CASE("holes are the background that no path through faces leads out of") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(2);
  for (const Shape& shape : {Shape{70, 41}, Shape{19, 11, 9}}) {
    const Grid gaps =
        Grid::make(shape, DType::Bool, [&](const Triple&) { return random() % 100 < (shape.is_volume() ? 30U : 55U); });
    Grid expected = Grid::make(shape, DType::Bool, [](const Triple&) { return 1; });
    for (const auto& [label, pixels] : reference::pixels_by_key(reference::labels(gaps, {6}))) {
      const bool is_open = std::ranges::any_of(pixels, [&](i64 index) {
        const auto [x, y, z] = position_of(index, shape);
        return x % (shape.width - 1) == 0 || y % (shape.height - 1) == 0 ||
               (shape.is_volume() && z % (shape.depth - 1) == 0);
      });
      for (const i64 index : pixels) expected.samples[index] = label == 0 || !is_open;
    }
    CHECK_SAME(calc(backend, "fillholes(!a)", {{gaps}})[0], expected);
  }
}

TEST_CASE("labels stay u32 where they are only moved or left out") {
  ON_EACH_BACKEND(backend);
  const Outcome moved = calc_each(
      backend,
      {"k = label(a); keycount(k) > 1 ? k : 0", "shift(label(a), 1, 0)", "boxmax(label(a), 1)", "label(a) + 0"},
      {{Grid::parse(DType::Bool, "1 0 1 1 0 0 0")}});
  CHECK_SAME(moved[0], Grid::parse(DType::U32, "0 0 2 2 0 0 0"));
  CHECK_SAME(moved[1], Grid::parse(DType::U32, "0 2 2 0 0 0 0"));
  CHECK_SAME(moved[2], Grid::parse(DType::U32, "1 2 2 2 2 0 0"));
  CHECK(moved[3].type == DType::F64);
}

}  // namespace
}  // namespace sumac::test
