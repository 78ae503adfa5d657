#include "sumac/plan/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <span>

namespace sumac {
namespace {

using Kind = Instruction::Kind;

// docs/benchmarks.md says how these, and the costs of the steps, were measured.
constexpr f64 kSimpleOperation = 0.06;
constexpr f64 kDivisionOrRoot = 0.15;
constexpr f64 kLibraryFunction = 5;
constexpr f64 kSlowLibraryFunction = 16;

f64 cost_of(Op op) {
  return std::array{kSimpleOperation, kDivisionOrRoot, kLibraryFunction, kSlowLibraryFunction}.at(
      static_cast<std::size_t>(effort_of(op)));
}

std::string text_of(const Instruction& instruction) {
  const auto& offset = instruction.shift.offset;
  switch (instruction.kind) {
    case Kind::Constant: return fmt::format("{}", instruction.constant);
    case Kind::Position: return axis_name(instruction.axis);
    case Kind::Load:
    case Kind::LoadNumber: return fmt::format("p{}", instruction.slot);
    case Kind::LoadShifted:
      return fmt::format("p{}[x{:+}, y{:+}, z{:+}]", instruction.slot, offset[0], offset[1], offset[2]);
    case Kind::Gather: return fmt::format("p{}[v{}]", instruction.slot, instruction.operands[0]);
    case Kind::Find: return fmt::format("row of v{} in p{}", instruction.operands[0], instruction.slot);
    case Kind::Core: return fmt::format("result {}", instruction.core);
    case Kind::Scalar: break;
  }
  const OpTraits& op = traits_of(instruction.op);
  return fmt::format("{}(v{})", op.function, fmt::join(std::span(instruction.operands).first(op.operands), ", v"));
}

}  // namespace

Effort effort_of(Op op) {
  switch (op) {
    case Op::Divide:
    case Op::Sqrt:
    case Op::WholePow: return Effort::DivisionOrRoot;
    case Op::Mod:
    case Op::Atan2: return Effort::SlowLibraryFunction;
    case Op::Pow:
    case Op::Hypot:
    case Op::Exp:
    case Op::Log:
    case Op::Log2:
    case Op::Log10:
    case Op::Sin:
    case Op::Cos:
    case Op::Tan:
    case Op::Asin:
    case Op::Acos:
    case Op::Atan: return Effort::LibraryFunction;
    default: return Effort::Simple;
  }
}

const char* axis_name(Axis axis) { return std::array{"x", "y", "z", "index"}.at(static_cast<std::size_t>(axis)); }

f64 Program::cost() const {
  f64 all = 0;
  for (const Instruction& instruction : code) {
    if (instruction.kind == Kind::Constant) continue;
    const f64 width = size_of(instruction.type) > sizeof(f32) ? 2 : 1;
    all += width * (instruction.kind == Kind::Scalar ? cost_of(instruction.op) : kSimpleOperation);
  }
  return all;
}

std::string Program::describe(const char* title) const {
  std::string text = title == nullptr ? "" : fmt::format("  {}\n", title);
  const auto out = std::back_inserter(text);
  for (std::size_t i = 0; i < code.size(); ++i) {
    fmt::format_to(out, "    {} v{} = {}\n", name_of(code[i].type), i, text_of(code[i]));
  }
  if (!results.empty()) fmt::format_to(out, "    give v{}\n", fmt::join(results, ", v"));
  for (const Write& write : writes) fmt::format_to(out, "    p{} = v{}\n", write.slot, write.value);
  for (const Tally& tally : tallies) {
    fmt::format_to(out, "    tally the {} of v{}\n", tally.kind == TallyKind::Sum ? "sum" : "largest", tally.value);
  }
  return text;
}

}  // namespace sumac
