// Bands, threads, readers, scratch files and fusion never change the bytes. The other tests check whole images against
// plain loops, so here the whole image is the reference.
#include <algorithm>
#include <cmath>

#include "engine/banding.hpp"
#include "sumac/graph/lists.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/graph/normals.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/graph/tables.hpp"
#include "sumac/graph/windows.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Results = std::vector<std::vector<Value>>;
using Random = std::mt19937_64;

i64 between(Random& random, i64 low, i64 high) { return low + static_cast<i64>(random() % (high - low + 1)); }

template <class T>
T one_of(Random& random, const std::vector<T>& choices) {
  return choices[random() % choices.size()];
}

/// Of so many magnitudes that every order of addition gives other bits.
Grid spread_grid(Random& random, const Shape& shape, DType type = DType::F32) {
  if (!is_float(type)) return random_grid(random, shape, type);
  return Grid::make(shape, type, [&](const Triple&) -> Real {
    return random() % 200 == 0 ? NAN
                               : std::ldexp(static_cast<f64>(between(random, -9999, 9999)) / 7,
                                            static_cast<int>(between(random, -30, 10)));
  });
}

Banding random_banding(Random& random, const Shape& shape) {
  Banding banding;
  // Each band waits for a GPU, so very many would take minutes.
  const i64 thinnest = 1 + shape.layers() / 3000;
  banding.limits.band =
      one_of<i64>(random, {thinnest, thinnest + between(random, 1, 8), between(random, thinnest, shape.layers())});
  if (random() % 2 == 0) banding.limits.host_bytes = banding.limits.device_bytes = 1;
  banding.access = static_cast<io::Reader::Access>(random() % 3);
  banding.grain = one_of<i64>(random, {1, 4, 13});
  banding.phase = between(random, 0, banding.grain - 1);
  banding.threads = one_of<int>(random, {1, 2, 5});
  return banding;
}

/// All that differs, in words.
std::string differences(const Streamed& actual, const Streamed& expected) {
  std::string text = actual.messages == expected.messages ? "" : actual.messages + " is not " + expected.messages;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (actual.values[i] == expected.values[i]) continue;
    text += fmt::format("value {} has {} of {} bytes, and differs from byte {}. ", i, actual.values[i].size(),
                        expected.values[i].size(),
                        std::ranges::mismatch(actual.values[i], expected.values[i]).in1 - actual.values[i].begin());
  }
  return text;
}

void check_bands(Backend& backend, Random& random, const std::vector<Planes>& inputs, const BuildResults& build,
                 const Scope& scope = {}) {
  const Shape& shape = inputs[0][0].shape;
  const Streamed whole = stream(backend, inputs, build, {{.band = shape.layers() + 1}}, scope);
  REQUIRE(whole.bands_taken > 0);
  for (int trial = 0; trial < (is_slow(backend) ? 1 : 3); ++trial) {
    const Banding banding = random_banding(random, shape);
    INFO(fmt::format("{} in bands of {}, limit {}, access {}, grain {}, phase {}, {} threads", to_string(shape),
                     *banding.limits.band, banding.limits.host_bytes, static_cast<int>(banding.access), banding.grain,
                     banding.phase, banding.threads));
    REQUIRE(differences(stream(backend, inputs, build, banding, scope), whole).empty());
  }
}

BuildResults of_input(const std::function<Channels(const Channels&)>& build) {
  return [=](Graph&, const Scope& scope) { return Results{build(scope.inputs.at("a")).values}; };
}

std::string random_expression(Random& random, const Shape& shape, bool periodic, int depth) {
  if (depth == 0) return one_of<std::string>(random, {"a", "a", "b", "(a * y)", "(a + index)"});
  const auto inner = [&] {
    return random_expression(random, shape, periodic, static_cast<int>(between(random, 0, depth - 1)));
  };
  const auto radii = [&](i64 most) {
    return fmt::format("{}, {}{}", between(random, 0, most), between(random, 0, most),
                       shape.is_volume() ? fmt::format(", {}", between(random, 0, 3)) : "");
  };
  const std::string first = inner();
  switch (random() % (periodic ? 5 : 10)) {
    case 0: return fmt::format("({} {} {})", first, one_of<std::string>(random, {"+", "-", "*"}), inner());
    case 1:
      return fmt::format("shift({}, {}, {}{})", first, between(random, -3, 3),
                         between(random, -shape.height - 1, shape.height + 1) / between(random, 1, 9),
                         shape.is_volume() ? fmt::format(", {}", between(random, -4, 4)) : "");
    case 2:
      return fmt::format("({} + {}({}))", inner(), one_of<std::string>(random, {"mean", "std", "sum", "max"}), first);
    case 3: return fmt::format("{}(around({}))", one_of<std::string>(random, {"sum", "min"}), first);
    case 4: return fmt::format("sat({})", first);
    case 5: return fmt::format("satmean({}, {})", first, one_of<std::string>(random, {"2", "0", "(x + y) % 7"}));
    case 6:
      return fmt::format(fmt::runtime(one_of<std::string>(random, {"distance({} > 0)", "nearest({} * (index % 9 == 0))",
                                                                   "watershed({}, index % 50 == 0 ? index : 0)"})),
                         first);
    default:
      return fmt::format("{}({}, {})",
                         one_of<std::string>(random, {"boxsum", "boxmean", "boxstd", "boxmax", "boxmedian", "gauss"}),
                         first, radii(one_of<i64>(random, {3, 3, 40})));
  }
}

