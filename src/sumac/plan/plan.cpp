// The planner's second pass: gathers cores into steps, and fuses the pointwise work into them.
#include "sumac/plan/plan.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

#include "sumac/plan/order.hpp"
#include "sumac/plan/program_builder.hpp"
#include "sumac/plan/staging.hpp"
#include "sumac/plan/volume_tables.hpp"

namespace sumac {
namespace {

/// Work joins one of this many latest steps of its kind, or starts another. So planning grows as the plan does.
constexpr std::size_t kStepsTried = 4;

/// A step in the making: some cores with their load and store programs, or a map, which has only the second.
struct Group {
  int phase;
  Shape shape;
  NodeId rows;
  ProgramBuilder load;
  ProgramBuilder store;
  std::vector<NodeId> cores = {};
  std::vector<Fold> folds = {};
  std::vector<Measure> measures = {};
  int results = 0;
  /// As in StepParts.
  std::vector<Slot> operands = {};
  std::vector<Slot> unstored_results = {};
};

class Planner {
 public:
  Planner(const Graph& graph, std::span<const NodeId> roots, const PlanOptions& options)
      : graph_(graph), options_(options), staging_(graph, roots), slots_(graph.size(), kNoSlot) {
    plan_.inputs.assign(graph.input_planes(), kNoSlot);
  }

  Plan plan(std::span<const Value> outputs) {
    std::vector<bool> written(graph_.size());
    for (const Value& output : outputs) written[staging_.underlying(output.id())] = !needs_own_slot(output.id());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (staging_.is_live(id) && graph_[id].is<node::Core>()) add_core(id);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (staging_.is_cut(id) || (written[id] && graph_[id].is_pointwise()))
        add_write(id, program_for(id), slot_of(id));
      if (staging_.is_live(id) && graph_[id].is<node::Tally>()) add_tally(id);
    }
    for (const Value& output : outputs) plan_.outputs.push_back(output_slot(output.id()));
    for (const Check& check : graph_.checks()) {
      std::vector<int>& counters = plan_.counters.emplace_back();
      for (const NodeId tally : check.tallies) counters.push_back(counters_.at(tally));
    }
    write_needed_results();

    std::vector<Step> steps;
    std::vector<int> phases;
    for (; !groups_.empty(); groups_.pop_front()) {
      steps.push_back(step_of(groups_.front()));
      phases.push_back(groups_.front().phase);
    }
    if (options_.least_joined_slice) join_volume_tables(steps, phases, *options_.least_joined_slice);
    plan_.stages = in_order(std::move(steps), phases, plan_.slots.size());
    for (const Plan::Stage& stage : plan_.stages) {
      for (const Slot slot : stage.flow.outputs()) {
        Plan::SlotInfo& info = plan_.slots[slot];
        info.is_whole_list |= info.is_list && stage.flow.ends_last;
        if (info.is_list && !info.is_whole_list) info.shape = stage.flow.shape;
      }
    }
    return std::move(plan_);
  }

 private:
  struct PlaceInStep {
    std::size_t group;
    int first_result;
  };

  static bool is_whole_list(const Node& node) { return node.is<node::Result>() && node.as<node::Result>().is_whole; }

  Slot new_slot(const Node& node) {
    plan_.slots.push_back({node.type, node.shape, node.is_list(), false, is_whole_list(node)});
    return static_cast<Slot>(plan_.slots.size()) - 1;
  }

  Slot slot_of(NodeId id) {
    id = staging_.underlying(id);
    if (slots_[id] != kNoSlot) return slots_[id];
    const Node& node = graph_[id];
    slots_[id] = new_slot(node);
    plan_.slots.back().strided = is_strided(id);
    if (node.is<node::Input>()) plan_.inputs[node.as<node::Input>().plane] = slots_[id];
    return slots_[id];
  }

  bool is_strided(NodeId id) const {
    const auto* input = std::get_if<node::Input>(&graph_[staging_.underlying(id)].kind);
    return input != nullptr && input->plane < std::ssize(options_.strided_inputs) &&
           options_.strided_inputs[input->plane];
  }

  bool needs_own_slot(NodeId output) const {
    return options_.target != PlanOptions::Target::Engine || is_strided(output);
  }

