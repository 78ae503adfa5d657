#include <cmath>
#include <limits>

#include "engine/harness.hpp"
#include "sumac/graph/narrowing.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

/// An expression together with its value, worked out by the language's rules one operation at a time.
struct Sample {
  std::string text;
  Grid value;
  bool whole = false;
  Real low = 0;
  Real high = 0;
};

class RandomExpressions {
 public:
  RandomExpressions(u64 seed, const std::vector<Planes>& inputs) : random_(seed), inputs_(inputs) {}

  Sample make(int depth) {
    if (depth == 0) return leaf();
    const Sample a = make(depth - 1);
    if (random_() % 4 == 0) return unary(a);
    const Sample b = random_() % 4 == 0 ? number() : make(static_cast<int>(random_() % depth));
    if (random_() % 8 == 0) return conditional(make(depth - 1), a, b);
    return random_() % 2 == 0 ? binary(a, b) : binary(b, a);
  }

 private:
  const Shape& shape() const { return inputs_[0][0].shape; }

  Sample leaf() {
    const std::size_t choice = random_() % (inputs_.size() + 1);
    if (choice == inputs_.size()) {
      const auto last = static_cast<Real>(shape().width - 1);
      return {"x", Grid::make(shape(), DType::F32, [](const Triple& at) { return at[0]; }), true, 0, last};
    }
    const Grid& grid = inputs_[choice][0];
    return {std::string(1, static_cast<char>('a' + choice)), grid, !is_float(grid.type), lowest_of(grid.type),
            highest_of(grid.type)};
  }

  Sample number() {
    const f64 value = std::array{0.0, 1.0, 3.0, 0.375, 255.0, 7.5, 20000000.0}.at(random_() % 7);
    const Grid grid =
        Grid::make(shape(), value > 0x1p24 ? DType::F64 : DType::F32, [&](const Triple&) { return value; });
    return {fmt::format("{}", value), grid, value == std::floor(value), value, value};
  }

  static bool is_wide(const Sample& one) { return size_of(one.value.type) >= 4 && one.value.type != DType::F32; }
  static bool is_true(Real value) { return value != 0 && !std::isnan(value); }

  /// `ends` are the values that a whole result can reach, or none if it is not whole.
  template <class Function>
  Sample combine(const std::string& text, const Sample& a, const Sample& b, std::vector<Real> ends,
                 const Function& function) {
    Sample result{text, {}, a.whole && b.whole && !ends.empty(), 0, 0};
    if (result.whole) std::tie(result.low, result.high) = std::pair(std::ranges::min(ends), std::ranges::max(ends));
    const bool wide = is_wide(a) || is_wide(b) || std::max(-result.low, result.high) > 0x1p24;
    result.value = Grid::make(shape(), wide ? DType::F64 : DType::F32, [&](const Triple& at) -> Real {
      if (wide) return function(static_cast<f64>(a.value[at]), static_cast<f64>(b.value[at]));
      return function(static_cast<f32>(a.value[at]), static_cast<f32>(b.value[at]));
    });
    return result;
  }

  template <class Function>
  Sample test(const std::string& text, const Sample& a, const Sample& b, const Function& function) {
    return {text,
            Grid::make(shape(), DType::Bool, [&](const Triple& at) { return function(a.value[at], b.value[at]); }),
            true, 0, 1};
  }

  Sample unary(const Sample& a) {
    const auto call = [&](const char* name) { return fmt::format("{}({})", name, a.text); };
    switch (random_() % 7) {
      case 0: return combine(call("-"), a, a, {-a.low, -a.high}, [](auto p, auto) { return -p; });
      case 1: return combine(call("sqrt"), a, a, {}, [](auto p, auto) { return std::sqrt(p); });
      case 2: return combine(call("floor"), a, a, {a.low, a.high}, [](auto p, auto) { return std::floor(p); });
      case 3: return combine(call("round"), a, a, {a.low, a.high}, [](auto p, auto) { return std::nearbyint(p); });
      case 4: return test(call("!"), a, a, [](Real p, Real) { return !is_true(p); });
      case 5: return test(call("isnan"), a, a, [](Real p, Real) { return std::isnan(p); });
      default: return shifted(a);
    }
  }

  Sample shifted(const Sample& a) {
    const i64 dx = static_cast<i64>(random_() % 7) - 3;
    const i64 dy = static_cast<i64>(random_() % 5) - 2;
    const Grid value = Grid::make(shape(), a.value.type, [&](const Triple& at) {
      return a.value[{std::clamp<i64>(at[0] + dx, 0, shape().width - 1),
                      std::clamp<i64>(at[1] + dy, 0, shape().height - 1), 0}];
    });
    return {fmt::format("shift({}, {}, {})", a.text, dx, dy), value, a.whole, a.low, a.high};
  }

