#include "sumac/engine/executable.hpp"

namespace sumac {

Executable::Executable(const Graph& graph, std::span<const Value> outputs, Backend& backend, PlanOptions options)
    : backend_(&backend) {
  options.may_share_step = backend.sharing_rule();
  options.least_joined_slice = backend.least_joined_slice();
  plan_ = make_plan(graph, outputs, options);
  tasks_.reserve(plan_.stages.size());
  for (const Plan::Stage& stage : plan_.stages) tasks_.push_back(backend.prepare(stage.step));
  const Source whole{.planes = std::vector<View>(plan_.inputs.size())};
  in_memory_ = make_schedule(*this, {&whole, 1}, {}, {});
}

}  // namespace sumac
