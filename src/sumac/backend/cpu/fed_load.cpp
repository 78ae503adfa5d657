#include "sumac/backend/cpu/fed_load.hpp"

#include <algorithm>
#include <tuple>

#include "sumac/backend/cpu/kernels/points.hpp"
#include "sumac/backend/cpu/kernels/sweeps.hpp"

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

/// The v in `test ? v : 0`.
int kept_if(const Program& program, int test, int value) {
  const int choice = before_widening(program, value);
  if (test == kNoValue || operand_of(program, Op::Choose, choice) != test) return kNoValue;
  const Instruction& otherwise = program.code[program.code[choice].operands[2]];
  if (otherwise.kind != Kind::Constant || otherwise.constant != 0) return kNoValue;
  return before_widening(program, program.code[choice].operands[1]);
}

/// The v in `isfinite(v) ? v : 0`.
int kept_if_finite(const Program& program, int value) {
  const int test = operand_of(program, Op::Choose, before_widening(program, value));
  const int kept = kept_if(program, test, value);
  return kept == tested_for_finite(program, test) ? kept : kNoValue;
}

/// The values in `isfinite(a) && isfinite(b) && ...`, with kNoValue for each other kind of test.
std::vector<int> all_tested_for_finite(const Program& program, int test) {
  if (operand_of(program, Op::And, test) == kNoValue) return {tested_for_finite(program, test)};
  std::vector<int> tested = all_tested_for_finite(program, program.code[test].operands[0]);
  tested.push_back(tested_for_finite(program, program.code[test].operands[1]));
  return tested;
}

/// The channels of the points, if the results are all the terms of their moment table, in order; otherwise none.
std::vector<int> point_channels_of(const Program& program) {
  const std::vector<int>& terms = program.results;
  const int present = operand_of(program, Op::Convert, terms.front());
  std::vector<int> channels = all_tested_for_finite(program, present);
  const std::size_t count = channels.size();
  if (count > kMostPointChannels || terms.size() != (count + 1) * (count + 2) / 2) return {};
  if (program.code[terms.front()].type != DType::F64 || std::ranges::count(channels, kNoValue) > 0) return {};
  for (std::size_t i = 0, next = 1 + count; i < count; ++i) {
    if (kept_if(program, present, terms[1 + i]) != channels[i]) return {};
    if (program.code[channels[i]].type != program.code[channels[0]].type) return {};
    for (std::size_t j = i; j < count; ++j, ++next) {
      if (operand_of(program, Op::Multiply, terms[next]) != terms[1 + i]) return {};
      if (program.code[terms[next]].operands[1] != terms[1 + j]) return {};
    }
  }
  return channels;
}

/// A feed, and the values that it starts from.
struct Fed {
  Feed feed;
  int value;
  int factor = kNoValue;
};

/// The feed that does the most of the work that gives `operand`.
Fed best_feed(const Program& program, const Fold& fold, int operand) {
  const auto type_of = [&](int value) { return program.code[value].type; };
  const auto converted = [&](int value) { return operand_of(program, Op::Convert, value); };
  const int first = operand_of(program, Op::Multiply, operand);
  const int second = first == kNoValue ? kNoValue : program.code[operand].operands[1];
  const std::tuple<Feed::Kind, int, int> choices[] = {{Feed::Kind::Finite, kept_if_finite(program, operand), kNoValue},
                                                      {Feed::Kind::Product, converted(first), converted(second)},
                                                      {Feed::Kind::Product, first, second},
                                                      {Feed::Kind::Plain, converted(operand), kNoValue}};
  for (const auto& [kind, value, factor] : choices) {
    if (value == kNoValue || fold.kind != Fold::Kind::Sum) continue;
    if (kind == Feed::Kind::Product && (factor == kNoValue || type_of(factor) != type_of(value))) continue;
    const Feed feed{kind, type_of(value)};
    if (sweep_kernel(Sweep::Down, fold, feed) != nullptr) return {feed, value, factor};
  }
  return {{Feed::Kind::Plain, type_of(operand)}, operand};
}

/// Whether a table's kernel that is fed `value` returns the sum of `tallied`.
bool kernel_counts(const Program& program, const Fold& fold, Feed feed, int value, int tallied) {
  if (feed.kind == Feed::Kind::Finite)
    return tested_for_finite(program, operand_of(program, Op::Not, tallied)) == value;
  return feed.kind == Feed::Kind::Plain && is_integer(fold.type) && feed.type != fold.type && tallied == value;
}

/// Takes from the program its tally of a value that `matches`, if it has one, and gives the counter or -1.
template <class Matches>
int take_tally(Program& program, Matches matches) {
  const auto tally = std::ranges::find_if(program.tallies, matches, &Program::Tally::value);
  if (tally == program.tallies.end()) return -1;
  const int counter = tally->counter;
  program.tallies.erase(tally);
  return counter;
}

/// Makes `value` the program's next result.
FedLoad::Source add_source(Program& load, Feed feed, int value) {
  const Instruction& instruction = load.code[value];
  load.results.push_back(value);
  return {.feed = feed,
          .sample_bytes = static_cast<i64>(size_of(feed.type)),
          .result = load.results.size() - 1,
          .plane = instruction.kind == Kind::Load ? instruction.slot : kNoSlot};
}

Program shortened(const FoldStep& step, FedLoad::Tallies tallies, bool whole_points, FedLoad& fed) {
  Program load = step.load;
  load.results.clear();
  if (tallies == FedLoad::Tallies::Dropped) load.tallies.clear();
  const bool in_kernels = tallies == FedLoad::Tallies::InKernels;

  const std::vector<int> channels = whole_points ? point_channels_of(step.load) : std::vector<int>{};
  fed.point_channels = static_cast<int>(channels.size());
  if (!channels.empty()) {
    // The terms that read no samples of their own repeat a channel.
    for (int term = 0; term < std::ssize(step.folds); ++term) {
      const int channel = channels[std::clamp(term - 1, 0, fed.point_channels - 1)];
      fed.sources.push_back(add_source(load, {Feed::Kind::Plain, load.code[channel].type}, channel));
    }
    const int present = operand_of(load, Op::Convert, step.load.results.front());
    fed.sources.front().counter =
        take_tally(load, [&](int tallied) { return in_kernels && operand_of(load, Op::Not, tallied) == present; });
    return load;
  }

  auto operands = step.load.results.begin();
  for (const Fold& fold : step.folds) {
    const Fed best = best_feed(load, fold, *operands);
    fed.sources.push_back(add_source(load, best.feed, best.value));
    fed.sources.back().counter = take_tally(
        load, [&](int tallied) { return in_kernels && kernel_counts(load, fold, best.feed, best.value, tallied); });
    if (best.factor != kNoValue) load.results.push_back(best.factor);
    load.results.insert(load.results.end(), operands + 1, operands + fold.operands());
    operands += fold.operands();
  }
  return load;
}

}  // namespace

FedLoad::FedLoad(const FoldStep& step, Tallies tallies, bool whole_points)
    : routine(shortened(step, tallies, whole_points, *this)) {}

}  // namespace sumac::cpu
