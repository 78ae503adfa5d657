#include "sumac/plan/order.hpp"

#include <algorithm>
#include <numeric>

namespace sumac {
namespace {

/// Depth first and longest chain first, so that a plane is made just before it is used.
std::vector<int> order_of(const std::vector<Flow>& flows, std::span<const int> phases, std::size_t slots) {
  std::vector<int> writers(slots, -1);
  for (std::size_t step = 0; step < flows.size(); ++step) {
    for (const Slot slot : flows[step].outputs()) writers[slot] = static_cast<int>(step);
  }
  const auto latest_on_top = [&](int a, int b) { return std::pair(phases[a], -a) < std::pair(phases[b], -b); };
  std::vector<int> pending(flows.size());
  std::iota(pending.begin(), pending.end(), 0);
  std::ranges::sort(pending, latest_on_top);

  std::vector<int> order;
  std::vector<bool> done(flows.size());
  while (!pending.empty()) {
    const int step = pending.back();
    std::vector<int> needed;
    for (const Read& read : flows[step].reads) {
      if (const int writer = writers[read.slot]; writer >= 0 && !done[writer]) needed.push_back(writer);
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
/// Nor does renumbering.
std::map<Slot, Slot> work_in_place(const Step& step) {
  if (const auto* renumber = std::get_if<RenumberStep>(&step)) return {{renumber->labels, renumber->band_labels}};
  const auto* scan = std::get_if<ScanStep>(&step);
  const auto is = [](Instruction::Kind kind) { return [kind](const Instruction& one) { return one.kind == kind; }; };
  if (scan == nullptr || !std::ranges::all_of(scan->load.code, is(Instruction::Kind::Load)) ||
      !std::ranges::all_of(scan->store.code, is(Instruction::Kind::Core))) {
    return {};
  }
  std::map<Slot, Slot> in_place_of;
  for (const Program::Write& write : scan->store.writes) {
    const int load = scan->load.results.at(scan->store.code[write.value].core);
    const bool only_use = std::ranges::count(scan->load.results, load) == 1 &&
                          std::ranges::count(scan->store.writes, write.value, &Program::Write::value) == 1;
    if (only_use) in_place_of[write.slot] = scan->load.code[load].slot;
  }
  return in_place_of;
}

}  // namespace

std::vector<Plan::Stage> in_order(std::vector<Step> steps, std::span<const int> phases, std::size_t slots) {
  std::vector<Flow> flows;
  flows.reserve(steps.size());
  for (const Step& step : steps) flows.push_back(std::visit([](const auto& kind) { return kind.flow(); }, step));
  std::vector<Plan::Stage> stages;
  stages.reserve(steps.size());
  for (const int step : order_of(flows, phases, slots)) {
    std::map<Slot, Slot> in_place_of = work_in_place(steps[step]);
    stages.push_back({std::move(steps[step]), std::move(flows[step]), std::move(in_place_of)});
  }
  return stages;
}

}  // namespace sumac
