#include "sumac/plan/program_builder.hpp"

#include <algorithm>

namespace sumac {
namespace {

constexpr std::size_t kMostInstructions = 448;
constexpr std::size_t kMostOutputs = 32;

}  // namespace

bool ProgramBuilder::has_room_for(NodeId id) const {
  if (program_.code.empty()) return true;
  const auto added =
      std::ranges::count_if(staging_->cone(id, phase_), [&](NodeId part) { return !instructions_.contains(part); });
  return program_.code.size() + added <= kMostInstructions &&
         program_.writes.size() + program_.tallies.size() < kMostOutputs;
}

int ProgramBuilder::add(NodeId root) {
  for (const NodeId id : staging_->cone(root, phase_)) {
    if (instructions_.contains(id)) continue;
    instructions_[id] = staging_->is_loaded(id, phase_) ? add_load(id) : add_pointwise((*graph_)[id]);
  }
  return instructions_.at(root);
}

Instruction ProgramBuilder::reading(Instruction::Kind kind, NodeId plane) const {
  Instruction instruction;
  instruction.kind = kind;
  instruction.type = (*graph_)[plane].type;
  instruction.slot = memory_.slot_of(plane);
  instruction.source = (*graph_)[plane].shape;
  instruction.strided = memory_.is_strided(plane);
  return instruction;
}

int ProgramBuilder::add_pointwise(const Node& node) {
  if (node.is<node::Alias, node::Stored, node::Tally>()) return instructions_.at(node.operands.front());
  Instruction instruction;
  if (node.is<node::Constant>()) {
    instruction.constant = node.as<node::Constant>().value();
  } else if (node.is<node::Position>()) {
    instruction.kind = Instruction::Kind::Position;
    instruction.axis = node.as<node::Position>().axis;
  } else if (node.is<node::Scalar>()) {
    instruction.kind = Instruction::Kind::Scalar;
    instruction.op = node.as<node::Scalar>().op;
  } else if (node.is<node::Shifted>()) {
    instruction = reading(Instruction::Kind::LoadShifted, node.operands.front());
    instruction.shift = node.as<node::Shifted>().shift;
  } else if (node.is<node::Find>()) {
    instruction = reading(Instruction::Kind::Find, node.operands.front());
  } else {
    instruction = reading(Instruction::Kind::Gather, node.operands.front());
    instruction.margin = node.as<node::Gather>().margin;
    if (node.operands.size() > 2) instruction.wider = memory_.slot_of(node.operands[2]);
  }
  instruction.type = node.type;
  std::ranges::transform(evaluated_operands(node), instruction.operands.begin(),
                         [&](NodeId id) { return instructions_.at(id); });
  return append(instruction);
}

int ProgramBuilder::add_load(NodeId id) {
  const Node& node = (*graph_)[id];
  Instruction instruction;
  instruction.type = node.type;
  if (const auto result = memory_.own_result ? memory_.own_result(id) : std::nullopt) {
    instruction.kind = Instruction::Kind::Core;
    instruction.core = *result;
    return append(instruction);
  }
  instruction.slot = memory_.slot_of(id);
  const bool is_column = rows_ != kNoNode && (id == rows_ || node.rows == rows_);
  if (is_column || (!node.is_number && rows_ == kNoNode && node.shape == shape_ && !memory_.is_strided(id))) {
    instruction.kind = Instruction::Kind::Load;
  } else if (node.shape.pixels() == 1) {
    instruction.kind = Instruction::Kind::LoadNumber;
  } else {
    instruction = reading(Instruction::Kind::LoadShifted, id);
  }
  return append(instruction);
}

int ProgramBuilder::append(const Instruction& instruction) {
  // Distinct nodes can still give equal instructions, as when they differ only in an Alias.
  const auto same = std::ranges::find_if(program_.code, [&](const Instruction& other) {
    return other == instruction && bits_as<u64>(other.constant) == bits_as<u64>(instruction.constant);
  });
  if (same != program_.code.end()) return static_cast<int>(same - program_.code.begin());
  program_.code.push_back(instruction);
  return static_cast<int>(program_.code.size()) - 1;
}

}  // namespace sumac
