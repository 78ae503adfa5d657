// Runs a graph on a back end, and compares what comes back.
#pragma once

#include "reference/grid.hpp"
#include "sumac/engine/run.hpp"
#include "sumac/lang/expression.hpp"

namespace sumac::test {

/// The CPU and the GPU, or the one that SUMAC_TEST_BACKEND names: cpu, cuda or emulator. All fill new buffers with
/// garbage, so that a sample which is not written shows.
const std::vector<Backend*>& backends();
/// The emulator compiles each kernel twice and runs it slowly, so it takes fewer and smaller cases.
inline bool is_slow(const Backend& backend) { return backend.name() == "emulator"; }

struct Outcome {
  Planes planes;
  std::vector<std::string> names;
  std::vector<std::string> warnings;
  std::size_t steps = 0;

  const Grid& operator[](std::size_t index) const { return planes.at(index); }
};

/// The inputs are a, b, c... in the scope. Their channels have picture names, and their source is "NAME.png".
using Build = std::function<Channels(Graph&, const Scope&)>;

Outcome run(Backend& backend, const std::vector<Planes>& inputs, const Build& build, Scope scope = {});
Outcome calc(Backend& backend, const std::string& expression, const std::vector<Planes>& inputs = {},
             const Scope& scope = {});
/// One output plane for each expression, from a single plan.
Outcome calc_each(Backend& backend, const std::vector<std::string>& expressions, const std::vector<Planes>& inputs,
                  const Scope& scope = {});

inline constexpr std::string_view kNoDifference = "the same";

/// Describes the first difference in type, shape or samples, or gives kNoDifference. NaN equals NaN. `tolerance` gets
/// the index.
std::string difference(const Grid& actual, const Grid& expected, const std::function<Real(i64)>& tolerance = nullptr);

}  // namespace sumac::test

/// Starts a test that runs once on each back end.
#define ON_EACH_BACKEND(variable)                                                                              \
  Backend& variable = *GENERATE(from_range(sumac::test::backends())); /* NOLINT(bugprone-macro-parentheses) */ \
  INFO("on " << (variable).name())

#define CHECK_SAME(...) CHECK(sumac::test::difference(__VA_ARGS__) == sumac::test::kNoDifference)
#define REQUIRE_SAME(...) REQUIRE(sumac::test::difference(__VA_ARGS__) == sumac::test::kNoDifference)
