#include "sumac/plan/feed.hpp"

#include <algorithm>
#include <tuple>

namespace sumac {
namespace {

using Kind = Instruction::Kind;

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

/// The counter of the tally whose value `matches`, or -1.
template <class Matches>
int counter_of(const Program& program, Matches matches) {
  const auto tally = std::ranges::find_if(program.tallies, matches, &Program::Tally::value);
  return tally == program.tallies.end() ? -1 : tally->counter;
}

int counter_of(const Program& program, const Fold& fold, Feed feed, int value) {
  return counter_of(program, [&](int tallied) {
    if (feed.kind == Feed::Kind::Finite)
      return tested_for_finite(program, operand_of(program, Op::Not, tallied)) == value;
    return feed.kind == Feed::Kind::Plain && is_integer(fold.type) && feed.type != fold.type && tallied == value;
  });
}

}  // namespace

std::vector<FeedChoice> feeds_of(const Program& load, const Fold& fold, int operand) {
  const auto type_of = [&](int value) { return load.code[value].type; };
  const auto converted = [&](int value) { return operand_of(load, Op::Convert, value); };
  const int first = operand_of(load, Op::Multiply, operand);
  const int second = first == kNoValue ? kNoValue : load.code[operand].operands[1];
  const std::tuple<Feed::Kind, int, int> forms[] = {{Feed::Kind::Finite, kept_if_finite(load, operand), kNoValue},
                                                    {Feed::Kind::Product, converted(first), converted(second)},
                                                    {Feed::Kind::Product, first, second},
                                                    {Feed::Kind::Plain, converted(operand), kNoValue}};
  std::vector<FeedChoice> choices;
  for (const auto& [kind, value, factor] : forms) {
    if (value == kNoValue || fold.kind != Fold::Kind::Sum) continue;
    if (kind == Feed::Kind::Product && (factor == kNoValue || type_of(factor) != type_of(value))) continue;
    const Feed feed{kind, type_of(value)};
    choices.push_back({feed, value, factor, counter_of(load, fold, feed, value)});
  }
  choices.push_back({{Feed::Kind::Plain, type_of(operand)}, operand});
  return choices;
}

PointChannels point_channels_of(const Program& load) {
  const std::vector<int>& terms = load.results;
  const int present = operand_of(load, Op::Convert, terms.front());
  std::vector<int> channels = all_tested_for_finite(load, present);
  const std::size_t count = channels.size();
  if (terms.size() != (count + 1) * (count + 2) / 2) return {};
  if (load.code[terms.front()].type != DType::F64 || std::ranges::count(channels, kNoValue) > 0) return {};
  for (std::size_t i = 0, next = 1 + count; i < count; ++i) {
    if (kept_if(load, present, terms[1 + i]) != channels[i]) return {};
    if (load.code[channels[i]].type != load.code[channels[0]].type) return {};
    for (std::size_t j = i; j < count; ++j, ++next) {
      if (operand_of(load, Op::Multiply, terms[next]) != terms[1 + i]) return {};
      if (load.code[terms[next]].operands[1] != terms[1 + j]) return {};
    }
  }
  return {channels, counter_of(load, [&](int tallied) { return operand_of(load, Op::Not, tallied) == present; })};
}

}  // namespace sumac
