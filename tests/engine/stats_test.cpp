#include "sumac/graph/stats.hpp"

#include <cmath>
#include <numbers>

#include "engine/banding.hpp"
#include "reference/objects.hpp"
#include "reference/reference.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Reals = std::vector<Real>;
using Row = std::map<std::string, Real>;
using Random = std::mt19937_64;

/// Of `a` by `b`, weighted by any `c`.
Columns table_of(const Scope& scope, const std::vector<std::string>& extras) {
  StatsOptions options{{{"", scope.inputs.at("b")}}, {{"", scope.inputs.at("a")}}};
  if (scope.inputs.contains("c")) options.weight = scope.inputs.at("c");
  for (const std::string& word : extras) options.extras.push_back(Extra::named(word));
  return stats(options, *scope.extent());
}

std::vector<Row> rows_of(Backend& backend, const std::vector<Planes>& inputs,
                         const std::vector<std::string>& extras = {}) {
  const Outcome outcome = run(backend, inputs, [&](Graph&, const Scope& scope) {
    const Columns table = table_of(scope, extras);
    return Channels{table.values, table.names, "", {}, {}};
  });
  std::vector<Row> rows(outcome[0].samples.size());
  for (std::size_t column = 0; column < outcome.names.size(); ++column) {
    for (std::size_t row = 0; row < rows.size(); ++row)
      rows[row][outcome.names[column]] = outcome[column].samples.at(row);
  }
  return rows;
}

Reals taken(const Grid& grid, const std::vector<i64>& pixels) {
  Reals samples(pixels.size());
  std::ranges::transform(pixels, samples.begin(), [&](i64 index) { return grid.samples[index]; });
  return samples;
}

Reals coordinates(const Shape& shape, const std::vector<i64>& pixels, int axis) {
  Reals all(pixels.size());
  std::ranges::transform(pixels, all.begin(), [&](i64 index) { return position_of(index, shape)[axis]; });
  return all;
}

Row expected_row(Real key, const std::vector<i64>& pixels, const Grid& values, const Grid& keys) {
  const Shape& shape = keys.shape;
  const Reals samples = taken(values, pixels);
  const auto valid = static_cast<Real>(std::ranges::count_if(samples, [](Real one) { return std::isfinite(one); }));
  Row row{{"key", key},
          {"n", pixels.size()},
          {"valid", valid},
          {"sum", reference::sum(samples)},
          {"mean", reference::mean(samples)},
          {"std", std::sqrt(reference::covariance(samples, samples))},
          {"min", reference::least(samples)},
          {"max", reference::greatest(samples)},
          {"median", reference::percentile(samples, 50)},
          {"p10", reference::percentile(samples, 10)},
          {"edge", 0}};
  const int axes = shape.is_volume() ? 3 : 2;
  for (int a = 0; a < axes; ++a) {
    const Reals along = coordinates(shape, pixels, a);
    const auto [low, high] = std::ranges::minmax(along);
    row[{"xyz"[a]}] = reference::mean(along);
    row[fmt::format("box_{}", "xyz"[a])] = low;
    row[fmt::format("box_{}", "whd"[a])] = high - low + 1;
    if (low == 0 || high == shape[a] - 1) row["edge"] = 1;
    for (int b = a; b < axes; ++b)
      row[fmt::format("cov_{}_{}", "xyz"[a], "xyz"[b])] = reference::covariance(along, coordinates(shape, pixels, b));
  }
  if (shape.is_volume()) return row;
  for (const i64 index : pixels) {
    const auto [x, y, z] = position_of(index, shape);
    for (const auto& [dx, dy] : {std::pair{1, 0}, {0, 1}, {1, 1}, {-1, 1}}) {
      const Triple next{x + dx, y + dy, z};
      if (!keys.contains(next) || keys[next] != key)
        row["perimeter"] += std::numbers::pi_v<Real> / 4 / std::hypot<Real>(dx, dy);
    }
  }
  return row;
}

/// The columns that differ by more than rounding does, in words.
std::string differences(const Row& actual, const Row& expected, Real scale) {
  std::string text;
  for (const auto& [name, wanted] : expected) {
    const Real got = actual.at(name);
    const bool is_exact = name == "key" || name == "min" || name == "max";
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (is_exact || !(std::abs(got - wanted) <= 1e-12 * (std::abs(wanted) + scale)))
      text += fmt::format("{} is {:.20g}, not {:.20g}. ", name, got, wanted);
  }
  return text;
}

void check_table(Backend& backend, const Grid& values, const Grid& keys) {
  INFO(to_string(keys.shape) << " of " << name_of(values.type) << " by " << name_of(keys.type));
  const std::vector<Row> rows = rows_of(backend, {{values}, {keys}}, {"median", "p10", "shape", "edge", "perimeter"});
  const auto pixels = reference::pixels_by_key(keys);
  REQUIRE(rows.size() == pixels.size());
  std::string wrong;
  for (auto row = rows.begin(); const auto& [key, own] : pixels) {
    const Row expected = expected_row(key, own, values, keys);
    if (wrong.empty())
      wrong = differences(*row++, expected, 1 + (std::isfinite(expected.at("std")) ? expected.at("std") : 0));
  }
  CHECK(wrong == "");  // NOLINT(readability-container-size-empty): it shows the text.
}