  Slot output_slot(NodeId output) {
    if (!needs_own_slot(output)) return slot_of(output);
    const NodeId id = staging_.underlying(output);
    const Slot slot = new_slot(graph_[id]);
    add_write(id, program_for(id), slot, options_.target == PlanOptions::Target::CallerStrided);
    return slot;
  }

  std::size_t new_group(int phase, const Shape& shape, const Shape& store_shape, NodeId rows) {
    const auto slots = [this](NodeId id) { return slot_of(id); };
    const auto strided = [this](NodeId id) { return is_strided(id); };
    const auto own_result = [this, group = groups_.size()](NodeId id) -> std::optional<int> {
      if (!graph_[id].is<node::Result>()) return std::nullopt;
      const PlaceInStep& place = placements_.at(graph_[id].operands.front());
      return place.group == group ? std::optional(place.first_result + graph_[id].as<node::Result>().index)
                                  : std::nullopt;
    };
    groups_.push_back({phase, shape, rows, ProgramBuilder(graph_, staging_, {slots, strided, nullptr}, phase, shape),
                       ProgramBuilder(graph_, staging_, {slots, strided, own_result}, phase, store_shape, rows)});
    return groups_.size() - 1;
  }

  /// The earliest of the latest `candidates` that `suits`, or a new one.
  template <class Suits, class Make>
  std::size_t find_group(std::vector<std::size_t>& candidates, Suits suits, Make make) {
    for (const std::size_t index : std::span(candidates).last(std::min(candidates.size(), kStepsTried))) {
      if (suits(groups_[index])) return index;
    }
    return candidates.emplace_back(make());
  }

  bool can_join(const Group& group, const Node& node) const {
    const auto& core = node.as<node::Core>();
    const auto loaded = std::span(node.operands).first(node.operands.size() - core.stored_operands);
    if (!std::ranges::all_of(loaded, [&](NodeId operand) { return group.load.has_room_for(operand); })) return false;
    if (core.measure) {
      // Its first operand gives the pixels' rows, and its first stored one lists them.
      const Node& other = graph_[group.cores.front()];
      const NodeId others_rows = other.operands[other.operands.size() - other.as<node::Core>().stored_operands];
      return other.operands.front() == node.operands.front() && others_rows == node.operands[loaded.size()] &&
             group.results + results_of(core) <= kMostMeasureWords;
    }
    std::vector<Fold> folds = group.folds;
    folds.insert(folds.end(), core.folds.begin(), core.folds.end());
    return !core.folds.empty() && !is_filter(core.method) && group.results + results_of(core) <= kMostFolds &&
           (options_.may_share_step == nullptr || options_.may_share_step(core.method, folds));
  }

  static int results_of(const node::Core& core) {
    int results = core.measure ? core.measure->words() : 0;
    for (const Fold& fold : core.folds) results += fold.results();
    return results;
  }

  void add_core(NodeId id) {
    const Node& node = graph_[id];
    const auto& core = node.as<node::Core>();
    const int phase = staging_.phase(id);
    const std::size_t index = find_group(
        steps_by_method_[{phase, node.shape, core.method}], [&](const Group& group) { return can_join(group, node); },
        [&] { return new_group(phase, node.shape, result_shape(core.method, node.shape), kNoNode); });
    Group& group = groups_[index];
    placements_[id] = {index, group.results};
    group.cores.push_back(id);
    group.folds.insert(group.folds.end(), core.folds.begin(), core.folds.end());
    if (core.measure) group.measures.push_back(*core.measure);
    group.results += results_of(core);
    const std::span operands(node.operands);
    for (const NodeId operand : operands.first(operands.size() - core.stored_operands)) {
      const int value = group.load.add(operand);
      group.load.program().results.push_back(value);
    }
    for (const NodeId operand : operands.last(core.stored_operands)) group.operands.push_back(slot_of(operand));
  }

  /// The store of the last step whose results the node can take directly; failing that, a map.
  ProgramBuilder& program_for(NodeId id) {
    const int phase = staging_.phase(id);
    std::optional<std::size_t> host;
    for (const NodeId part : staging_.cone(id, phase)) {
      if (!graph_[part].is<node::Result>() || staging_.phase(graph_[part].operands.front()) != phase) continue;
      host = std::max(host.value_or(0), placements_.at(graph_[part].operands.front()).group);
    }
    if (host && groups_[*host].store.has_room_for(id)) return groups_[*host].store;
    const Node& node = graph_[id];
    const std::size_t map = find_group(
        maps_[{phase, node.shape, node.rows}], [&](const Group& group) { return group.store.has_room_for(id); },
        [&] { return new_group(phase, node.shape, node.shape, node.rows); });
    if (node.rows != kNoNode) groups_[map].operands = {slot_of(node.rows)};
    return groups_[map].store;
  }

