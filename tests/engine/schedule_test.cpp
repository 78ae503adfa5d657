// How many passes work takes, what waits where, and how planning grows.
#include <algorithm>

#include "engine/banding.hpp"
#include "sumac/engine/plan_cache.hpp"
#include "sumac/graph/tables.hpp"
#include "sumac/graph/windows.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Access = io::Reader::Access;

constexpr Shape kShape{64, 200};

Streamed under_limit(Backend& backend, const std::string& expression, Access access, u64 limit = 1) {
  std::mt19937_64 random(1);
  return stream(backend, {{random_grid(random, kShape, DType::F32)}}, results_of(expression),
                {{limit, limit, 16}, access});
}

bool uses_disk(const Streamed& streamed) { return std::ranges::count(streamed.schedule.homes, Home::Disk) > 0; }

TEST_CASE("an input is read once for each pass that the work needs") {
  ON_EACH_BACKEND(backend);
  for (const auto& [expression, passes] : {std::pair{"boxmean(sat(a), 3) + shift(a, 0, 9)", 1},
                                           {"boxmean(a, 3) / max(a) - min(a)", 2},
                                           {"(boxmean(a, 3) - mean(a)) / std(a)", 3}}) {
    INFO(expression);
    const Streamed streamed = under_limit(backend, expression, Access::Forward);
    CHECK(streamed.layers_read == passes * kShape.height);
    CHECK(!uses_disk(streamed));
  }
}

TEST_CASE("what must wait goes to disk only if it does not fit") {
  ON_EACH_BACKEND(backend);
  for (const auto& [expression, access] :
       {std::pair{"a - mean(a)", Access::Once}, {"m = boxmean(a, 3); m - mean(m)", Access::Forward}}) {
    for (const u64 limit : {u64{1}, Limits::kNone}) {
      const Streamed streamed = under_limit(backend, expression, access, limit);
      CHECK(streamed.layers_read == kShape.height);
      CHECK(uses_disk(streamed) == (limit == 1));
    }
  }
}

TEST_CASE("plans are found again by their graphs, whatever the names and geometry") {
  ON_EACH_BACKEND(backend);
  PlanCache cache;
  const auto find = [&](const char* source, const Shape& shape, f64 spacing, i64 radius) {
    Graph graph;
    ImageInfo info{source, shape, DType::F32, {"Y"}, {}, {}};
    info.geometry.spacing = {spacing, spacing};
    return cache.find(graph, window_moments(graph.input(info), radius).values, backend);
  };
  const auto first = find("a.tif", kShape, 1, 2);
  CHECK(find("b.tif", kShape, 5, 2) == first);
  CHECK(find("a.tif", kShape, 1, 3) != first);
  CHECK(find("a.tif", {65, 200}, 1, 2) != first);
}

TEST_CASE("the plan of many channels' moments grows as their number does") {
  const auto instructions_a_result = [](std::size_t channels, bool window) {
    Graph graph;
    const Channels image = graph.input({"a", {4, 4}, DType::F32, numbered_channel_names(channels), {}, {}});
    const Channels result = window ? window_moments(image, 1) : moments(image);
    std::size_t instructions = 0;
    for (const Plan::Stage& stage : make_plan(graph, result.values).stages) {
      std::visit(
          [&]<class Kind>(const Kind& step) {
            if constexpr (std::is_base_of_v<FoldStep, Kind>)
              instructions += step.load.code.size() + step.store.code.size();
          },
          stage.step);
    }
    return static_cast<f64>(instructions) / static_cast<f64>(result.size());
  };
  for (const bool window : {false, true})
    CHECK(instructions_a_result(80, window) < 1.5 * instructions_a_result(16, window));
}

}  // namespace
}  // namespace sumac::test
