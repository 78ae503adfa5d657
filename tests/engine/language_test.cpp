// What an expression means is settled before any back end runs, so these tests look at the graph.
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/lang/expression.hpp"
#include "sumac/plan/plan.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Names = std::vector<std::string>;

struct Inputs {
  Graph graph;
  Scope scope;

  Inputs() {
    add("a", DType::U8, {"R", "G", "B", "A"});
    add("b", DType::F16, {"R", "G", "B", "diffuse.R", "diffuse.G", "diffuse.B", "Z"});
    add("c", DType::U16, {"Y"});
    add("labels", DType::I32, {"c0"});
    scope.constants["k"] = 0.25;
  }

  void add(const std::string& name, DType type, const Names& channels, const Shape& shape = {40, 30}) {
    scope.inputs[name] = graph.input({name + ".exr", shape, type, channels, {}, {}});
  }
  Channels build(const std::string& text) { return Expression(text).build(graph, scope); }
  f64 number(const std::string& text) { return as_constant(build(text).values.at(0)).value(); }
  std::size_t steps(const std::string& text) { return make_plan(graph, build(text).values).stages.size(); }
};

}  // namespace

TEST_CASE_METHOD(Inputs, "operators bind as documented") {
  CHECK(number("2^3^2") == 512);
  CHECK(number("-2^2") == -4);
  CHECK(number("2^-1") == 0.5);
  CHECK(number("1 + 2*3 - 8/4/2") == 6);
  CHECK(number("-7 % 4 + 10 * (7 % -4)") == -9);
  CHECK(number("1 < 2 == 3 < 4 || 0 && 0") == 1);
  CHECK(number("!nan + !0 + !5") == 2);
  CHECK(number("round(2.5) + round(3.5) + .5e1") == 11);
  CHECK(number("lerp(2, 6, k) + clamp(9, 0, 5) + min(4, 3, 2)") == 10);
  CHECK(number("maxval(a) + maxval(b) + width") == 296);
  CHECK(number("length([3, 4]) + dot([1, 2], [3, 4])") == 16);
  CHECK(number("\xef\xbb\xbf# a comment\r\nm = 2; # another\r\nm = m * m;\r\nm + 1;\r\n") == 5);
  CHECK(number("A = 2; a = 3; A * 10 + a") == 23);
  CHECK(std::isnan(number("max(nan, 1)")));
}

TEST_CASE_METHOD(Inputs, "types follow the operands' ranges") {
  const auto [text, type] = GENERATE(table<const char*, DType>(
      {{"a.R", DType::U8},           {"a + a + a", DType::F32},    {"a*a*a", DType::F32},
       {"a^4", DType::F64},          {"c*c", DType::F64},          {"c/c", DType::F32},
       {"b*b", DType::F32},          {"labels/2", DType::F64},     {"a > 3", DType::Bool},
       {"c * 0.5", DType::F32},      {"b + 16777217", DType::F64}, {"b * 1e-50", DType::F64},
       {"index/2", DType::F64},      {"x*y", DType::F32},          {"a / sum(a)", DType::F64},
       {"a - mean(a)", DType::F32},  {"boxsum(c, 1)", DType::F64}, {"boxmean(c, 1)", DType::F32},
       {"boxmax(c, 1)", DType::U16}, {"sat(c)", DType::I64},       {"[a.R, c]", DType::U16},
       {"[c, b.Z]", DType::F32}}));
  INFO(text);
  CHECK(build(text).type() == type);
}

TEST_CASE_METHOD(Inputs, "--precision f64 widens all arithmetic, but not a bare input") {
  graph.set_precision(Precision::F64);
  CHECK(build("a / 3").type() == DType::F64);
  CHECK(build("boxmean(b, 2)").type() == DType::F64);
  CHECK(build("a").type() == DType::U8);
}

TEST_CASE_METHOD(Inputs, "channels are selected, paired and named") {
  const Channels& b = scope.inputs["b"];
  CHECK(build("b.diffuse.G").values == std::vector{b.values[4]});
  CHECK(build("B.diffuse").values == std::vector{b.values[3], b.values[4], b.values[5]});
  CHECK(build("d = b.diffuse; d.B").values == std::vector{b.values[5]});
  CHECK(build("b[5:]").values == std::vector{b.values[5], b.values[6]});
  CHECK(build("2 * c * b[3:6]").names == Names{"R", "G", "B"});
  CHECK(build("2 * b").names == b.names);
  CHECK(build("1 - b.Z").names == Names{"Z"});
  CHECK(build("[c, a[:1]]").names == Names{"Y", "A"});
  CHECK(build("luma(a)").names == Names{"Y"});
  CHECK(build("luma(c)").values == scope.inputs["c"].values);
}

TEST_CASE_METHOD(Inputs, "a result is a number only if it cannot vary with position") {
  CHECK(build("mean(a) + 1").is_number());
  for (const char* text : {"isnan(c)", "c > 0 || 1", "0 ? c : 1", "c^0", "[1, c]", "x"}) {
    INFO(text);
    CHECK(build(text).shape() == Shape{40, 30});
  }
}