  static void add_write(NodeId id, ProgramBuilder& builder, Slot slot, bool strided = false) {
    const int value = builder.add(id);
    builder.program().writes.push_back({value, slot, strided});
  }

  /// The load program that the tally asked to share, if that runs once for each pixel and late enough.
  ProgramBuilder* companion_of(NodeId id) {
    const Node& tally = graph_[id];
    if (tally.operands.size() < 2 || !staging_.is_live(tally.operands[1])) return nullptr;
    const Node& core = graph_[tally.operands[1]];
    const Method& how = core.as<node::Core>().method;
    Group& group = groups_[placements_.at(tally.operands[1]).group];
    const bool loads_once = std::holds_alternative<method::Table>(how) || std::holds_alternative<method::Reduce>(how);
    return loads_once && core.shape == tally.shape && staging_.last_dependency(id) < group.phase ? &group.load
                                                                                                 : nullptr;
  }

  void add_tally(NodeId id) {
    ProgramBuilder* companion = companion_of(id);
    ProgramBuilder& builder = companion != nullptr ? *companion : program_for(id);
    const int value = builder.add(id);
    counters_[id] = plan_.tallies++;
    builder.program().tallies.push_back({value, graph_[id].as<node::Tally>().kind, counters_[id]});
  }

  /// A core's result is written only if something outside its own store reads it.
  void write_needed_results() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (slots_[id] == kNoSlot || !graph_[id].is<node::Result>()) continue;
      const PlaceInStep& place = placements_.at(graph_[id].operands.front());
      Group& group = groups_[place.group];
      if (!group.folds.empty()) {
        add_write(id, group.store, slots_[id]);
        continue;
      }
      const std::size_t index = place.first_result + graph_[id].as<node::Result>().index;
      group.unstored_results.resize(std::max(group.unstored_results.size(), index + 1), kNoSlot);
      group.unstored_results[index] = slots_[id];
    }
  }

  Step step_of(Group& group) const {
    Program& store = group.store.program();
    if (group.rows != kNoNode) {
      const Node& lister = graph_[graph_[group.rows].operands.front()];
      return MapStep{is_whole_list(graph_[group.rows]) ? Shape{} : lister.shape, group.operands.front(),
                     std::move(store)};
    }
    if (group.cores.empty()) return MapStep{group.shape, kNoSlot, std::move(store)};
    StepParts parts{group.shape,
                    std::move(group.load.program()),
                    std::move(group.folds),
                    std::move(store),
                    std::move(group.operands),
                    std::move(group.unstored_results),
                    std::move(group.measures)};
    return std::visit([&](const auto& how) -> Step { return make_step(how, std::move(parts)); },
                      graph_[group.cores.front()].as<node::Core>().method);
  }

  const Graph& graph_;
  const PlanOptions& options_;
  Staging staging_;
  Plan plan_;
  std::deque<Group> groups_;
  std::map<std::tuple<int, Shape, Method>, std::vector<std::size_t>> steps_by_method_;
  std::map<std::tuple<int, Shape, NodeId>, std::vector<std::size_t>> maps_;
  std::map<NodeId, PlaceInStep> placements_;
  /// For each node.
  std::vector<Slot> slots_;
  std::map<NodeId, int> counters_;
};

}  // namespace

bool Plan::Stage::is_local() const {
  if (const auto* scan = std::get_if<ScanStep>(&step))
    return static_cast<int>(scan->order.axis) < scan->shape.layer_axis();
  return std::holds_alternative<MapStep>(step) || std::holds_alternative<WindowStep>(step) ||
         std::holds_alternative<GaussStep>(step) || std::holds_alternative<RankStep>(step);
}

Plan make_plan(const Graph& graph, std::span<const Value> outputs, const PlanOptions& options) {
  std::vector<NodeId> roots;
  for (const Value& output : outputs) roots.push_back(output.id());
  for (const Check& check : graph.checks()) roots.insert(roots.end(), check.tallies.begin(), check.tallies.end());
  return Planner(graph, roots, options).plan(outputs);
}

}  // namespace sumac
