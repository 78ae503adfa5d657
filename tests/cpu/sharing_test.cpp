// Images large enough to be cut into bands, tiles and wavefronts, and to be written around the cache.
#include <hwy/targets.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "sumac/backend/cpu/backend.hpp"
#include "sumac/engine/run.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/lists.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/graph/tables.hpp"
#include "sumac/lang/expression.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Build = std::function<Value(const Channels&)>;

struct Input {
  Shape shape;
  Buffer plane;
  i64 missing = 0;

  f32& operator[](i64 index) const { return plane.as<f32>()[index]; }
};

/// Whole numbers add up exactly in any order; spread over many magnitudes, every order gives other bits.
enum class Numbers { Whole, Spread };

Input random_input(const Shape& shape, Numbers numbers, u32 one_missing_in = 1000) {
  Input input{shape, Buffer::allocate(shape.pixels() * sizeof(f32))};
  std::minstd_rand random(shape.pixels());
  for (i64 i = 0; i < shape.pixels(); ++i) {
    input[i] = static_cast<f32>(random() % 2001) - 1000;
    if (numbers == Numbers::Spread) input[i] /= static_cast<f32>(u64{3} << random() % 50);
    if (one_missing_in == 0 || random() % one_missing_in != 0) continue;
    input[i] = NAN;
    ++input.missing;
  }
  return input;
}

struct Output {
  std::vector<f64> samples;
  std::string warnings;
};

Output run(const Input& input, const Build& build, int threads = 5) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  const std::unique_ptr<Backend> backend = cpu::make_backend();
  Graph graph;
  const Value value = build(graph.input({"a", input.shape, DType::F32, {"Y"}, {}, {}}));
  const Executable executable(graph, {&value, 1}, *backend);
  Output output;
  const Buffer result = tbb::task_arena(threads).execute([&] {
    return run_in_memory(executable, Source::of({input.plane}),
                         {graph.checks(), [&](const std::string& text) { output.warnings += text; }})
        .at(0);
  });
  output.samples.resize(result.size() / size_of(value.type()));
  for (i64 i = 0; i < std::ssize(output.samples); ++i)
    output.samples[i] = sample_as_f64(result.data(), value.type(), i);
  return output;
}

/// The first index at which they differ, or -1. All NaNs are equal.
i64 first_difference(const std::vector<f64>& left, const std::vector<f64>& right) {
  const auto same = [](f64 a, f64 b) { return bits_as<u64>(a) == bits_as<u64>(b) || (std::isnan(a) && std::isnan(b)); };
  const auto [in_left, in_right] = std::ranges::mismatch(left, right, same);
  return in_left == left.end() && in_right == right.end() ? -1 : in_left - left.begin();
}

Channels evaluate(const std::string& text, const Channels& image, const Periodic& periodic = {}) {
  Scope scope;
  scope.inputs["a"] = image;
  scope.periodic = periodic;
  return Expression(text).build(image.values[0].graph(), scope);
}

Build calc(const std::string& text) {
  return [text](const Channels& image) { return evaluate(text, image).values[0]; };
}

Build running(Fold::Kind op, const ScanOrder& order, bool last = false) {
  return [=](const Channels& image) { return scan(image, {op, order, {}, last}).values[0]; };
}

/// The running sums along an axis, and each line's total.
std::pair<std::vector<f64>, std::vector<f64>> plain_sums(std::vector<f64> samples, const Shape& shape,
                                                         const ScanOrder& order) {
  const auto axis = static_cast<int>(order.axis);
  const i64 stride = std::array{i64{1}, shape.width, shape.width * shape.height, i64{1}}[axis];
  const i64 length = order.axis == Axis::Flat ? shape.pixels() : shape[axis];
  std::vector<f64> totals(shape.pixels() / length);
  for (i64 step = 0; step < shape.pixels(); ++step) {
    const i64 i = order.reverse ? shape.pixels() - 1 - step : step;
    f64& total = totals[i / (stride * length) * stride + i % stride];
    const f64 before = total;
    total += std::isnan(samples[i]) ? 0 : samples[i];
    samples[i] = order.exclusive ? before : total;
  }
  return {samples, totals};
}

