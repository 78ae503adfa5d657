#include "sumac/plan/volume_tables.hpp"

#include <algorithm>

namespace sumac {
namespace {

/// The plane whose running sum along z is all that the scan folds.
Slot plane_summed_by(const ScanStep& scan) {
  const bool sums = scan.order == ScanOrder{Axis::Z} && scan.folds.size() == 1 && scan.folds[0].kind == Fold::Kind::Sum;
  const std::vector<Instruction>& load = scan.load.code;
  return sums && load.size() == 1 && load[0].kind == Instruction::Kind::Load ? load[0].slot : kNoSlot;
}

/// The plane of the slices' tables, if it is all that the step makes.
Slot plane_made_by(const TableStep& table) {
  const Program& store = table.store;
  const bool is_plain = table.folds.size() == 1 && store.code.size() == 1 && store.writes.size() == 1;
  return is_plain && !table.through_slices ? store.writes[0].slot : kNoSlot;
}

}  // namespace

void join_volume_tables(std::vector<Step>& steps, std::vector<int>& phases, i64 least_slice_pixels) {
  std::map<Slot, std::size_t> scans;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto* scan = std::get_if<ScanStep>(&steps[i]);
    if (scan != nullptr && scan->shape.is_volume() && scan->shape.layer_pixels() >= least_slice_pixels)
      scans[plane_summed_by(*scan)] = i;
  }
  scans.erase(kNoSlot);

  // Nothing else reads the slices' tables of a volume, and none is an output.
  std::vector<std::size_t> spent;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    auto* table = std::get_if<TableStep>(&steps[i]);
    const auto scan = table == nullptr ? scans.end() : scans.find(plane_made_by(*table));
    if (scan == scans.end()) continue;
    table->store = std::move(std::get<ScanStep>(steps[scan->second]).store);
    table->through_slices = true;
    phases[i] = phases[scan->second];
    spent.push_back(scan->second);
  }
  std::ranges::sort(spent, std::greater());
  for (const std::size_t i : spent) {
    steps.erase(steps.begin() + static_cast<i64>(i));
    phases.erase(phases.begin() + static_cast<i64>(i));
  }
}

}  // namespace sumac