TEST_CASE("random expressions have the same bytes in any bands") {
  ON_EACH_BACKEND(backend);
  const int cases = is_slow(backend) ? 6 : backend.is_host() ? 150 : 30;
  for (int seed = 0; seed < cases; ++seed) {
    Random random(seed);
    const Shape shape =
        one_of<Shape>(random, {{between(random, 1, 70), between(random, 1, 300)},
                               {between(random, 100, 400), between(random, 2, 60)},
                               {between(random, 1, 40), between(random, 1, 20), between(random, 2, 24)}});
    Scope scope;
    if (random() % 4 == 0) scope.periodic = {random() % 2 == 0, true, true};
    const std::string expression = "a + b + " + random_expression(random, shape, scope.periodic[1], 3);
    INFO("seed " << seed << ": " << expression);
    const Shape second = random() % 3 == 0 ? Shape{shape.width, shape.height} : shape;
    check_bands(
        backend, random,
        {{spread_grid(random, shape)}, {spread_grid(random, second, one_of<DType>(random, {DType::U8, DType::F64}))}},
        results_of(expression), scope);
  }
}

TEST_CASE("tables carry from band to band") {
  ON_EACH_BACKEND(backend);
  Random random(1);
  std::vector<Shape> shapes = {{132, 700}, {9, 7, 11}};
  if (!is_slow(backend))
    shapes.insert(shapes.end(), {{1100, 600}, {4200, 70}, {1, 300000}, {333, 1}, {70, 300, 3}, {300, 220, 19}});
  for (const Shape& shape : shapes) {
    for (const DType type : {DType::F32, DType::U8}) {
      const bool pad = random() % 2 == 0;
      check_bands(backend, random, {{spread_grid(random, shape, type)}},
                  of_input([&](const Channels& a) { return sat(a, {pad, {}, {}}); }));
    }
    const Planes points{spread_grid(random, shape), spread_grid(random, shape)};
    check_bands(backend, random, {points}, of_input([](const Channels& a) { return moments(a); }));
  }
}

/// Each axis is a case of its own, so that a GPU compiles their many kernels side by side.
void check_scans_along(Axis axis) {
  ON_EACH_BACKEND(backend);
  Random random(2);
  std::vector<Shape> shapes = {{37, 620}};
  if (!is_slow(backend))
    shapes.insert(shapes.end(), {{333, 1700}, {8200, 70}, {1, 600000}, {150, 130, 30}, {5, 3, 900}, {780, 701, 2}});
  for (const Shape& shape : shapes) {
    const Planes input{spread_grid(random, shape)};
    for (const int form : {0, 1, 2}) {
      const ScanOptions options{Fold::Kind::Sum, {axis, random() % 2 == 0, form == 1}, {}, form == 2};
      INFO("form " << form);
      check_bands(backend, random, {input}, of_input([&](const Channels& a) { return scan(a, options); }));
    }
  }
}

TEST_CASE("scans and reductions along x carry from band to band") { check_scans_along(Axis::X); }
TEST_CASE("scans and reductions along y carry from band to band") { check_scans_along(Axis::Y); }
TEST_CASE("scans and reductions along z carry from band to band") { check_scans_along(Axis::Z); }
TEST_CASE("scans and reductions along the flat line carry from band to band") { check_scans_along(Axis::Flat); }

TEST_CASE("windows of every size reach across bands") {
  ON_EACH_BACKEND(backend);
  Random random(3);
  const Planes tall{spread_grid(random, {is_slow(backend) ? 5 : 45, 2500})};
  for (const char* window :
       {"boxmean(a, 2)", "boxsum(a, 1, 70)", "boxsum(a, 1, 170)", "boxmean(a, 0, 700)", "boxstd(a, 0, 90)"}) {
    INFO(window);
    check_bands(backend, random, {tall}, results_of(window));
  }
  check_bands(backend, random, {{spread_grid(random, {12, 9, 90})}}, results_of("boxvar(a, 1, 1, 12)"));
  const Shape grid{40, 50};
  const Planes points{spread_grid(random, grid), spread_grid(random, grid), spread_grid(random, grid)};
  NormalsOptions options;
  options.radius = 2;
  if (!is_slow(backend)) options.edge = 1e6;
  check_bands(backend, random, {points}, of_input([&](const Channels& a) { return normals(a, options); }));
}

