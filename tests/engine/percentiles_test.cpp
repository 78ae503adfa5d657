#include <cmath>

#include "engine/banding.hpp"
#include "reference/objects.hpp"
#include "reference/reference.hpp"
#include "sumac/graph/scans.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

std::vector<DType> types_for(const Backend& backend) {
  if (is_slow(backend)) return {DType::U16, DType::F32};
  return {kAllDTypes.begin(), kAllDTypes.end()};
}

/// Within the rounding of the result's type, at the size of what it lies between.
void check_close(const Grid& actual, const std::vector<Real>& expected, Real scale = 0) {
  const Real rounding = actual.type == DType::F32 ? 0x1p-23L : 0x1p-46L;
  CHECK_SAME(actual, {actual.shape, actual.type, expected},
             [&](i64 i) { return rounding * (scale + std::abs(expected[i])); });
}

TEST_CASE("the percentiles of an image are those of its sorted samples") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(1);
  for (const DType type : types_for(backend)) {
    for (const Shape& shape :
         {Shape{1, 1}, Shape{2, 1}, Shape{37, 5, 3}, is_slow(backend) ? Shape{50, 21} : Shape{501, 300}}) {
      INFO(name_of(type) << ' ' << to_string(shape));
      const Grid image = random_grid(random, shape, type, 0.1);
      for (const f64 percent : {0.0, 12.5, 50.0, 100.0}) {
        check_close(calc(backend, fmt::format("percentile(a, {})", percent), {{image}})[0],
                    {reference::percentile(image.samples, percent)});
      }
    }
  }
}

TEST_CASE("a percentile that falls on a sample is that sample") {
  ON_EACH_BACKEND(backend);
  const Grid ramp =
      Grid::make({1001}, DType::F32, [](const Triple& at) { return at[0] < 1000 ? Real(at[0]) : INFINITY; });
  CHECK(calc(backend, "percentile(a, 99.9)", {{ramp}})[0].samples[0] == 999);
  CHECK(calc(backend, "percentile(a, 0.7)", {{ramp}})[0].samples[0] == 7);
  CHECK(calc(backend, "percentile(-a, 0.05)", {{ramp}})[0].samples[0] == -INFINITY);
  CHECK(std::isnan(calc(backend, "median(a)", {{Grid::parse(DType::F32, "nan nan")}})[0].samples[0]));
  CHECK_THROWS_WITH(calc(backend, "percentile(a, 100.5)", {{ramp}}), mentions("from 0 to 100"));
  CHECK_THROWS_WITH(calc(backend, "percentile(a, x)", {{ramp}}), mentions("one number"));
}

TEST_CASE("Otsu's threshold is the best of every value, or of 256 bins") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(2);
  for (const DType type : types_for(backend)) {
    for (const Shape& shape : {Shape{1, 1}, Shape{9, 1}, is_slow(backend) ? Shape{31, 9, 4} : Shape{310, 90, 4}}) {
      INFO(name_of(type) << ' ' << to_string(shape));
      const Grid image = random_grid(random, shape, type, 0.1);
      const bool by_value = !is_float(type) && size_of(type) <= 2;
      check_close(calc(backend, "otsu(a)", {{image}})[0], {reference::otsu(image.samples, by_value)},
                  is_float(type) || by_value ? 0 : highest_of(type));
    }
  }
  CHECK(calc(backend, "otsu(a)", {{Grid::parse(DType::U16, "10 10 10 500 990 990 990")}})[0].samples[0] == 10);
  CHECK(calc(backend, "otsu(a - b)", {{Grid::parse(DType::U16, "0 3 9000")}, {Grid::parse(DType::U16, "7 7 7")}})[0]
            .samples[0] == -4);
}

TEST_CASE("each line has its mean, deviation and percentiles") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(3);
  using Kind = Statistic::Kind;
  for (const Shape& shape :
       is_slow(backend) ? std::vector<Shape>{{9, 4, 5}} : std::vector<Shape>{{9, 4, 5}, {130, 70}, {1, 6}}) {
    const Grid image = random_grid(random, shape, shape.is_volume() ? DType::F64 : DType::I16, 0.2);
    for (const Axis axis : {Axis::X, Axis::Y, Axis::Z}) {
      const Shape reduced = reduced_shape(shape, axis);
      const Grid line_numbers = Grid::make(shape, DType::I64, [&](Triple at) {
        at.at(static_cast<int>(axis)) = 0;
        return (at[2] * reduced.height + at[1]) * reduced.width + at[0];
      });
      for (const Kind kind : {Kind::Mean, Kind::Deviation, Kind::Percentile}) {
        INFO(to_string(shape) << ", axis " << static_cast<int>(axis) << ", kind " << static_cast<int>(kind));
        std::vector<Real> expected;
        for (const auto& [line, pixels] : reference::pixels_by_key(line_numbers)) {
          std::vector<Real> samples;
          for (const i64 index : pixels) samples.push_back(image.samples[index]);
          expected.push_back(kind == Kind::Mean        ? reference::mean(samples)
                             : kind == Kind::Deviation ? std::sqrt(reference::covariance(samples, samples))
                                                       : reference::percentile(samples, 30));
        }
        const Outcome outcome = run(backend, {{image}}, [&](Graph&, const Scope& scope) {
          return Channels{{line_statistic(scope.inputs.at("a").values[0], {kind, 30}, axis)}, {}, "", {}, {}};
        });
        REQUIRE(outcome[0].shape == reduced);
        check_close(outcome[0], expected, 1);
      }
    }
  }
}

}  // namespace
}  // namespace sumac::test
