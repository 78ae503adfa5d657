#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>

#include "sumac/plan/plan.hpp"

namespace sumac {
namespace {

const char* axis_name(Axis axis) { return std::array{"x", "y", "z", "index"}.at(static_cast<std::size_t>(axis)); }

std::string describe(const Instruction& instruction) {
  using Kind = Instruction::Kind;
  const auto& offset = instruction.shift.offset;
  switch (instruction.kind) {
    case Kind::Constant: return fmt::format("{}", instruction.constant);
    case Kind::Position: return axis_name(instruction.axis);
    case Kind::Load:
    case Kind::LoadNumber: return fmt::format("p{}", instruction.slot);
    case Kind::LoadShifted:
      return fmt::format("p{}[x{:+}, y{:+}, z{:+}]", instruction.slot, offset[0], offset[1], offset[2]);
    case Kind::Gather: return fmt::format("p{}[v{}]", instruction.slot, instruction.operands[0]);
    case Kind::Core: return fmt::format("result {}", instruction.core);
    case Kind::Scalar: break;
  }
  const OpTraits& op = traits_of(instruction.op);
  return fmt::format("{}(v{})", op.function, fmt::join(std::span(instruction.operands).first(op.operands), ", v"));
}

std::string describe(const char* title, const Program& program) {
  std::string text = title == nullptr ? "" : fmt::format("  {}\n", title);
  const auto out = std::back_inserter(text);
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    fmt::format_to(out, "    {} v{} = {}\n", name_of(program.code[i].type), i, describe(program.code[i]));
  }
  if (!program.results.empty()) fmt::format_to(out, "    give v{}\n", fmt::join(program.results, ", v"));
  for (const Program::Write& write : program.writes) fmt::format_to(out, "    p{} = v{}\n", write.slot, write.value);
  for (const Program::Tally& tally : program.tallies) {
    fmt::format_to(out, "    tally the {} of v{}\n", tally.kind == TallyKind::Sum ? "sum" : "largest", tally.value);
  }
  return text;
}

std::string describe(const std::string& title, const FoldStep& step) {
  std::vector<std::string> folds;
  for (const Fold& fold : step.folds) {
    const char* kind = std::array{"sum", "min", "max", "moments"}.at(static_cast<std::size_t>(fold.kind));
    folds.push_back(fmt::format("{} {}", name_of(fold.type), kind));
  }
  return fmt::format("{} over {}: {}\n{}{}", title, to_string(step.shape), fmt::join(folds, ", "),
                     describe("load", step.load), describe("store", step.store));
}

std::string targets(std::initializer_list<Slot> slots) {
  std::string text;
  for (const Slot slot : slots) text += slot == kNoSlot ? "" : fmt::format(" p{}", slot);
  return text;
}

struct StepText {
  std::string operator()(const MapStep& step) const {
    const std::string extent = step.rows == kNoSlot ? to_string(step.shape) : fmt::format("the rows of p{}", step.rows);
    return fmt::format("map over {}\n{}", extent, describe(nullptr, step.program));
  }
  std::string operator()(const TableStep& step) const { return describe("table", step); }
  std::string operator()(const WindowStep& step) const {
    return describe(fmt::format("window of radius {}", fmt::join(step.radius, ",")), step);
  }
  std::string operator()(const ScanStep& step) const {
    return describe(fmt::format("scan along {}{}{}", axis_name(step.order.axis),
                                step.order.reverse ? ", reversed," : "", step.order.exclusive ? " (exclusive)" : ""),
                    step);
  }
  std::string operator()(const ReduceStep& step) const {
    return describe(fmt::format("reduce along {}", axis_name(step.axis)), step);
  }
  std::string operator()(const SelectStep& step) const {
    return fmt::format("select over {} into{}\n{}", to_string(step.shape), targets({step.indices, step.count}),
                       describe("tests", step.tests));
  }
  std::string operator()(const PickStep& step) const {
    return fmt::format("pick over {} into{}\n{}", to_string(step.shape), targets({step.indices, step.chosen}),
                       describe("load", step.load));
  }
};

std::string describe_planes(const char* title, const Plan& plan, const std::vector<Slot>& slots) {
  std::vector<std::string> planes;
  for (const Slot slot : slots) {
    if (slot == kNoSlot) continue;
    const Plan::SlotInfo& info = plan.slots[slot];
    planes.push_back(
        fmt::format("p{} ({} {})", slot, name_of(info.type), info.rows == kNoSlot ? to_string(info.shape) : "list"));
  }
  return planes.empty() ? "" : fmt::format("{}: {}\n", title, fmt::join(planes, ", "));
}

}  // namespace

std::string explain(const Plan& plan) {
  std::string text = describe_planes("inputs", plan, plan.inputs);
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    text += fmt::format("step {}: {}", i + 1, std::visit(StepText{}, plan.stages[i].step));
  }
  return text + describe_planes("outputs", plan, plan.outputs);
}

}  // namespace sumac