TEST_CASE("lists are whole and in order across bands") {
  ON_EACH_BACKEND(backend);
  Random random(4);
  for (const Shape& shape : {Shape{67, 90}, Shape{35, 9, 12}}) {
    const std::vector<Planes> inputs{{spread_grid(random, shape)}, {spread_grid(random, shape, DType::U8)}};
    const auto evaluate = [](const char* text, Graph& graph, const Scope& scope) {
      return Expression(text).build(graph, scope);
    };
    for (const bool joined : {false, true}) {
      Scope scope;
      scope.periodic = {joined, joined, joined};
      check_bands(
          backend, random, inputs,
          [&](Graph& graph, const Scope& names) {
            const Channels predicate = evaluate("a < 0 && !any(around(b) > 250)", graph, names);
            return Results{mask(predicate, shape, {{"v", evaluate("shift(a, 0, 2) - mean(a)", graph, names)}}).values,
                           {mask_count(predicate, shape)}};
          },
          scope);
    }
    for (const char* key : {"b % 40", "(b % 9) * 2^40"}) {
      check_bands(backend, random, inputs, [&](Graph& graph, const Scope& names) {
        const Split lists = split({evaluate(key, graph, names),
                                   evaluate("sign(a)", graph, names),
                                   true,
                                   {},
                                   {{"v", evaluate("boxmean(a, 1)", graph, names)}}},
                                  shape);
        return Results{lists.extremes.values, lists.rest.values};
      });
    }
  }
}

TEST_CASE("objects, keys and ranks reach across bands") {
  ON_EACH_BACKEND(backend);
  Random random(6);
  for (const Shape& shape : {Shape{67, 90}, Shape{35, 9, 12}}) {
    const std::vector<Planes> inputs{{spread_grid(random, shape)}, {spread_grid(random, shape, DType::U8)}};
    for (const char* expression : {"k = label(b > otsu(b) + 40); keycount(k) > 3 ? keystd(a, k) : median(a)",
                                   "boxmax(label(fillholes(b > 90)), 2) + keymedian(a, b % 7 * 2^40)"}) {
      INFO(expression);
      if (!is_slow(backend) || !shape.is_volume()) check_bands(backend, random, inputs, results_of(expression));
    }
  }
  check_bands(backend, random, {{spread_grid(random, {35, 9, 12})}}, of_input([](const Channels& a) {
                return Channels{{line_statistic(a.values[0], {Statistic::Kind::Percentile}, Axis::Y)}, {}, "", {}, {}};
              }));
}

TEST_CASE("a sum rounds alike whatever shares its step") {
  ON_EACH_BACKEND(backend);
  Random random(5);
  const Shape shape = is_slow(backend) ? Shape{300, 40} : Shape{1900, 330};
  const std::vector<Planes> inputs{{spread_grid(random, shape)}, {spread_grid(random, shape)}};
  const std::vector<std::vector<std::string>> groups = {
      {"boxsum(a, 5)", "boxstd(a, 5)", "boxmean(b, 5)", "boxmax(b, 5)"},
      {"sat(a)", "sat(b)", "sat(a * b)"},
      {"sum(a)", "sum(b * x)", "max(a)", "sum(sqrt(abs(b)) + a * b - a / b)", "min(b)", "sum(b)", "sum(a * a)"}};
  for (const std::vector<std::string>& group : groups) {
    const Outcome together = calc_each(backend, group, inputs);
    for (std::size_t i = 0; i < 2; ++i) {
      INFO(group[i]);
      CHECK_SAME(together[i], calc(backend, group[i], inputs)[0]);
    }
  }
}

TEST_CASE("no band is handed out once the run is bound to fail") {
  ON_EACH_BACKEND(backend);
  const Planes input{Grid::make({8, 4000}, DType::U32, [](const Triple&) { return 1 << 20; })};
  const BuildResults table = of_input([](const Channels& a) { return sat(a, {false, DType::U32, {}}); });
  const Streamed streamed = stream(backend, {input}, table, {{.band = 64}});
  CHECK_THAT(streamed.messages, mentions("reaches 33554432000"));
  // Row 511 is the first whose last entry is 2^32.
  CHECK(streamed.values[0].size() < 512 * 8 * sizeof(u32));
}

}  // namespace
}  // namespace sumac::test
