// The descriptions of operations, their signatures, and messages without flags.
#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <set>
#include <thread>

#include "ops/digests.hpp"
#include "sumac/ops/expression_cache.hpp"
#include "sumac/ops/respell.hpp"

namespace sumac::test {
namespace {

using ops::respell;

TEST_CASE("each option is described once, and its default is allowed") {
  for (const ops::Operation& operation : ops::all_operations()) {
    CAPTURE(std::string(operation.name));
    CHECK((operation.set_up != nullptr && !operation.examples.empty()));
    for (const ops::OptionGroup* group : operation.option_groups()) {
      for (const ops::Option& option : group->options) {
        CAPTURE(std::string(option.name));
        CHECK(operation.find_option(option.name) == &option);
        CHECK(option.value.empty() == (option.takes == ops::Takes::Nothing));
        if (!option.default_value.empty())
          CHECK_NOTHROW(ops::check_setting(ops::parse_setting(option, std::string(option.default_value))));
      }
    }
  }
  for (const DType type : kAllDTypes)
    CHECK(ops::make_stage(values_of("convert", {{"--dtype", std::string(name_of(type))}})).dtype == type);
}

TEST_CASE("values that are not typed as text are checked too") {
  ops::OptionValues values(ops::operation_named("normals"));
  CHECK(values.integer("--radius") == 3);
  CHECK_FALSE(values.has("--radius"));
  CHECK_THROWS_WITH(values.set("--radius", 1.5), "--radius takes a whole number, not 1.5");
  CHECK_THROWS_WITH(values.set("--viewpoint", std::vector<f64>{1, 2}), mentions("takes 3 numbers"));
  CHECK_THROWS_WITH(values.set("--dtype", "float"), mentions("one of u8, u16"));
  CHECK_THROWS_WITH(values.set("--pad", true), "normals has no option --pad");
  CHECK_THROWS_WITH(ops::make_stage(values_of("calc", {})), "calc needs its EXPR");
}

TEST_CASE("signatures differ whenever the work does") {
  const std::string script(ops::kScript.name);
  const std::vector<std::pair<std::string, Typed>> uses = {
      {"sat", {}},
      {"moments", {}},
      {"moments", {{"--pad", ""}}},
      {"moments", {{"--origin", "1,2"}}},
      {"moments", {{"--origin", "1"}}},
      {"scan", {{"--init", "0"}}},
      {"scan", {{"--init", "-0.0"}}},
      {"scan", {{"--init", "0.1"}}},
      {"scan", {{"--init", fmt::to_string(std::nextafter(0.1, 1.0))}}},
      {"calc", {{script, "a"}, {"--periodic", "x"}}},
      {"calc", {{script, "a --periodic 1 x"}}},
      {"mask", {{script, "a"}, {"--emit", "p=a"}}},
      {"mask", {{script, "a"}, {"--emit", "q=a"}}}};
  std::set<std::string> signatures;
  for (const auto& [operation, options] : uses) {
    CHECK(values_of(operation, options).signature() == values_of(operation, options).signature());
    CHECK(signatures.insert(values_of(operation, options).signature()).second);
  }
}

TEST_CASE("threads share the cache of expressions, also when it overflows") {
  std::atomic<int> wrong = 0;
  const auto work = [&] {
    for (int i = 0; i < 3000; ++i) {
      const std::string name = fmt::format("v{}", i % 2 == 0 ? i : i % 7);
      if (ops::parsed_expression(name + " + 1").free_names() != std::vector{name}) ++wrong;
    }
  };
  std::thread other(work);
  work();
  other.join();
  CHECK(wrong == 0);
  for (int again = 0; again < 2; ++again) CHECK_THROWS_AS(ops::parsed_expression("a +"), UsageError);
}

TEST_CASE("messages are respelled for the library") {
  CHECK(respell("--depth-scale must be above 0") == "depth_scale must be above 0");
  CHECK(respell("d.png: it needs its camera's intrinsics; give --intrinsics fx,fy, the map's --depth-scale, too") ==
        "d.png: it needs its camera's intrinsics; give intrinsics fx,fy, the map's depth_scale, too");
  CHECK(respell("leave out --dtype to get i64") == "leave out type to get i64");
  CHECK(respell("(--crop takes a part); see --max-memory.") ==
        "(the program's option crop takes a part); see the program's option max_memory.");
  CHECK(respell("--origin has 2 values: give one each") == "origin has 2 values: give one each");
}

TEST_CASE("respelling leaves names and expressions alone") {
  for (const std::string message :
       {"--pad.png: it is damaged", "my --pad copy.png: it is damaged", "a--pad is 3x3 but in/--pad is 4x4",
        "--pad/a.png is 3x3 but --edge.tif is 4x4", R"(it has no channel "a\" --pad b")", "no column 'x --pad y'", "--",
        "a -- b --a", "unknown name 'edge'\n  a --edge + 1\n      ^", ""})
    CHECK(respell(message) == message);
  const std::vector<std::string> names = {"a --pad b", "-"};
  CHECK(respell("a --pad b is 3x3; give --pad", names) == "a --pad b is 3x3; give pad");
}

TEST_CASE("errors in expressions lose the advice that only a shell can follow") {
  const auto error_in = [](const std::string& text) -> std::string {
    try {
      Expression(text).require_names({"a"});
    } catch (const UsageError& error) {
      return respell(error.what());
    }
    return "";
  };
  CHECK(error_in("a --tare") == "unknown name 'tare'; give one more input\n  a --tare\n      ^");
  CHECK_THAT(error_in("frobnicate(a)"), mentions("unknown function") && !mentions("--"));
}

}  // namespace
}  // namespace sumac::test