  Sample binary(const Sample& a, const Sample& b) {
    const auto infix = [&](const char* sign) { return fmt::format("({} {} {})", a.text, sign, b.text); };
    switch (random_() % 11) {
      case 0: return combine(infix("+"), a, b, {a.low + b.low, a.high + b.high}, std::plus{});
      case 1: return combine(infix("-"), a, b, {a.low - b.high, a.high - b.low}, std::minus{});
      case 2:
      case 3:
        return combine(infix("*"), a, b, {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high},
                       std::multiplies{});
      // The divisor's size is taken so that the sign of a zero, which nothing promises, cannot show.
      case 4:
        return combine(fmt::format("({} / abs({}))", a.text, b.text), a, b, {},
                       [](auto p, auto q) { return p / std::abs(q); });
      case 5:
        return combine(infix("%"), a, b, {0, b.low, b.high}, [](auto p, auto q) {
          const auto rest = std::fmod(p, q);
          return rest != 0 && (rest < 0) != (q < 0) ? rest + q : rest;
        });
      case 6:
        return combine(fmt::format("max({}, {})", a.text, b.text), a, b,
                       {std::max(a.low, b.low), std::max(a.high, b.high)},
                       [](auto p, auto q) { return std::isnan(q) ? q : std::max(p, q); });
      case 7: return test(infix("<"), a, b, std::less{});
      case 8: return test(infix("!="), a, b, std::not_equal_to{});
      case 9: return test(infix("&&"), a, b, [](Real p, Real q) { return is_true(p) && is_true(q); });
      default: return test(infix("||"), a, b, [](Real p, Real q) { return is_true(p) || is_true(q); });
    }
  }

  Sample conditional(const Sample& condition, const Sample& a, const Sample& b) {
    const std::string text = fmt::format("({} ? {} : {})", condition.text, a.text, b.text);
    Sample result = combine(text, a, b, {a.low, a.high, b.low, b.high}, [](auto p, auto) { return p; });
    const bool is_bool = a.value.type == DType::Bool && b.value.type == DType::Bool;
    result.value = Grid::make(shape(), is_bool ? DType::Bool : result.value.type, [&](const Triple& at) {
      return is_true(condition.value[at]) ? a.value[at] : b.value[at];
    });
    return result;
  }

  std::mt19937_64 random_;
  const std::vector<Planes>& inputs_;
};

/// The spacing of f32 or f64 numbers near `value`.
Real step_at(Real value, DType type) {
  return std::max<Real>(std::abs(value), type == DType::F32 ? 0x1p-126 : 0x1p-1022) *
         (type == DType::F32 ? 0x1p-23 : 0x1p-52);
}

Real narrowed(Real value, DType type) {
  if (type == DType::Bool) return value > 0.5;
  if (is_float(type)) return std::isfinite(value) ? std::clamp<Real>(value, lowest_of(type), highest_of(type)) : value;
  const Real highest = std::ldexp(Real{1}, static_cast<int>(8 * size_of(type)) - (is_signed(type) ? 1 : 0)) - 1;
  return std::isnan(value) ? 0 : std::clamp<Real>(std::nearbyint(value), lowest_of(type), highest);
}

}  // namespace

TEST_CASE("random expressions equal the plain evaluation, bit for bit") {
  ON_EACH_BACKEND(backend);
  const u64 seed = GENERATE(range(0, 12));
  std::mt19937_64 random(seed);
  const Shape shape = awkward_shapes().at(4 + seed % 5);
  std::vector<Planes> inputs;
  for (const DType type :
       {DType::U8, DType::F32, DType::I16, std::array{DType::F16, DType::F64, DType::I32}.at(seed % 3)}) {
    inputs.push_back({random_grid(random, shape, type, 0.05)});
  }
  RandomExpressions expressions(seed, inputs);
  std::vector<Sample> samples;
  std::vector<std::string> texts(16);
  for (int i = 0; i < 16; ++i) texts[i] = samples.emplace_back(expressions.make(1 + i % 4)).text;
  const Outcome outcome = calc_each(backend, texts, inputs);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    INFO("seed " << seed << ": " << texts[i]);
    CHECK_SAME(outcome[i], samples[i].value);
  }
}