/// Patches with ragged edges.
Grid patches(Random& random, const Shape& shape, DType type, const std::function<Real(i64)>& key_of) {
  return Grid::make(shape, type, [&](const Triple& at) {
    return key_of((at[0] + static_cast<i64>(random() % 3)) / 9 + at[1] / 7 * 5 + at[2] / 3 * 11);
  });
}

TEST_CASE("every column is that of a plain loop, for every type of value") {
  ON_EACH_BACKEND(backend);
  Random random(1);
  const std::vector<DType> types =
      is_slow(backend) ? std::vector{DType::F32} : std::vector{DType::Bool, DType::U8,  DType::I16, DType::U32,
                                                               DType::F16,  DType::F32, DType::F64};
  for (const DType type : types) {
    for (const Shape& shape :
         {Shape{1, 1}, Shape{67, 31}, Shape{21, 9, 8}, is_slow(backend) ? Shape{1, 90} : Shape{2100, 70}})
      check_table(backend, random_grid(random, shape, type, 0.1),
                  patches(random, shape, DType::U16, [](i64 patch) { return patch % 50; }));
  }
}

TEST_CASE("keys may be few or many, close or far apart, and of any type") {
  ON_EACH_BACKEND(backend);
  Random random(2);
  const Shape shape = is_slow(backend) ? Shape{40, 23} : Shape{150, 90};
  const Grid values = random_grid(random, shape, DType::F32, 0.1);
  check_table(backend, values,
              patches(random, shape, DType::I64, [](i64 patch) { return (patch % 7 - 3) * 0x1p50L + patch % 2; }));
  check_table(backend, values, patches(random, shape, DType::I64, [](i64) { return -5; }));
  check_table(backend, values, random_grid(random, shape, DType::I64));
  if (is_slow(backend)) return;
  check_table(backend, values, random_grid(random, shape, DType::U64));
  check_table(backend, values, random_grid(random, shape, DType::Bool));
  check_table(backend, values, random_grid(random, shape, DType::I8));
  check_table(backend, values,
              Grid::make(shape, DType::U32, [&](const Triple& at) { return (at[1] * shape.width + at[0]) * 3 / 2; }));
  check_table(backend, values, patches(random, shape, DType::F32, [](i64 patch) {
                return patch % 5 == 0 ? NAN : Real(patch * 1000 - 7000);
              }));
  check_table(backend, values, patches(random, shape, DType::F32, [](i64) { return NAN; }));
}

TEST_CASE("a key's row depends on its own pixels alone, and its deviation survives a large mean") {
  ON_EACH_BACKEND(backend);
  const Grid keys = Grid::parse(DType::U16, "1 1 1 2 2 2 3 3 3");
  const std::vector<Row> rows = rows_of(
      backend, {{Grid::parse(DType::F64,
                             "1e15 1000000000000001 1000000000000002 1e-300 2e-300 3e-300 1.5e308 -1.5e308 1.5e308")},
                {keys}});
  const Real root = std::sqrt(2.0L / 3);
  CHECK(differences(rows.at(0), {{"std", root}, {"mean", 1e15 + 1}}, 0).empty());
  CHECK(differences(rows.at(1), {{"std", root * 1e-300L}, {"sum", 6e-300L}}, 0).empty());
  CHECK(differences(rows.at(2), {{"std", std::sqrt(2.0L) * 1e308L}, {"mean", 0.5e308L}}, 0).empty());
  const Row alone = rows_of(backend, {{Grid::parse(DType::F64, "0.1 0.1 0.1 1e300 nan inf 0 0 0")}, {keys}}).at(0);
  CHECK(alone.at("mean") == 0.1);
  CHECK(alone.at("std") == 0);
}

TEST_CASE("integer sums are exact, or refused") {
  ON_EACH_BACKEND(backend);
  const Grid keys = Grid::parse(DType::U8, "1 1 1");
  const auto sum = [&](DType type, const char* values) {
    return rows_of(backend, {{Grid::parse(type, values)}, {keys}}).at(0).at("sum");
  };
  CHECK(sum(DType::I64, "9223372036854775807 9223372036854775807 -9223372036854775808") == 9223372036854775806.0L);
  CHECK_THROWS_WITH(sum(DType::I64, "9223372036854775807 1 0"), mentions("does not fit in 64 bits"));
  if (is_slow(backend)) return;
  CHECK(sum(DType::U64, "18446744073709551613 1 1") == 18446744073709551615.0L);
  CHECK_THROWS_WITH(sum(DType::U64, "18446744073709551613 2 1"), mentions("does not fit in 64 bits"));
}