std::vector<f64> samples_of(const Input& input) { return {&input[0], &input[0] + input.shape.pixels()}; }

}  // namespace

TEST_CASE("a table is exact however it is shared out, and counts each missing sample once") {
  const Shape shape = GENERATE(Shape{1024, 2050}, Shape{1027, 2050}, Shape{100, 6001}, Shape{300, 1000, 2},
                               Shape{9001, 9}, Shape{3, 200000});
  CAPTURE(to_string(shape));
  const Input input = random_input(shape, Numbers::Whole);
  std::vector<f64> expected = samples_of(input);
  for (const Axis axis : {Axis::X, Axis::Y, Axis::Z}) expected = plain_sums(expected, shape, {axis}).first;
  const Output table = run(input, [](const Channels& image) { return sat(image).values[0]; });
  CHECK(first_difference(table.samples, expected) == -1);
  CHECK_THAT(table.warnings, mentions(fmt::format("skipped {} ", input.missing)));
}

TEST_CASE("a volume's table has the same bytes in one step as in two") {
  const Shape shape = GENERATE(Shape{300, 290, 3}, Shape{1, 66000, 2}, Shape{66000, 1, 3}, Shape{5, 14000, 9});
  const Input input = random_input(shape, Numbers::Spread);
  const Output alone = run(input, calc("sat(a)"));
  CHECK(first_difference(run(input, calc("sat(a)"), 1).samples, alone.samples) == -1);
  // Two tables share their steps.
  CHECK(first_difference(run(input, calc("sat(a > 0) < 0 ? sat(2 * a) : sat(a)")).samples, alone.samples) == -1);
}

TEST_CASE("a table of integers is the same by columns and by bands") {
  const Shape shape{4123, 260};
  const Input input = random_input(shape, Numbers::Whole);
  std::vector<f64> expected = samples_of(input);
  for (f64& sample : expected) sample = sample > 0 ? 1 : 0;
  for (const Axis axis : {Axis::X, Axis::Y}) expected = plain_sums(expected, shape, {axis}).first;
  const auto table = [](const Channels& image) { return sat(evaluate("a > 0", image)).values[0]; };
  for (const int threads : {1, 2, 5}) CHECK(first_difference(run(input, table, threads).samples, expected) == -1);
}

TEST_CASE("a term of a moment table has the same bytes with the other terms and without them") {
  const Shape shape = GENERATE(Shape{1032, 400}, Shape{1027, 300}, Shape{5000, 20});
  const bool computed = GENERATE(false, true);
  const Input input = random_input(shape, Numbers::Spread);
  const auto terms = [&](const Channels& image) {
    return moments(computed ? evaluate("[a, a / 3, a * a]", image) : image).values;
  };
  const auto last_of_all = [&](const Channels& image) {
    const std::vector<Value> all = terms(image);
    Value last = all.back();
    for (const Value& term : all) last = choose(term < INFINITY, last, term);
    return last;
  };
  const Output together = run(input, last_of_all);
  const Output alone = run(input, [&](const Channels& image) { return terms(image).back(); });
  CHECK(first_difference(together.samples, alone.samples) == -1);
  CHECK_THAT(together.warnings, mentions(fmt::format("skipped {} ", input.missing)));
}