TEST_CASE("functions are within 4 rounding steps of the true value") {
  ON_EACH_BACKEND(backend);
  const DType type = GENERATE(DType::F32, DType::F64);
  const std::vector<std::pair<std::string, Real (*)(Real, Real)>> functions = {
      {"exp(a)", [](Real a, Real) { return std::exp(a); }},
      {"log(a)", [](Real a, Real) { return std::log(a); }},
      {"log2(a)", [](Real a, Real) { return std::log2(a); }},
      {"log10(a)", [](Real a, Real) { return std::log10(a); }},
      {"sin(a)", [](Real a, Real) { return std::sin(a); }},
      {"cos(a)", [](Real a, Real) { return std::cos(a); }},
      {"tan(a)", [](Real a, Real) { return std::tan(a); }},
      {"asin(a)", [](Real a, Real) { return std::asin(a); }},
      {"acos(a)", [](Real a, Real) { return std::acos(a); }},
      {"atan(a)", [](Real a, Real) { return std::atan(a); }},
      {"atan2(a, b)", [](Real a, Real b) { return std::atan2(a, b); }},
      {"hypot(a, b)", [](Real a, Real b) { return std::hypot(a, b); }},
      {"pow(a, b)", [](Real a, Real b) { return std::pow(a, b); }},
      {"a^3", [](Real a, Real) { return a * a * a; }},
      {"ceil(a)", [](Real a, Real) { return std::ceil(a); }},
      {"sign(a)", [](Real a, Real) -> Real { return a > 0   ? 1
                                                    : a < 0 ? -1
                                                            : a; }}};
  std::mt19937_64 random(6);
  Grid first = random_grid(random, {200, 10}, type, 0.02);
  const Grid second = random_grid(random, first.shape, type, 0.02);
  first = Grid::make(first.shape, type, [&](const Triple& at) {
    return first[at] * std::array<Real, 10>{1, 1, 0.3, 0, 1e-42, 1e-9, 30, 300, 1e6, 1e30}.at(at[1]);
  });
  std::vector<std::string> texts;
  texts.reserve(functions.size());
  for (const auto& function : functions) texts.push_back(function.first);
  const Outcome outcome = calc_each(backend, texts, {{first}, {second}});
  for (std::size_t i = 0; i < functions.size(); ++i) {
    INFO(texts[i] << " in " << name_of(type));
    const Grid expected =
        Grid::make(first.shape, type, [&](const Triple& at) { return functions[i].second(first[at], second[at]); });
    CHECK_SAME(outcome[i], expected, [&](i64 at) { return 4 * step_at(expected.samples[at], type); });
  }
}

TEST_CASE("whole numbers stay exact, and fractions keep their digits beside f64") {
  ON_EACH_BACKEND(backend);
  const std::vector<Planes> inputs{{Grid::parse(DType::U8, "33 0 7")},
                                   {Grid::parse(DType::F64, "3 6 9")},
                                   {Grid::parse(DType::I64, "9007199254740993 1 -5")},
                                   {Grid::parse(DType::I64, "9007199254740992 1 -5")}};
  const Outcome outcome = calc_each(backend, {"3^a", "a^10", "b * (1/3)", "c == d", "c", "1 / -a"}, inputs);
  CHECK_SAME(outcome[0], Grid::parse(DType::F64, "5559060566555523 1 2187"));
  CHECK_SAME(outcome[1], Grid::parse(DType::F64, "1531578985264449 0 282475249"));
  CHECK_SAME(outcome[2], Grid::parse(DType::F64, "1 2 3"));
  CHECK_SAME(outcome[3], Grid::parse(DType::Bool, "0 1 1"));
  CHECK_SAME(outcome[4], inputs[2][0]);
  CHECK(outcome[5].samples[1] == INFINITY);
}

TEST_CASE("narrowing rounds, saturates and counts, from every type to every other") {
  ON_EACH_BACKEND(backend);
  const DType from = GENERATE(from_range(kAllDTypes));
  std::mt19937_64 random(7);
  const Grid noise = random_grid(random, {64, 3}, from, 0.1);
  const Grid image = Grid::make(noise.shape, from, [&](const Triple& at) -> Real {
    if (!is_float(from)) return std::trunc(std::ldexp(noise[at], at[1] == 0 ? 0 : static_cast<int>(-at[0])));
    return at[1] == 0 ? static_cast<Real>(at[0] - 32) / 2
                      : std::ldexp(noise[at], static_cast<int>(at[0] * at[1] * at[1] - 4));
  });
  const Outcome outcome = run(backend, {{image}}, [](Graph&, const Scope& scope) {
    Channels all;
    for (const DType to : kAllDTypes)
      all.values.push_back(narrow(scope.inputs.at("a"), to, Narrowing::Imposed).values[0]);
    return all;
  });
  std::size_t warning = 0;
  for (std::size_t i = 0; i < kAllDTypes.size(); ++i) {
    const DType to = kAllDTypes.at(i);
    INFO(name_of(from) << " to " << name_of(to));
    const Grid expected = Grid::make(image.shape, to, [&](const Triple& at) { return narrowed(image[at], to); });
    CHECK_SAME(outcome[i], expected);
    i64 changed = 0;
    for (std::size_t at = 0; at < image.samples.size(); ++at) {
      changed += expected.samples[at] != image.samples[at] && !std::isnan(expected.samples[at]) ? 1 : 0;
    }
    if (changed > 0)
      CHECK_THAT(outcome.warnings.at(warning++), mentions(fmt::format("to {} changed {} value", name_of(to), changed)));
  }
  CHECK(outcome.warnings.size() == warning);
}

