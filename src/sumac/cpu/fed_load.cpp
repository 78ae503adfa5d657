#include "sumac/cpu/fed_load.hpp"

#include <algorithm>

#include "sumac/cpu/kernels/sweeps.hpp"

namespace sumac::cpu {
namespace {

using Kind = Instruction::Kind;
constexpr int kNoValue = -1;

/// The first operand of `value`, if it is an `op`.
int operand_of(const Program& program, Op op, int value) {
  if (value == kNoValue) return kNoValue;
  const Instruction& instruction = program.code[value];
  return instruction.kind == Kind::Scalar && instruction.op == op ? instruction.operands[0] : kNoValue;
}

int before_widening(const Program& program, int value) {
  const int narrow = operand_of(program, Op::Convert, value);
  const bool widened =
      narrow != kNoValue && program.code[narrow].type == DType::F32 && program.code[value].type == DType::F64;
  return widened ? narrow : value;
}

/// The v in `isfinite(v)`.
int tested_for_finite(const Program& program, int value) {
  return before_widening(program, operand_of(program, Op::IsFinite, value));
}

/// The v in `isfinite(v) ? v : 0`.
int kept_if_finite(const Program& program, int value) {
  const int choice = before_widening(program, value);
  const int tested = tested_for_finite(program, operand_of(program, Op::Choose, choice));
  if (tested == kNoValue) return kNoValue;
  const auto [test, kept, otherwise] = program.code[choice].operands;
  const bool zero = program.code[otherwise].kind == Kind::Constant && program.code[otherwise].constant == 0;
  return zero && before_widening(program, kept) == tested ? tested : kNoValue;
}

/// The feed that does the most of the work that gives `operand`, and the value that it starts from.
std::pair<Feed, int> best_feed(const Program& program, const Fold& fold, int operand) {
  const std::pair<Feed::Kind, int> choices[] = {{Feed::Kind::Finite, kept_if_finite(program, operand)},
                                                {Feed::Kind::Product, operand_of(program, Op::Multiply, operand)},
                                                {Feed::Kind::Plain, operand_of(program, Op::Convert, operand)}};
  for (const auto& [kind, value] : choices) {
    if (value == kNoValue || fold.kind != Fold::Kind::Sum) continue;
    const Feed feed{kind, program.code[value].type};
    if (sweep_kernel(Sweep::Down, fold, feed) != nullptr) return {feed, value};
  }
  return {{Feed::Kind::Plain, program.code[operand].type}, operand};
}

/// Takes from the program the tally that a table's kernel with this feed returns, if it has that tally.
int take_tally(Program& program, const Fold& fold, Feed feed, int value) {
  const auto tally = std::ranges::find_if(program.tallies, [&](const Program::Tally& candidate) {
    if (feed.kind == Feed::Kind::Finite) {
      return tested_for_finite(program, operand_of(program, Op::Not, candidate.value)) == value;
    }
    return feed.kind == Feed::Kind::Plain && is_integer(fold.type) && feed.type != fold.type &&
           candidate.value == value;
  });
  if (tally == program.tallies.end()) return -1;
  const int counter = tally->counter;
  program.tallies.erase(tally);
  return counter;
}

Program shortened(const FoldStep& step, FedLoad::Tallies tallies, std::vector<FedLoad::Source>& sources) {
  Program load = step.load;
  load.results.clear();
  if (tallies == FedLoad::Tallies::Dropped) load.tallies.clear();
  auto operands = step.load.results.begin();
  for (const Fold& fold : step.folds) {
    const auto [feed, value] = best_feed(load, fold, *operands);
    const int counter = tallies == FedLoad::Tallies::InKernels ? take_tally(load, fold, feed, value) : -1;
    sources.push_back({feed, static_cast<i64>(size_of(feed.type)), load.results.size(), counter,
                       load.code[value].kind == Kind::Load});
    load.results.push_back(value);
    if (feed.kind == Feed::Kind::Product) load.results.push_back(load.code[*operands].operands[1]);
    load.results.insert(load.results.end(), operands + 1, operands + fold.operands());
    operands += fold.operands();
  }
  return load;
}

}  // namespace

FedLoad::FedLoad(const FoldStep& step, Tallies tallies) : routine(shortened(step, tallies, sources)) {}

}  // namespace sumac::cpu
