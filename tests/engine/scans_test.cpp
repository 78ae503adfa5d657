#include "sumac/graph/scans.hpp"

#include <cmath>

#include "engine/harness.hpp"
#include "reference/reference.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Kind = Fold::Kind;

Outcome scan_each(Backend& backend, const Grid& image, const std::vector<ScanOptions>& scans) {
  return run(backend, {{image}}, [&](Graph&, const Scope& scope) {
    Channels all;
    for (const ScanOptions& options : scans) all.values.push_back(scan(scope.inputs.at("a"), options).values[0]);
    return all;
  });
}

Grid plain_scan(const Grid& image, const ScanOptions& options, DType type) {
  const Shape lines = reduced_shape(image.shape, options.order.axis);
  const Real identity = options.op == Kind::Min ? HUGE_VALL : -HUGE_VALL;
  const Real start = options.op == Kind::Sum ? 0 : options.order.exclusive ? identity : NAN;
  Grid totals{lines, type, std::vector<Real>(lines.pixels(), options.init.value_or(start))};
  Grid result{image.shape, type, image.samples};
  for (i64 step = 0; step < image.shape.pixels(); ++step) {
    const i64 i = options.order.reverse ? image.shape.pixels() - 1 - step : step;
    const Triple at = position_of(i, image.shape);
    Real& total =
        totals.samples[(at[2] % lines.depth * lines.height + at[1] % lines.height) * lines.width + at[0] % lines.width];
    const Real before = total;
    const Real sample = image.samples[i];
    if (options.op == Kind::Sum)
      total += std::isfinite(sample) ? sample : 0;
    else
      total = options.op == Kind::Min ? std::fmin(total, sample) : std::fmax(total, sample);
    result.samples[i] = options.order.exclusive ? before : total;
  }
  return options.last ? totals : result;
}

}  // namespace

TEST_CASE("scans and totals along every axis, in both directions, equal the plain loop") {
  ON_EACH_BACKEND(backend);
  const Axis axis = GENERATE(Axis::X, Axis::Y, Axis::Z, Axis::Flat);
  const auto [exclusive, reverse, last] =
      GENERATE(table<bool, bool, bool>({{false, false, false}, {true, true, false}, {false, false, true}}));
  std::vector<Shape> shapes = awkward_volumes();
  if (axis != Axis::Z)
    shapes.insert(shapes.end(), {{1, 1}, {1, 70}, {33, 5}, {256, 130}, {1025, 9}, {40000, 2}, {3, 20001}, {700, 300}});
  std::mt19937_64 random(1);
  for (const Shape& shape : shapes) {
    INFO("axis " << static_cast<int>(axis) << (reverse ? " reversed" : "") << (last ? " last" : ""));
    const Grid image = random_grid(random, shape, DType::F32, 0.2);
    const ScanOptions sum{Kind::Sum, {axis, exclusive, reverse}, {}, last};
    const ScanOptions high{Kind::Max, sum.order, {}, last};
    const Outcome outcome = scan_each(backend, image, {sum, high});
    const Grid scale = plain_scan(reference::magnitudes(image), sum, DType::F64);
    REQUIRE_SAME(outcome[0], plain_scan(image, sum, DType::F64), [&](i64 i) { return 1e-13 * scale.samples[i]; });
    REQUIRE_SAME(outcome[1], plain_scan(image, high, DType::F32));
  }
}

TEST_CASE("integer scans are exact, and keep the type that holds them") {
  ON_EACH_BACKEND(backend);
  const Axis axis = GENERATE(Axis::X, Axis::Y);
  std::mt19937_64 random(2);
  const Grid small = random_grid(random, {133, 70}, DType::U16);
  const Grid large = random_grid(random, small.shape, DType::I64);
  const std::vector<ScanOptions> scans{{Kind::Sum, {axis, true, false}, 10, false},
                                       {Kind::Sum, {axis, true, false}, 0.5, false},
                                       {Kind::Min, {axis, false, true}, 300, false},
                                       {Kind::Max, {axis, false, true}, -1, false}};
  const Outcome outcome = scan_each(backend, small, scans);
  const std::array types{DType::I64, DType::F64, DType::U16, DType::F64};
  for (std::size_t i = 0; i < scans.size(); ++i) CHECK_SAME(outcome[i], plain_scan(small, scans[i], types.at(i)));
  CHECK_SAME(scan_each(backend, large, {scans[2]})[0], plain_scan(large, scans[2], DType::I64));
}

TEST_CASE("an exclusive extreme starts from the initial value, or else from its type's limit") {
  ON_EACH_BACKEND(backend);
  const auto least = [&](DType type, std::optional<f64> init) {
    return scan_each(backend, Grid::parse(type, "5 3 4"), {{Kind::Min, {Axis::X, true, false}, init, false}})[0];
  };
  CHECK_SAME(least(DType::U8, {}), Grid::parse(DType::U8, "255 5 3"));
  CHECK_SAME(least(DType::U64, {}), Grid::parse(DType::U64, "18446744073709551615 5 3"));
  CHECK_SAME(least(DType::I64, 1e30), Grid::parse(DType::F64, "1e30 5 3"));
}

TEST_CASE("whole-image numbers skip missing samples, and a deviation survives a large mean") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(3);
  Grid image = random_grid(random, {301, 77}, DType::F64, 0.1);
  image = Grid::make(image.shape, DType::F64, [&](const Triple& at) { return image[at] + 1e9; });
  const std::vector<std::string> texts{"sum(a)", "mean(a)", "std(a)", "min(a)", "max(a)"};
  const Outcome outcome = calc_each(backend, texts, {{image}});
  const std::vector<Real>& all = image.samples;
  const std::array expected{reference::sum(all), reference::mean(all), std::sqrt(reference::covariance(all, all)),
                            reference::least(all), reference::greatest(all)};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    INFO(texts[i]);
    CHECK_SAME(outcome[i], Grid{{}, DType::F64, {expected.at(i)}}, [&](i64) { return 1e-13 * expected.at(i); });
  }
  const Outcome empty = calc_each(backend, texts, {{Grid::parse(DType::F64, "nan nan")}});
  for (std::size_t i = 0; i < texts.size(); ++i) CHECK_SAME(empty[i], Grid::parse(DType::F64, i == 0 ? "0" : "nan"));
}

TEST_CASE("float sums repeat to the bit") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(4);
  const Grid image = random_grid(random, {1031, 260}, DType::F64);
  const auto sums = [&] {
    return run(backend, {{image}}, [](Graph& graph, const Scope& scope) {
      Channels all = scan(scope.inputs.at("a"), {Kind::Sum, {Axis::Flat, false, false}, {}, false});
      for (const char* text : {"sat(a)", "sum(a)"})
        all.values.push_back(Expression(text).build(graph, scope).values[0]);
      return all;
    });
  };
  const Outcome first = sums();
  const Outcome again = sums();
  for (std::size_t i = 0; i < first.planes.size(); ++i) CHECK_SAME(again[i], first[i]);
}

}  // namespace sumac::test