TEST_CASE("f64 rounds to i64 on both sides of where it runs out of fractions") {
  ON_EACH_BACKEND(backend);
  // A row has one value, so that whole vectors lie on one side.
  const Grid image = Grid::make({256, 72}, DType::F64, [](const Triple& at) {
    const i64 row = at[1];
    return (row % 2 == 0 ? 1 : -1) *
           (std::ldexp(Real{1}, static_cast<int>(50 + row / 18)) + static_cast<Real>(row / 2 % 9 - 4) / 2);
  });
  const Outcome outcome = run(backend, {{image}}, [](Graph&, const Scope& scope) {
    return narrow(scope.inputs.at("a"), DType::I64, Narrowing::Imposed);
  });
  CHECK_SAME(outcome[0],
             Grid::make(image.shape, DType::I64, [&](const Triple& at) { return narrowed(image[at], DType::I64); }));
}

TEST_CASE("a narrowing warning gives the largest change, and f64 rounds to half only once") {
  ON_EACH_BACKEND(backend);
  const auto to = [&](DType type, const std::string& samples) {
    return run(backend, {{Grid::parse(DType::F64, samples)}},
               [&](Graph&, const Scope& scope) { return narrow(scope.inputs.at("a"), type, Narrowing::Imposed); });
  };
  CHECK_THAT(to(DType::U8, "-3 100 260.5 nan").warnings.at(0), mentions("changed 3 values, by at most 5.5;"));
  CHECK_SAME(to(DType::F16, "2049.0000001")[0], Grid::parse(DType::F16, "2050"));
}

TEST_CASE("an expression is one step, and a very long one is cut without changing it") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(8);
  const Grid a = random_grid(random, {1000, 37}, DType::U8);
  const Outcome three = calc(backend, "A + B + C", {{a}, {a}, {a}});
  CHECK(three.steps == 1);
  CHECK_SAME(three[0], Grid::make(a.shape, DType::F32, [&](const Triple& at) { return 3 * a[at]; }));

  std::string text = "a";
  for (int i = 1; i < 2000; ++i) text += "+a";
  const Outcome many = calc(backend, text, {{a}});
  CHECK(many.steps > 1);
  CHECK_SAME(many[0], Grid::make(a.shape, DType::F32, [&](const Triple& at) { return 2000 * a[at]; }));
}

TEST_CASE("positions, broadcast slices and far or periodic shifts read the right pixel") {
  ON_EACH_BACKEND(backend);
  const bool joined = GENERATE(false, true);
  std::mt19937_64 random(9);
  Scope scope;
  scope.periodic = {joined, false, joined};
  for (const Shape& shape : awkward_volumes()) {
    const Grid volume = random_grid(random, shape, DType::I16);
    const Grid slice = random_grid(random, {shape.width, shape.height}, DType::U8);
    const Outcome outcome = calc_each(backend, {"index - (z*height + y)*width - x", "a - b", "shift(a, 70, -1, -7)"},
                                      {{volume}, {slice}}, scope);
    const auto moved = [&](i64 at, int axis) {
      return scope.periodic.at(axis) ? (at % shape[axis] + shape[axis]) % shape[axis]
                                     : std::clamp<i64>(at, 0, shape[axis] - 1);
    };
    CHECK_SAME(outcome[0], Grid::make(shape, DType::F64, [](const Triple&) { return 0; }));
    CHECK_SAME(outcome[1],
               Grid::make(shape, DType::F32, [&](const Triple& at) { return volume[at] - slice[{at[0], at[1], 0}]; }));
    CHECK_SAME(outcome[2], Grid::make(shape, DType::I16, [&](const Triple& at) {
                 return volume[{moved(at[0] + 70, 0), moved(at[1] - 1, 1), moved(at[2] - 7, 2)}];
               }));
  }
}

}  // namespace sumac::test
