#include "sumac/plan/executable.hpp"

#include <algorithm>

namespace sumac {

Executable::Executable(Plan plan, Backend& backend) : plan_(std::move(plan)), backend_(&backend) {
  for (const Plan::Stage& stage : plan_.stages) tasks_.push_back(backend.prepare(stage.step));
}

std::vector<Buffer> Executable::run(std::vector<Buffer> inputs, const Warn& warn,
                                    std::span<const Buffer> offered) const {
  if (inputs.size() != plan_.inputs.size()) throw std::logic_error("the plan was made for other inputs");
  Frame frame{std::vector<Buffer>(plan_.slots.size()), {}};
  if (plan_.tallies > 0) frame.tallies = backend_->zeros(plan_.tallies * sizeof(u64));
  const auto bytes_of = [&](Slot slot) {
    const Plan::SlotInfo& info = plan_.slots[slot];
    const std::size_t samples =
        info.rows == kNoSlot ? info.shape.pixels() : frame.slots[info.rows].size() / sizeof(i64);
    return samples * size_of(info.type);
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Slot slot = plan_.inputs[i];
    if (slot == kNoSlot) continue;
    if (inputs[i].size() < bytes_of(slot)) throw std::logic_error("an input plane is smaller than its header says");
    frame.slots[slot] = std::move(inputs[i]);
  }
  inputs.clear();

  for (std::size_t i = 0; i < tasks_.size(); ++i) {
    const Plan::Stage& stage = plan_.stages[i];
    for (const Slot slot : stage.created) {
      const std::size_t output = std::ranges::find(plan_.outputs, slot) - plan_.outputs.begin();
      if (output < offered.size()) {
        frame.slots[slot] = offered[output];
      } else if (const auto source = stage.in_place_of.find(slot); source != stage.in_place_of.end()) {
        frame.slots[slot] = frame.slots[source->second];
      } else {
        frame.slots[slot] = backend_->allocate(bytes_of(slot));
      }
    }
    const auto* map = std::get_if<MapStep>(&stage.step);
    if (map == nullptr || frame.shape_of(*map).pixels() > 0) tasks_[i](frame);
    for (const Slot slot : stage.released) frame.slots[slot] = {};
  }

  const Buffer tallies = plan_.tallies > 0 ? backend_->download(frame.tallies) : Buffer{};
  for (const Check& check : plan_.checks) {
    std::vector<u64> values;
    values.reserve(check.tallies.size());
    for (const int counter : check.tallies) values.push_back(tallies.as<u64>()[counter]);
    check.report(values, warn);
  }

  std::vector<Buffer> outputs;
  outputs.reserve(plan_.outputs.size());
  for (const Slot slot : plan_.outputs) outputs.push_back(frame.slots[slot]);
  return outputs;
}

}  // namespace sumac
