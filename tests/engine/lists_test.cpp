#include "sumac/graph/lists.hpp"

#include <cmath>
#include <map>

#include "engine/harness.hpp"
#include "reference/reference.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Reals = std::vector<Real>;

Channels as_channels(const Columns& columns) { return {columns.values, columns.names, "", {}, {}}; }

Grid column(DType type, const std::vector<i64>& indices, const std::function<Real(i64)>& value) {
  return Grid::make({std::ssize(indices)}, type, [&](const Triple& row) { return value(indices[row[0]]); });
}

struct Predicate {
  const char* text;
  bool (*holds)(Real centre, const Reals& around);
};

const std::vector<Predicate> kPredicates = {
    {"a < 0 && !any(around(a) > 1)",
     [](Real a, const Reals& near) { return a < 0 && !(reference::greatest(near) > 1); }},
    {"all(around(a) > -2) && any(around(a) > 1.5) || a > 2",
     [](Real a, const Reals& near) {
       return (!(reference::least(near) <= -2) && reference::greatest(near) > 1.5) || a > 2;
     }},
    {"all(a > around(a))", [](Real a, const Reals& near) { return near.empty() || a > reference::greatest(near); }},
};

}  // namespace

TEST_CASE("masks list the right pixels in raster order, for every neighbourhood") {
  ON_EACH_BACKEND(backend);
  Scope scope;
  std::tie(scope.connectivity, scope.periodic) = GENERATE(table<int, Periodic>({{8, {}},
                                                                                {4, {true, true, false}},
                                                                                {8, {true, false, false}},
                                                                                {26, {}},
                                                                                {6, {false, true, true}},
                                                                                {18, {true, false, true}},
                                                                                {26, {true, true, true}}}));
  const bool flat = scope.connectivity == 4 || scope.connectivity == 8;
  std::mt19937_64 random(1);
  for (const Shape& shape : flat ? awkward_shapes() : awkward_volumes()) {
    const Grid image = random_grid(random, shape, DType::F32, 0.03);
    for (const Predicate& predicate : kPredicates) {
      INFO(predicate.text << " on " << to_string(shape) << " at connectivity " << *scope.connectivity);
      std::vector<i64> expected;
      for (i64 i = 0; i < shape.pixels(); ++i) {
        const Reals near = reference::neighbours(image, position_of(i, shape), *scope.connectivity, scope.periodic);
        if (predicate.holds(image.samples[i], near)) expected.push_back(i);
      }
      const auto build = [&](Graph& graph, const Scope& names) {
        const Channels test = Expression(predicate.text).build(graph, names);
        return as_channels({{mask_indices(test, shape), mask_count(test, shape)}, {}});
      };
      const Outcome outcome = run(backend, {{image}}, build, scope);
      REQUIRE_SAME(outcome[0], column(DType::I64, expected, [](i64 i) { return i; }));
      REQUIRE(outcome[1].samples[0] == expected.size());
    }
  }
}

TEST_CASE("a threshold passes equal samples only if it says so, and never NaN") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(5);
  Grid image = random_grid(random, {67, 3}, DType::F32, 0.1);
  for (Real& sample : image.samples) sample = std::round(sample);
  const auto [text, holds] = GENERATE(table<const char*, bool (*)(Real)>({{"a < 1", [](Real a) { return a < 1; }},
                                                                          {"a <= 1", [](Real a) { return a <= 1; }},
                                                                          {"a > 0", [](Real a) { return a > 0; }},
                                                                          {"a >= 0", [](Real a) { return a >= 0; }}}));
  std::vector<i64> expected;
  for (i64 i = 0; i < image.shape.pixels(); ++i) {
    if (holds(image.samples[i])) expected.push_back(i);
  }
  const Outcome outcome = run(backend, {{image}}, [&, test = text](Graph& graph, const Scope& scope) {
    return as_channels({{mask_indices(Expression(test).build(graph, scope), image.shape)}, {}});
  });
  CHECK_SAME(outcome[0], column(DType::I64, expected, [](i64 i) { return i; }));
}

TEST_CASE("a mask takes samples of every size, in rows that are no whole number of words") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(6);
  for (const DType type : {DType::U8, DType::U16, DType::F64}) {
    const Grid image = random_grid(random, {208, 7}, type);
    std::vector<i64> expected;
    for (i64 i = 0; i < image.shape.pixels(); ++i) {
      if (image.samples[i] > image.samples[0]) expected.push_back(i);
    }
    const Outcome outcome = run(backend, {{image}}, [&](Graph&, const Scope& scope) {
      Channels test = scope.inputs.at("a");
      test.values = {test.values[0] > static_cast<f64>(image.samples[0])};
      return as_channels({{mask_indices(test, image.shape)}, {}});
    });
    CHECK_SAME(outcome[0], column(DType::I64, expected, [](i64 i) { return i; }));
  }
}

