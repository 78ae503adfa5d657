#include "sumac/batch/pipeline.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace sumac::batch {
namespace {

/// All about a step that a back end's order of additions may depend on.
struct Summation {
  std::size_t kind = 0;
  Triple lengths{};
  std::multiset<Fold> folds;
  Triple radius{};
  ScanOrder order;
  /// Scans and reductions also cut their lines to suit their programs.
  std::pair<std::size_t, std::size_t> instructions;

  bool operator==(const Summation&) const = default;
};

bool rounds(const Fold& fold) {
  return fold.kind == Fold::Kind::Moments || (fold.kind == Fold::Kind::Sum && is_float(fold.type));
}

template <class Kind>
void add_summation(std::vector<Summation>& all, const Kind& step, std::size_t kind) {
  if constexpr (std::is_base_of_v<FoldStep, Kind>) {
    if (std::ranges::none_of(step.folds, rounds)) return;
    Summation& summation = all.emplace_back();
    summation.kind = kind;
    summation.lengths = {step.shape.width, step.shape.height, step.shape.depth};
    summation.folds = {step.folds.begin(), step.folds.end()};
    if constexpr (std::is_same_v<Kind, WindowStep>) summation.radius = step.radius;
    if constexpr (std::is_same_v<Kind, ScanStep>) summation.order = step.order;
    if constexpr (std::is_same_v<Kind, ReduceStep>) summation.order.axis = step.axis;
    if constexpr (std::is_same_v<Kind, ScanStep> || std::is_same_v<Kind, ReduceStep>)
      summation.instructions = {step.load.code.size(), step.store.code.size()};
  }
}

std::vector<Summation> summations_of(const Pipeline& pipeline) {
  std::vector<Summation> all;
  for (const Plan& plan : pipeline.plans) {
    for (const Plan::Stage& stage : plan.stages)
      std::visit([&](const auto& step) { add_summation(all, step, stage.step.index()); }, stage.step);
  }
  return all;
}

}  // namespace

Pipeline plan_pipeline(const Job& job, const std::vector<ImageInfo>& headers, const io::Format* format,
                       const std::function<Delivery(const Built&)>& deliver) {
  const auto plan_in_groups_of = [&](std::size_t count) {
    Pipeline pipeline;
    std::optional<ImageInfo> before;
    for (std::span<const Stage> rest = job.stages; !rest.empty(); rest = rest.subspan(count)) {
      Graph graph;
      NamedInputs inputs;
      for (std::size_t input = 0; input < headers.size(); ++input)
        inputs.emplace_back(job.inputs[input].name, graph.input(headers[input]));
      const std::optional<Channels> piped = before ? std::optional(graph.input(*before)) : std::nullopt;
      const bool last = rest.size() == count;
      const Built built =
          build_stages(rest.first(count), graph, inputs, piped, last ? format : nullptr, job.max_memory);
      if (last) {
        pipeline.delivery = deliver(built);
        pipeline.plans.push_back(make_plan(graph, std::exchange(pipeline.delivery.values, {})));
      } else {
        const Channels image = handed_on(rest[count - 1], built);
        before = image.info();
        pipeline.plans.push_back(make_plan(graph, image.values));
      }
    }
    return pipeline;
  };

  Pipeline fused = plan_in_groups_of(job.stages.size());
  const std::vector<Summation> summations = summations_of(fused);
  if (job.stages.size() == 1 || summations.empty()) return fused;
  Pipeline apart = plan_in_groups_of(1);
  return std::move(std::ranges::is_permutation(summations, summations_of(apart)) ? fused : apart);
}

}  // namespace sumac::batch
