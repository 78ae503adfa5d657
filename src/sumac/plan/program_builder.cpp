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

int ProgramBuilder::add_pointwise(const Node& node) {
  Instruction instruction;
  instruction.type = node.type;
  std::ranges::transform(evaluated_operands(node), instruction.operands.begin(),
                         [&](NodeId id) { return instructions_.at(id); });
  switch (node.kind) {
    case Node::Kind::Constant: instruction.constant = node.constant(); break;
    case Node::Kind::Position:
      instruction.kind = Instruction::Kind::Position;
      instruction.axis = node.order.axis;
      break;
    case Node::Kind::Scalar:
      instruction.kind = Instruction::Kind::Scalar;
      instruction.op = node.op;
      break;
    case Node::Kind::Shift:
      instruction.kind = Instruction::Kind::LoadShifted;
      instruction.slot = memory_.slot_of(node.operands.front());
      instruction.source = (*graph_)[node.operands.front()].shape;
      instruction.shift = node.shift;
      break;
    case Node::Kind::Gather:
      instruction.kind = Instruction::Kind::Gather;
      instruction.slot = memory_.slot_of(node.operands.front());
      break;
    default: return instruction.operands.front();  // Alias, Stored and Tally pass their operand on.
  }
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
  if (is_column || (!node.is_number && rows_ == kNoNode && node.shape == shape_)) {
    instruction.kind = Instruction::Kind::Load;
  } else if (node.shape.pixels() == 1) {
    instruction.kind = Instruction::Kind::LoadNumber;
  } else {
    instruction.kind = Instruction::Kind::LoadShifted;
    instruction.source = node.shape;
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