TEST_CASE("every fold over neighbours leaves out those that do not exist") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(2);
  using Case = std::pair<Shape, int>;
  for (const auto& given :
       {Case{{1, 1}, 8}, Case{{1, 9}, 8}, Case{{68, 21}, 8}, Case{{9, 5, 4}, 6}, Case{{9, 5, 4}, 26}}) {
    const Shape shape = given.first;
    const Grid image = random_grid(random, shape, DType::F32, 0.3);
    Scope scope;
    scope.connectivity = given.second;
    const Outcome outcome = calc_each(backend,
                                      {"sum(around(a))", "mean(around(a))", "min(around(a))", "n = around(a); max(n)",
                                       "count(around(a) < 9)", "any(around(a) > 1)"},
                                      {{image}}, scope);
    const auto folded = [&](DType type, Real (*fold)(const Reals&)) {
      return Grid::make(shape, type, [&](const Triple& at) {
        return fold(reference::neighbours(image, at, *scope.connectivity, {}));
      });
    };
    CHECK_SAME(outcome[0], folded(DType::F64, reference::sum), [](i64) { return 1e-14; });
    CHECK_SAME(outcome[1], folded(DType::F32, reference::mean), [](i64) { return 3e-7; });
    CHECK_SAME(outcome[2], folded(DType::F32, reference::least));
    CHECK_SAME(outcome[3], folded(DType::F32, reference::greatest));
    CHECK_SAME(outcome[4], folded(DType::F32, [](const Reals& near) -> Real {
                 return std::ranges::count_if(near, [](Real n) { return n < 9; });
               }));
    CHECK_SAME(outcome[5],
               folded(DType::Bool, [](const Reals& near) -> Real { return reference::greatest(near) > 1; }));
  }
}

TEST_CASE("a list has positions and emitted columns, from no pixel to all of them") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(3);
  const Shape shape = GENERATE(Shape{700, 300}, Shape{35, 9, 7});
  const Planes image{random_grid(random, shape, DType::U8), random_grid(random, shape, DType::U8)};
  for (const int limit : {0, 1, 128, 256}) {
    Scope scope;
    scope.constants["limit"] = limit;
    const auto build = [&](Graph& graph, const Scope& names) {
      const auto image_of = [&](const char* text) { return Expression(text).build(graph, names); };
      return as_channels(
          mask(image_of("a.Y < limit"), shape,
               {{"a", image_of("a")}, {"next", image_of("shift(a.A, 1, 0) + index")}, {"top", image_of("max(a.A)")}}));
    };
    const Outcome outcome = run(backend, {image}, build, scope);
    std::vector<i64> expected;
    for (i64 i = 0; i < shape.pixels(); ++i) {
      if (image[0].samples[i] < limit) expected.push_back(i);
    }
    const std::size_t axes = shape.is_volume() ? 3 : 2;
    REQUIRE(outcome.names.size() == axes + 4);
    CHECK(outcome.names[axes + 1] == "a.A");
    for (std::size_t axis = 0; axis < axes; ++axis) {
      CHECK_SAME(outcome[axis], column(DType::I64, expected, [&](i64 i) { return position_of(i, shape).at(axis); }));
    }
    CHECK_SAME(outcome[axes + 1], column(DType::U8, expected, [&](i64 i) { return image[1].samples[i]; }));
    CHECK_SAME(outcome[axes + 2], column(DType::F64, expected, [&](i64 i) {
                 return image[1].samples[(i + 1) % shape.width == 0 ? i : i + 1] + static_cast<Real>(i);
               }));
    const Real top = reference::greatest(image[1].samples);
    CHECK_SAME(outcome[axes + 3], column(DType::U8, expected, [&](i64) { return top; }));
  }
}