TEST_CASE("weights move the centroid and the shape, and nothing else") {
  ON_EACH_BACKEND(backend);
  Random random(3);
  const Shape shape{45, 20};
  const Grid keys = patches(random, shape, DType::U16, [](i64 patch) { return patch; });
  const Grid weights =
      Grid::make(shape, DType::F32, [&](const Triple&) { return random() % 9 == 0 ? NAN : Real(random() % 1000) / 7; });
  const std::vector<Row> rows = rows_of(backend, {{weights}, {keys}, {weights}}, {"shape"});
  for (auto row = rows.begin(); const auto& [key, pixels] : reference::pixels_by_key(keys)) {
    const auto mean_of = [&](const std::function<Real(const Triple&)>& term) {
      Reals terms = taken(weights, pixels);
      for (std::size_t i = 0; i < terms.size(); ++i) terms[i] *= term(position_of(pixels[i], shape));
      return reference::mean(terms) / reference::mean(taken(weights, pixels));
    };
    const Real x = mean_of([](const Triple& at) { return at[0]; });
    const Real y = mean_of([](const Triple& at) { return at[1]; });
    const Row expected{{"n", pixels.size()},
                       {"x", x},
                       {"y", y},
                       {"mean", reference::mean(taken(weights, pixels))},
                       {"cov_x_y", mean_of([&](const Triple& at) { return (at[0] - x) * (at[1] - y); })}};
    CHECK(differences(*row++, expected, 1).empty());
  }
}

TEST_CASE("the axes of an ellipsoid have the invariants of its covariance") {
  ON_EACH_BACKEND(backend);
  Random random(4);
  const Grid keys = Grid::make({21, 9, 8}, DType::U16, [&](const Triple&) { return random() % 400; });
  for (Row row : rows_of(backend, {{keys}, {keys}}, {"shape"})) {
    const auto variance = [&](const char* axis) { return row[axis] * row[axis] / 20; };
    const Real trace = row["cov_x_x"] + row["cov_y_y"] + row["cov_z_z"];
    Real squares = 0;
    for (const char* pair : {"x_x", "y_y", "z_z", "x_y", "x_y", "x_z", "x_z", "y_z", "y_z"})
      squares += std::pow(row[fmt::format("cov_{}", pair)], 2);
    const Row sums{
        {"trace", variance("major") + variance("middle") + variance("minor")},
        {"squares", std::pow(variance("major"), 2) + std::pow(variance("middle"), 2) + std::pow(variance("minor"), 2)}};
    CHECK(differences(sums, {{"trace", trace}, {"squares", squares}}, 0).empty());
    CHECK((row["major"] >= row["middle"] && row["middle"] >= row["minor"]));
  }
}

TEST_CASE("the key functions give each pixel its key's figure") {
  ON_EACH_BACKEND(backend);
  Random random(5);
  const Shape shape{67, 31};
  const Grid values = random_grid(random, shape, DType::F64, 0.1);
  const Grid keys =
      patches(random, shape, DType::F32, [](i64 patch) { return patch % 6 == 0 ? NAN : Real(patch * patch * 100); });
  const std::vector<std::string> names{"n", "sum", "mean", "std", "min", "max", "median"};
  std::vector<std::string> calls(names.size(), "keycount(b)");
  for (std::size_t i = 1; i < names.size(); ++i) calls[i] = fmt::format("key{}(a, b)", names[i]);
  const Outcome outcome = calc_each(backend, calls, {{values}, {keys}});
  for (std::size_t i = 0; i < names.size(); ++i) {
    Grid expected{shape, i == 0 ? DType::I64 : DType::F64, Reals(shape.pixels(), i == 0 ? 0 : NAN)};
    for (const auto& [key, pixels] : reference::pixels_by_key(keys)) {
      const Real figure = expected_row(key, pixels, values, keys).at(names[i]);
      for (const i64 index : pixels) expected.samples[index] = figure;
    }
    INFO(calls[i]);
    CHECK_SAME(outcome[i], expected, [](i64) { return 1e-12; });
  }
}

TEST_CASE("a table has the same bytes in any bands, and where its samples must wait on disk") {
  ON_EACH_BACKEND(backend);
  Random random(6);
  const BuildResults table = [](Graph&, const Scope& scope) {
    return std::vector<std::vector<Value>>{table_of(scope, {"median", "p10", "shape", "perimeter"}).values};
  };
  // The first key alone is too large for the memory that is left, and the others are together.
  const Shape shape = is_slow(backend) ? Shape{40, 30} : Shape{1200, 1200};
  const Grid keys = patches(random, shape, DType::U16, [](i64 patch) { return patch % 2 * patch % 300; });
  for (const DType type : is_slow(backend) ? std::vector{DType::F32} : std::vector{DType::F32, DType::F64}) {
    const std::vector<Planes> inputs{{random_grid(random, shape, type, 0.01)}, {keys}};
    const Streamed whole = stream(backend, inputs, table, {{.band = shape.height}});
    REQUIRE(whole.messages.empty());
    CHECK((stream(backend, inputs, table, {{.band = 7}}).values == whole.values));
    Banding cramped{{.band = 100}};
    cramped.spare_bytes = 4 << 20;
    CHECK((stream(backend, inputs, table, cramped).values == whole.values));
  }
}

}  // namespace
}  // namespace sumac::test
