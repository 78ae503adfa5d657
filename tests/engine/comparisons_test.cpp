// Comparisons of integers, against those of long double, which holds them all.
#include <cmath>

#include "engine/harness.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

const std::vector<std::string> kOperators = {"<", "<=", "==", "!=", ">=", ">"};

bool holds(std::size_t op, Real a, Real b) {
  return std::array{(a < b), (a <= b), (a == b), (a != b), (a >= b), (a > b)}.at(op);
}

/// Those near the limits of f64's whole numbers and of each type, as far as `type` holds them.
std::vector<Real> edges_of(DType type) {
  std::vector<Real> edges;
  for (const Real base : {0.0L, 0x1p53L, -0x1p53L, 0x1p60L, 0x1p63L, -0x1p63L, 0x1p64L}) {
    for (const int step : {-2048, -1025, -1024, -512, -1, 0, 1, 2, 3}) {
      const Real edge = base + step;
      if (is_float(type) || (type == DType::I64 ? edge >= -0x1p63L && edge < 0x1p63L : edge >= 0 && edge < 0x1p64L))
        edges.push_back(edge);
    }
  }
  if (is_float(type)) edges.insert(edges.end(), {0.5, NAN, HUGE_VALL, -HUGE_VALL});
  return edges;
}

TEST_CASE("integers of 64 bits compare exactly with every wide type") {
  ON_EACH_BACKEND(backend);
  const auto [first, second] =
      GENERATE(std::pair(DType::I64, DType::U64), std::pair(DType::I64, DType::F64), std::pair(DType::F32, DType::U64));
  const std::vector<Real> across = edges_of(first);
  const std::vector<Real> down = edges_of(second);
  const Shape shape{std::ssize(across), std::ssize(down)};
  const Grid a = Grid::make(shape, first, [&](const Triple& at) { return across[at[0]]; });
  const Grid b = Grid::make(shape, second, [&](const Triple& at) { return down[at[1]]; });
  std::vector<std::string> expressions = kOperators;
  for (std::string& expression : expressions) expression = fmt::format("a {} b", expression);
  const Outcome outcome = calc_each(backend, expressions, {{a}, {b}});
  for (std::size_t op = 0; op < kOperators.size(); ++op) {
    INFO(name_of(first) << kOperators[op] << name_of(second));
    CHECK_SAME(outcome[op], Grid::make(shape, DType::Bool, [&](const Triple& at) { return holds(op, a[at], b[at]); }));
  }
}

TEST_CASE("small integers compare with each other, and so do the opposites") {
  ON_EACH_BACKEND(backend);
  using enum DType;
  const auto [first, second] = GENERATE(table<DType, DType>({{U8, U8}, {U16, U16}, {I16, I16}, {U16, I16}}));
  std::mt19937_64 random(1);
  const Grid a = random_grid(random, {75, 2}, first);
  const Grid other = random_grid(random, a.shape, second);
  const Grid b = Grid::make(a.shape, second, [&](const Triple& at) { return at[0] % 3 == 0 ? a[at] : other[at]; });
  std::vector<std::string> texts;
  for (const char* sign : {"", "!"}) {
    for (const std::string& op : kOperators) texts.push_back(fmt::format("{}(a {} b)", sign, op));
  }
  const Outcome outcome = calc_each(backend, texts, {{a}, {b}});
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto expected = [&](const Triple& at) {
      return holds(i % kOperators.size(), a[at], b[at]) == (i < kOperators.size());
    };
    INFO(texts[i]);
    CHECK_SAME(outcome[i], Grid::make(a.shape, DType::Bool, expected));
  }
}

TEST_CASE("coordinates compare with numbers inside the image and beyond it") {
  ON_EACH_BACKEND(backend);
  const int axis = GENERATE(0, 1, 2);
  const Grid a = Grid::make({37, 6, 5}, DType::U8, [](const Triple&) { return 0; });
  const std::vector<Real> limits{-3, 0, 2, 2.5, 1e30};
  std::vector<std::string> texts;
  for (const Real limit : limits) {
    for (const std::string& op : kOperators) texts.push_back(fmt::format("{} {} {}", "xyz"[axis], op, limit));
  }
  const Outcome outcome = calc_each(backend, texts, {{a}});
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto expected = [&](const Triple& at) {
      return holds(i % kOperators.size(), at.at(axis), limits[i / kOperators.size()]);
    };
    INFO(texts[i]);
    CHECK_SAME(outcome[i], Grid::make(a.shape, DType::Bool, expected));
  }
}

TEST_CASE("a whole literal keeps its digits beside an integer") {
  ON_EACH_BACKEND(backend);
  const DType type = GENERATE(DType::I64, DType::U64);
  const std::vector<Real> edges = edges_of(type);
  const Grid a = Grid::make({std::ssize(edges)}, type, [&](const Triple& at) { return edges[at[0]]; });
  const std::vector<Real> literals = {0x1p53L, 0x1p53L + 1, -0x1p53L - 1, 0x1p63L - 1,
                                      0x1p63L, 0x1p63L + 1, -0x1p63L - 1, 0x1p64L - 1};
  std::vector<std::string> expressions;
  for (const Real literal : literals) {
    for (const std::string& op : kOperators) expressions.push_back(fmt::format("a {} {:.0f}", op, literal));
  }
  const Outcome outcome = calc_each(backend, expressions, {{a}});
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    INFO(name_of(type) << ": " << expressions[i]);
    CHECK_SAME(outcome[i], Grid::make(a.shape, DType::Bool, [&](const Triple& at) {
                 return holds(i % kOperators.size(), a[at], literals[i / kOperators.size()]);
               }));
  }
  CHECK(calc(backend, "9007199254740993 > 9007199254740992")[0].samples[0] == 1);
}

}  // namespace
}  // namespace sumac::test