TEST_CASE("scans and reductions carry across bands, in every order") {
  using Lines = std::pair<Shape, Axis>;
  const auto [shape, axis] =
      GENERATE(Lines{{270001, 2}, Axis::X}, Lines{{37, 7200, 2}, Axis::Y}, Lines{{20, 13, 2100}, Axis::Z},
               Lines{{811, 700}, Axis::Flat}, Lines{{9001, 20}, Axis::Y}, Lines{{3, 50000}, Axis::X});
  CAPTURE(to_string(shape));
  const Input input = random_input(shape, Numbers::Whole);
  for (const bool exclusive : {false, true}) {
    for (const bool reverse : {false, true}) {
      const ScanOrder order{axis, exclusive, reverse};
      const std::vector<f64> expected = plain_sums(samples_of(input), shape, order).first;
      CHECK(first_difference(run(input, running(Fold::Kind::Sum, order)).samples, expected) == -1);
    }
  }
  const std::vector<f64> totals = plain_sums(samples_of(input), shape, {axis}).second;
  CHECK(first_difference(run(input, running(Fold::Kind::Sum, {axis}, true)).samples, totals) == -1);
}

TEST_CASE("float sums have the same bytes at any thread count") {
  const Shape shape = GENERATE(Shape{2100, 130}, Shape{150, 1900});
  const Input input = random_input(shape, Numbers::Spread, 50000);
  for (const Build& build :
       {calc("sat(a)"), calc("sum(a)"), calc("boxsum(a, 6)"), calc("boxvar(a, 2)"),
        running(Fold::Kind::Sum, {Axis::Flat}), running(Fold::Kind::Sum, {Axis::Y, false, true})}) {
    const Output alone = run(input, build, 1);
    for (const int threads : {2, 7}) CHECK(first_difference(run(input, build, threads).samples, alone.samples) == -1);
  }
}

TEST_CASE("each key's first least pixel wins, whether or not threads share their arrays") {
  const Shape shape{1000, 700};
  const i64 keys = GENERATE(3, 40000, 100000);
  const Input input = random_input(shape, Numbers::Whole, 0);
  std::vector<f64> expected(keys);
  for (i64 i = 0; i < shape.pixels(); ++i) {
    f64& best = expected[i % keys];
    if (i < keys || input[i] < input[static_cast<i64>(best)]) best = static_cast<f64>(i);
  }
  const auto winners = [&](const Channels& image) {
    const std::vector<Emit> place{{"place", evaluate("index + 0 * a", image)}};
    const Channels key = evaluate(fmt::format("(index + 0 * a) % {}", keys), image);
    return split({key, image, false, {}, place}, shape).extremes.values.back();
  };
  CHECK(first_difference(run(input, winners).samples, expected) == -1);
}

TEST_CASE("a window finds a missing sample late in a tile") {
  const Shape shape = GENERATE(Shape{1500, 600}, Shape{300, 140, 9});
  const Input input = random_input(shape, Numbers::Whole, 0);
  for (const i64 index : {shape.pixels() / 3 + 77, shape.pixels() - 5}) input[index] = NAN;
  CHECK(first_difference(run(input, calc("boxsum(isfinite(a), 3)")).samples,
                         run(input, calc("satsum(isfinite(a), 3)")).samples) == -1);
  CHECK(first_difference(run(input, calc("boxmean(a, 3)")).samples, run(input, calc("satmean(a, 3)")).samples) == -1);
}

TEST_CASE("a window has the same bytes whether or not its tile misses a sample") {
  const Shape shape{300, 70};
  const Input input = random_input(shape, Numbers::Spread, 0);
  const Input holed = random_input(shape, Numbers::Spread, 0);
  holed[0] = NAN;
  for (const i64 radius : {1, 3, 4, 15}) {
    for (const char* form : {"boxmean(a, {})", "boxvar(a * 1e30, {})", "boxcov(a * 1e30, x * a, {})"}) {
      const std::string text = fmt::format(fmt::runtime(form), radius);
      const Build build = calc(fmt::format("x > {0} || y > {0} ? {1} : 0", radius, text));
      INFO(text);
      CHECK(first_difference(run(holed, build).samples, run(input, build).samples) == -1);
    }
  }
}

