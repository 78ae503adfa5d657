#include "sumac/plan/steps/lists.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sumac {
namespace {

constexpr f64 kPick = 4;
constexpr f64 kMark = 0.06;

}  // namespace

SelectStep make_step(const method::Select& selection, StepParts parts) {
  return {parts.shape, std::move(parts.load), selection.logic, selection.counts, parts.results.front()};
}

i64 SelectStep::margin() const {
  return std::ranges::any_of(logic, [&](const BitOp& line) {
    return line.kind == BitOp::Kind::AnyNeighbour && (!shape.is_volume() || line.neighbourhood.reach_z() > 0);
  });
}

Flow SelectStep::flow() const {
  Flow flow{.shape = shape, .fills = {result}, .ends_last = counts};
  flow.add(tests, {margin(), margin()});
  return flow;
}

f64 SelectStep::cost() const { return tests.cost(); }

std::string SelectStep::describe() const {
  return fmt::format("{} over {} into p{}\n{}", counts ? "count" : "select", to_string(shape), result,
                     tests.describe("tests"));
}

PickStep make_step(const method::Pick& /*pick*/, StepParts parts) {
  return {parts.shape, std::move(parts.load), parts.operands[0], parts.operands[1], parts.results.front()};
}

Flow PickStep::flow() const {
  Flow flow{.shape = shape, .reads = {{lowest_key, true}, {highest_key, true}}, .fills = {indices}};
  flow.add(load);
  return flow;
}

f64 PickStep::cost() const { return load.cost() + kPick; }

std::string PickStep::describe() const {
  return fmt::format("pick over {} into p{}\n{}", to_string(shape), indices, load.describe("load"));
}

MergeStep make_step(const method::Merge& /*merge*/, StepParts parts) {
  MergeStep step{parts.shape, parts.operands[0], parts.operands[1], {}};
  for (std::size_t i = 0; i < parts.results.size(); ++i) {
    if (parts.results[i] != kNoSlot) step.columns.push_back({parts.operands[2 + i], parts.results[i]});
  }
  return step;
}

Flow MergeStep::flow() const {
  Flow flow{.shape = shape, .reads = {{keys}, {ranks}}, .ends_last = true};
  for (const auto& [from, to] : columns) {
    flow.reads.push_back({from});
    flow.fills.push_back(to);
  }
  return flow;
}

f64 MergeStep::cost() const { return 0; }

std::string MergeStep::describe() const {
  std::string text = fmt::format("merge the bands' lists by the keys in p{} and the ranks in p{}\n", keys, ranks);
  for (const auto& [from, to] : columns) text += fmt::format("    p{} = p{}\n", to, from);
  return text;
}

MarkStep make_step(const method::Mark& /*mark*/, StepParts parts) {
  return {parts.shape, parts.operands.front(), parts.results.front()};
}

Flow MarkStep::flow() const { return {.shape = shape, .reads = {{indices, true}}, .writes = {plane}}; }
f64 MarkStep::cost() const { return kMark; }

std::string MarkStep::describe() const {
  return fmt::format("mark the pixels of p{} over {} into p{}\n", indices, to_string(shape), plane);
}

KeepStep make_step(const method::Keep& /*keep*/, const StepParts& parts) {
  return {parts.operands.front(), parts.results.front()};
}

Flow KeepStep::flow() const { return {.shape = {}, .reads = {{entries, true}}, .fills = {kept}, .ends_last = true}; }
f64 KeepStep::cost() const { return 0; }
std::string KeepStep::describe() const { return fmt::format("keep the rows in p{} into p{}\n", entries, kept); }

}  // namespace sumac
