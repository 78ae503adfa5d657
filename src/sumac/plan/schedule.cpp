#include "sumac/plan/schedule.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace sumac {
namespace {

struct Uses {
  std::set<Slot> reads;
  /// Written by a program, into a buffer that must be there beforehand.
  std::set<Slot> writes;
  /// Allocated by the back end.
  std::set<Slot> fills;

  void add(const Program& program) {
    for (const Instruction& instruction : program.code) reads.insert(instruction.slot);
    for (const Program::Write& write : program.writes) writes.insert(write.slot);
  }
  void add(const MapStep& step) {
    add(step.program);
    reads.insert(step.rows);
  }
  void add(const FoldStep& step) {
    add(step.load);
    add(step.store);
  }
  void add(const SelectStep& step) {
    add(step.tests);
    fills = {step.indices, step.count};
  }
  void add(const PickStep& step) {
    add(step.load);
    reads.insert({step.lowest_key, step.highest_key});
    fills = {step.indices, step.chosen};
  }

  std::set<Slot> outputs() const {
    std::set<Slot> all = writes;
    all.insert(fills.begin(), fills.end());
    return all;
  }
};

Uses uses_of(const Step& step) {
  Uses uses;
  std::visit([&](const auto& kind) { uses.add(kind); }, step);
  uses.reads.erase(kNoSlot);
  uses.fills.erase(kNoSlot);
  return uses;
}

/// Depth first and longest chain first, so that a plane is made just before it is used.
std::vector<int> order_of(const std::vector<Uses>& uses, std::span<const int> phases) {
  std::map<Slot, int> writers;
  for (std::size_t step = 0; step < uses.size(); ++step) {
    for (const Slot slot : uses[step].outputs()) writers[slot] = static_cast<int>(step);
  }
  const auto latest_on_top = [&](int a, int b) { return std::pair(phases[a], -a) < std::pair(phases[b], -b); };
  std::vector<int> pending(uses.size());
  std::iota(pending.begin(), pending.end(), 0);
  std::ranges::sort(pending, latest_on_top);

  std::vector<int> order;
  std::vector<bool> done(uses.size());
  while (!pending.empty()) {
    const int step = pending.back();
    std::vector<int> needed;
    for (const Slot slot : uses[step].reads) {
      if (writers.contains(slot) && !done[writers[slot]]) needed.push_back(writers[slot]);
    }
    if (!needed.empty()) {
      pending.push_back(*std::ranges::max_element(needed, latest_on_top));
      continue;
    }
    pending.pop_back();
    if (!done[step]) order.push_back(step);
    done[step] = true;
  }
  return order;
}

/// A scan that only turns a plane into its running fold, as that through a volume's tables does, needs no second plane.
std::map<Slot, Slot> scans_in_place(const Plan::Stage& stage, const Plan& plan) {
  const auto* scan = std::get_if<ScanStep>(&stage.step);
  const auto is = [](Instruction::Kind kind) { return [kind](const Instruction& one) { return one.kind == kind; }; };
  if (scan == nullptr || !std::ranges::all_of(scan->load.code, is(Instruction::Kind::Load)) ||
      !std::ranges::all_of(scan->store.code, is(Instruction::Kind::Core))) {
    return {};
  }
  std::map<Slot, Slot> in_place_of;
  std::set<Slot> spare(stage.released.begin(), stage.released.end());
  for (const Slot input : plan.inputs) spare.erase(input);
  for (const auto& [value, slot] : scan->store.writes) {
    const int load = scan->load.results.at(scan->store.code[value].core);
    const Slot source = scan->load.code[load].slot;
    if (std::ranges::count(scan->load.results, load) == 1 && spare.erase(source) > 0) in_place_of[slot] = source;
  }
  return in_place_of;
}

}  // namespace

void schedule(std::vector<Step> steps, std::span<const int> phases, Plan& plan) {
  std::vector<Uses> uses(steps.size());
  std::ranges::transform(steps, uses.begin(), uses_of);
  std::map<Slot, std::size_t> last_use;
  for (const int step : order_of(uses, phases)) {
    for (const Slot slot : uses[step].reads) last_use[slot] = plan.stages.size();
    for (const Slot slot : uses[step].outputs()) last_use[slot] = plan.stages.size();
    plan.stages.push_back({std::move(steps[step]), {uses[step].writes.begin(), uses[step].writes.end()}, {}, {}});
  }
  for (const Slot output : plan.outputs) last_use.erase(output);
  for (const auto& [slot, stage] : last_use) plan.stages[stage].released.push_back(slot);
  for (Plan::Stage& stage : plan.stages) stage.in_place_of = scans_in_place(stage, plan);
}

std::size_t Plan::peak_bytes() const {
  std::set<Slot> held(inputs.begin(), inputs.end());
  held.erase(kNoSlot);
  const auto total = [&] {
    std::size_t bytes = 0;
    for (const Slot slot : held) {
      if (slots[slot].rows == kNoSlot)
        bytes += static_cast<std::size_t>(slots[slot].shape.pixels()) * size_of(slots[slot].type);
    }
    return bytes;
  };
  std::size_t peak = total();
  for (const Stage& stage : stages) {
    held.merge(uses_of(stage.step).outputs());
    for (const auto& [slot, source] : stage.in_place_of) held.erase(source);
    peak = std::max(peak, total());
    for (const Slot slot : stage.released) held.erase(slot);
  }
  return peak;
}

}  // namespace sumac