TEST_CASE("a division by one number is rounded as any other") {
  const Input input = random_input({4096, 16}, Numbers::Whole, 0);
  std::mt19937 random(1);
  for (i64 i = 0; i < input.shape.pixels(); ++i) input[i] = bits_as<f32>(static_cast<u32>(random()));
  for (i64 i = 0; i < 4096; ++i) input[i] = bits_as<f32>(static_cast<u32>(i / 2 | i << 31U));
  input[4096] = INFINITY;
  input[4097] = -INFINITY;
  input[4098] = std::numeric_limits<f32>::max();
  for (const f64 divisor : {1.0, 3.0, 6.0, 25.0, 255.0, 961.0, 1048575.0, 16777215.0, 0.75, -3.0}) {
    // In f64, the factors reach its subnormals and its infinities.
    for (const f64 factor : {1.0, 0x1.3456789abcdefp-930, 0x1.fedcba9876543p900, 0x1.123456789abcdp30}) {
      for (const DType type : {DType::F32, DType::F64}) {
        std::vector<f64> expected = samples_of(input);
        for (f64& sample : expected) {
          sample = factor == 1 ? static_cast<f32>(sample) / static_cast<f32>(divisor) : sample * factor / divisor;
          if (type == DType::F32) sample = static_cast<f32>(sample);
        }
        const auto quotient = [&](const Channels& image) {
          return convert((factor == 1 ? image.values[0] : image.values[0] * factor) / divisor, type);
        };
        CAPTURE(divisor, factor);
        CHECK(first_difference(run(input, quotient).samples, expected) == -1);
      }
    }
  }
}

TEST_CASE("neighbours found by bits are those found pixel by pixel, across chunks and joined edges") {
  const Shape shape = GENERATE(Shape{701, 203}, Shape{67, 41, 53}, Shape{1, 140000}, Shape{3, 2, 23000});
  const bool joined = GENERATE(false, true);
  const Input input = random_input(shape, Numbers::Whole);
  const auto predicate = [&](const Channels& image) {
    return evaluate("a < 0 && !any(around(a) > 900)", image, {joined, joined, joined && shape.is_volume()});
  };
  std::vector<f64> expected;
  const Output holds = run(input, [&](const Channels& image) { return predicate(image).values[0]; });
  for (i64 i = 0; i < shape.pixels(); ++i) {
    if (holds.samples[i] != 0) expected.push_back(static_cast<f64>(i));
  }
  REQUIRE(!expected.empty());
  const Output listed = run(input, [&](const Channels& image) { return mask_indices(predicate(image), shape); });
  CHECK(first_difference(listed.samples, expected) == -1);
}

TEST_CASE("every instruction set that this processor has gives the same exact results") {
  const Shape shape{333, 77};
  const Input input = random_input(shape, Numbers::Whole);
  const std::vector<Build> builds{
      calc("sqrt(abs(a)) * a + 1 / a"),
      calc("sat(a) + sum(a) + boxmean(a, 4) + boxmin(a, 2) + max(a)"),
      calc("boxcov(a, a * a, 1) > 0.5"),
      calc("boxmean(a > 0, 3)"),
      calc("a > 0 ? a / 7 : boxmean(a, 1)"),
      [](const Channels& image) {
        const Channels table = moments(image);
        return table.values[0] + table.values[1] + table.values[2];
      },
      running(Fold::Kind::Max, {Axis::X}),
      [&](const Channels& image) { return mask_indices(evaluate("any(around(a) > 900)", image), shape); }};
  const auto run_all = [&] {
    std::vector<f64> all;
    for (const Build& build : builds) std::ranges::copy(run(input, build).samples, std::back_inserter(all));
    return all;
  };
  const std::vector<f64> best = run_all();
  std::set<std::string> tried;
  // Better targets have lower bits.
  for (auto targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    CAPTURE(cpu::vector_level());
    if (tried.insert(cpu::vector_level()).second) CHECK(first_difference(run_all(), best) == -1);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace sumac::test