TEST_CASE("split keeps the first extreme of each key, whether keys are dense, sparse or 64-bit") {
  ON_EACH_BACKEND(backend);
  const auto [key_type, value_type, greatest] = GENERATE(table<DType, DType, bool>({{DType::I32, DType::F32, false},
                                                                                    {DType::I64, DType::F64, true},
                                                                                    {DType::U64, DType::U64, true},
                                                                                    {DType::F32, DType::I8, false}}));
  std::mt19937_64 random(4);
  for (const i64 spacing : {i64{1}, key_type == DType::F32 || key_type == DType::I32 ? 50021 : i64{1} << 55}) {
    for (const Shape& shape : {Shape{1, 1}, Shape{5, 3}, Shape{300, 210}}) {
      INFO(name_of(key_type) << " keys " << spacing << " apart on " << to_string(shape));
      const Grid keys = Grid::make(shape, key_type, [&, type = key_type](const Triple&) -> Real {
        if (is_float(type) && random() % 9 == 0) return NAN;
        return (static_cast<Real>(random() % 300) - (is_signed(type) ? 150 : 0)) * static_cast<Real>(spacing);
      });
      // Few distinct values, so that there are ties, with both zeros among them.
      Grid values = random_grid(random, shape, value_type, 0.01);
      for (Real& value : values.samples) value = std::round(value / 4);
      const Grid wanted = random_grid(random, shape, DType::Bool);

      std::map<Real, i64> best;
      std::vector<i64> rest;
      for (i64 i = 0; i < shape.pixels(); ++i) {
        if (std::isnan(keys.samples[i]) || std::isnan(values.samples[i]) || wanted.samples[i] == 0) continue;
        rest.push_back(i);
        i64& holder = best.try_emplace(keys.samples[i], i).first->second;
        if (greatest ? values.samples[i] > values.samples[holder] : values.samples[i] < values.samples[holder])
          holder = i;
      }
      std::vector<i64> extremes;
      extremes.reserve(best.size());
      for (const auto& entry : best) extremes.push_back(entry.second);
      std::erase_if(rest, [&](i64 i) { return best[keys.samples[i]] == i; });

      const Outcome outcome =
          run(backend, {{values}, {keys}, {wanted}}, [&, high = greatest](Graph&, const Scope& scope) {
            Split lists = split({scope.inputs.at("b"), scope.inputs.at("a"), high, scope.inputs.at("c"), {}}, shape);
            lists.extremes.values.insert(lists.extremes.values.end(), lists.rest.values.begin(),
                                         lists.rest.values.end());
            return as_channels(lists.extremes);
          });
      CHECK(outcome.names == std::vector<std::string>{"key", "x", "y", "value"});
      for (const auto& [first, indices] : {std::pair(0, extremes), std::pair(4, rest)}) {
        CHECK_SAME(outcome[first], column(key_type == DType::U64 ? key_type : DType::I64, indices,
                                          [&](i64 i) { return keys.samples[i]; }));
        CHECK_SAME(outcome[first + 1], column(DType::I64, indices, [&](i64 i) { return i % shape.width; }));
        CHECK_SAME(outcome[first + 2], column(DType::I64, indices, [&](i64 i) { return i / shape.width; }));
        CHECK_SAME(outcome[first + 3], column(value_type, indices, [&](i64 i) { return values.samples[i]; }));
      }
    }
  }
}

TEST_CASE("split finds extremes that come late, and those of keys that begin late") {
  ON_EACH_BACKEND(backend);
  const DType type = GENERATE(DType::F32, DType::F64);
  const Shape shape{1100, 1000};
  constexpr i64 kKeys = 3000;
  std::mt19937_64 random(5);
  const Grid keys =
      Grid::make(shape, DType::I32, [&](const Triple& at) { return random() % (at[1] < 900 ? kKeys - 40 : kKeys); });
  const Grid values =
      Grid::make(shape, type, [&](const Triple& at) { return random() % 500 + (keys[at] > kKeys - 20 ? 900 : 0); });
  std::vector<i64> least(kKeys, -1);
  for (i64 i = 0; i < shape.pixels(); ++i) {
    i64& holder = least[static_cast<i64>(keys.samples[i])];
    if (holder < 0 || values.samples[i] < values.samples[holder]) holder = i;
  }
  const Outcome outcome = run(backend, {{values}, {keys}}, [&](Graph&, const Scope& scope) {
    return as_channels(split({scope.inputs.at("b"), scope.inputs.at("a"), false, {}, {}}, shape).extremes);
  });
  CHECK_SAME(outcome[1], column(DType::I64, least, [&](i64 i) { return i % shape.width; }));
  CHECK_SAME(outcome[2], column(DType::I64, least, [&](i64 i) { return i / shape.width; }));
}

TEST_CASE("a key that is fractional, or too large to be exact, is refused") {
  ON_EACH_BACKEND(backend);
  const auto split_by = [&](const std::string& keys) {
    return run(backend, {{Grid::parse(DType::F32, keys)}}, [](Graph&, const Scope& scope) {
      return as_channels(split({scope.inputs.at("a"), scope.inputs.at("a"), false, {}, {}}, {2}).extremes);
    });
  };
  CHECK_THROWS_WITH(split_by("1 1.5"), mentions("a.png: a key is fractional"));
  CHECK_THROWS_WITH(split_by("1 1e9"), mentions("beyond 16777216"));
  CHECK_THROWS_WITH(split_by("-inf 1"), mentions("beyond 16777216"));
  CHECK(split_by("nan nan")[0].samples.empty());
}

}  // namespace sumac::test
