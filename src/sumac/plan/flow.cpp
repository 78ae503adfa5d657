#include "sumac/plan/flow.hpp"

#include <algorithm>

namespace sumac {
namespace {

using Kind = Instruction::Kind;

Read read_of(const Instruction& load, const Shape& shape, const Margin& margin) {
  if (load.kind == Kind::Load) return {load.slot, false, margin};
  const int axis = shape.layer_axis();
  const bool same_layers = load.source.layer_axis() == axis && load.source.layers() > 1;
  const bool by_whole_list = load.kind == Kind::Gather && shape.layers() == 1;
  if (load.kind == Kind::LoadNumber || !same_layers || by_whole_list) return {load.slot, true};
  if (load.kind == Kind::Gather) return {load.slot, false, margin + load.margin, false, load.wider};
  const i64 offset = std::clamp(load.shift.offset.at(axis), -shape.layers(), shape.layers());
  return {load.slot, false, margin + Margin{std::max<i64>(-offset, 0), std::max<i64>(offset, 0)},
          offset != 0 && load.shift.periodic.at(axis)};
}

}  // namespace

void Flow::add(const Program& program, const Margin& margin) {
  for (const Instruction& instruction : program.code) {
    if (instruction.slot != kNoSlot) reads.push_back(read_of(instruction, shape, margin));
    if (instruction.wider != kNoSlot) reads.push_back({instruction.wider, true});
  }
  for (const Program::Write& write : program.writes) writes.push_back(write.slot);
}

void Flow::add_whole(const Program& program) {
  const std::size_t earlier = reads.size();
  add(program);
  for (std::size_t i = earlier; i < reads.size(); ++i) reads[i] = {reads[i].slot, true};
}

void Flow::fill(std::span<const Slot> results) {
  std::ranges::remove_copy(results, std::back_inserter(fills), kNoSlot);
}

std::vector<Slot> Flow::outputs() const {
  std::vector<Slot> all = writes;
  all.insert(all.end(), fills.begin(), fills.end());
  return all;
}

}  // namespace sumac
