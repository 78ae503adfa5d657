#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checks.hpp"
#include "data.hpp"
#include "sumac/graph/graph.hpp"

namespace sumac::bench {

using Build = std::function<std::vector<Value>(const std::vector<Channels>& inputs)>;

struct Case {
  std::string name;
  Shape on_gpu;
  Shape on_cpu;
  std::vector<Data> inputs;
  /// Makes the graph, as the command would.
  Build build;
  std::function<bool(const Outcome&)> check;
  /// It is one table of one 2D plane, which the GPU baselines can make too.
  bool plain_table = false;
  /// If set, it makes the case's real inputs from those above, before the timing.
  Build prepare = {};
};

std::vector<Case> all_cases();

}  // namespace sumac::bench
