#include "sumac/engine/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sumac/core/memory_limit.hpp"

namespace sumac {
namespace {

std::string describe_planes(const char* title, const Plan& plan, const std::vector<Slot>& slots) {
  std::vector<std::string> planes;
  for (const Slot slot : slots) {
    if (slot == kNoSlot) continue;
    const Plan::SlotInfo& info = plan.slots[slot];
    planes.push_back(
        fmt::format("p{} ({} {})", slot, name_of(info.type), info.is_list ? "list" : to_string(info.shape)));
  }
  return planes.empty() ? "" : fmt::format("{}: {}\n", title, fmt::join(planes, ", "));
}

std::string describe(const Member& member) {
  const auto kind =
      std::array{"read input", "reload p", "step", "write output"}.at(static_cast<std::size_t>(member.kind));
  std::string text = member.kind == Member::Kind::Reload ? fmt::format("{}{}", kind, member.index)
                                                         : fmt::format("{} {}", kind, member.index + 1);
  for (const Slot slot : member.spilled) text += fmt::format(" (p{} to disk)", slot);
  return text;
}

std::string describe(const Pass& pass) {
  std::vector<std::string> members;
  members.reserve(pass.members.size());
  for (const Member& member : pass.members) members.push_back(describe(member));
  const char* layers = pass.members.front().shape.is_volume() ? "slices" : "rows";
  const std::string bands =
      pass.band >= pass.layers
          ? "at once"
          : fmt::format("{}in bands of {} {}", pass.backward ? "backwards, " : "", pass.band, layers);
  return fmt::format("{}: {}", bands, fmt::join(members, ", "));
}

}  // namespace

std::string explain(const Plan& plan, const Schedule& schedule) {
  std::string text = describe_planes("inputs", plan, plan.inputs);
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    text += fmt::format("step {}: {}", i + 1,
                        std::visit([](const auto& step) { return step.describe(); }, plan.stages[i].step));
  }
  text += describe_planes("outputs", plan, plan.outputs);
  for (std::size_t i = 0; i < schedule.passes.size(); ++i)
    text += fmt::format("pass {}, {}\n", i + 1, describe(schedule.passes[i]));
  return text + fmt::format("memory: at most {}\n", bytes_text(schedule.peak.host + schedule.peak.device));
}

}  // namespace sumac