TEST_CASE_METHOD(Inputs, "pointwise work fuses into the steps around it") {
  CHECK(steps("a") == 0);
  CHECK(steps("luma(a) - shift(luma(a), 1, 0) + mean(around(c))") == 1);
  CHECK(steps("g = luma(a); g > boxmean(g,15,15) * (0.8 + 0.4*boxstd(g,15,15)/maxval(a))") == 1);
  CHECK(steps("sat(c * 0.5) / (index + 1)") == 1);
  CHECK(steps("(c - min(c)) / (max(c) - min(c))") == 2);
  CHECK(
      steps(
          "g = c/9; s = boxvar(g,4) / (boxvar(g,4) + k); t = boxmean(g,4) * (1 - s); boxmean(s,4)*g + boxmean(t,4)") ==
      2);
}

TEST_CASE("free names leave out variables and built-in values") {
  CHECK(Expression("m = B + dark; m * a + x + pi + b").free_names() == Names{"b", "dark", "a"});
  CHECK_THROWS_WITH(Expression("total = a; totl + 1").require_names({"a"}), mentions("did you mean 'total'?"));
}

TEST_CASE_METHOD(Inputs, "an error shows the line, a caret and the nearest name") {
  CHECK_THROWS_WITH(build("1 + sqr(a)"), "unknown function 'sqr'; did you mean 'sqrt'?\n  1 + sqr(a)\n      ^");
  CHECK_THROWS_WITH(build("m = a;\nm + lables\n"),
                    "line 2: unknown name 'lables'; did you mean 'labels'?\n  m + lables\n      ^");
}

TEST_CASE_METHOD(Inputs, "each mistake is a usage error that names its cause") {
  const auto [text, cause] = GENERATE(
      table<std::string, const char*>({{"", "value is expected"},
                                       {"a +", "value is expected"},
                                       {"(a", "expected ')'"},
                                       {"a b", "expected an operator"},
                                       {"a > 0 and a < 1", "'&&'"},
                                       {"(a > 0 or a < 1)", "'||'"},
                                       {"where(a, 1, 2)", "c ? e1 : e2"},
                                       {"gaussian(a)", "gauss"},
                                       {"bilateral(a)", "calc --help"},
                                       {"a = 1", "'=='"},
                                       {"a + 1 = 2", "'=='"},
                                       {"a ** 2", "'^'"},
                                       {"a & c", "'&&'"},
                                       {"2a", "write '*'"},
                                       {"1e999", "range"},
                                       {"0 < c < 9", "do not chain"},
                                       {"a; c", "last statement"},
                                       {"m = 1\nm", "';'"},
                                       {"a \xc3\x97 2", "no meaning"},
                                       {"atan2(a)", "atan2(y, x)"},
                                       {"sqrt", "is a function"},
                                       {"a.Q", "a.exr has no channel or layer 'Q'"},
                                       {"a.", "channel's name"},
                                       {"a[4]", "has 4 channels"},
                                       {"a[c]", "one number"},
                                       {"around(c)", "must be inside"},
                                       {"boxmean(around(c), 1)", "must first be put inside"},
                                       {"count(c)", "use sum"},
                                       {"boxmean(c, -1)", "negative"},
                                       {"boxmean(c, 1.5)", "whole number"},
                                       {"satsum(c, -1)", "negative"},
                                       {"a + [1, 2]", "has 4 channels"},
                                       {std::string(201, '(') + "a" + std::string(201, ')'), "nested over 200"},
                                       {std::string(201, '-') + "a", "nested over 200"},
                                       {"a" + std::string(65536, ' '), "64 KiB"}}));
  INFO(text.substr(0, 40));
  CHECK_THROWS_AS(build(text), UsageError);
  CHECK_THROWS_WITH(build(text), mentions(cause));
}

TEST_CASE_METHOD(Inputs, "the longest and the deepest expressions are planned") {
  std::string text = "c";
  while (text.size() < 65534) text += "+c";
  CHECK(steps(text) > 1);
  CHECK(steps(std::string(200, '(') + "c+1" + std::string(200, ')')) == 1);
}

TEST_CASE_METHOD(Inputs, "inputs that do not go together are both named") {
  CHECK_THROWS_WITH(build("a + b"), mentions("b.exr has 7 channels but a.exr has 4"));
  scope.periodic = {true, false, false};
  CHECK_THROWS_WITH(build("boxmean(c, 1)"), mentions("--periodic"));
  scope.inputs["a"].geometry.data_window = PixelWindow{0, 0, 39, 29};
  scope.inputs["b"].geometry.data_window = PixelWindow{1, 0, 40, 29};
  CHECK_THROWS_WITH(build("a"), mentions("a.exr has its data window at (0,0) but b.exr"));
  add("d", DType::U8, {"Y"}, {40, 31});
  CHECK_THROWS_WITH(build("d"), mentions("a.exr is 40x30 but d.exr is 40x31"));
}

}  // namespace sumac::test
