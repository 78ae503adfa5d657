#include "sumac/plan/steps/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace sumac {
namespace {

constexpr f64 kMeasure = 0.3;
constexpr f64 kOrder = 6;

}  // namespace

RowsStep make_step(const method::Rows& /*rows*/, const StepParts& parts) {
  const Slot listed = parts.operands.size() > 2 ? parts.operands[2] : kNoSlot;
  return {parts.operands[0], parts.operands[1], listed, parts.result(0), parts.result(1), parts.result(2)};
}

Flow RowsStep::flow() const {
  Flow flow{.shape = {}, .reads = {{first, true}, {span, true}}, .ends_last = true};
  if (listed != kNoSlot) flow.reads.push_back({listed, true});
  flow.fill(std::array{numbers, keys, count});
  return flow;
}

f64 RowsStep::cost() const { return 0; }
std::string RowsStep::describe() const { return fmt::format("a row for each of p{} keys from p{}\n", span, first); }

MeasureStep make_step(const method::Measures& /*measures*/, StepParts parts) {
  MeasureStep step{parts.shape, std::move(parts.load), parts.operands.front(), {}, std::move(parts.results)};
  // Each measure has brought the row before its operands, and the list of rows before its centres.
  const std::vector<int> given = std::exchange(step.load.results, {step.load.results.front()});
  auto operand = given.begin();
  auto stored = parts.operands.begin();
  int word = 0;
  for (const Measure& measure : parts.measures) {
    MeasureStep::Part& part = step.parts.emplace_back(measure, word, static_cast<int>(step.load.results.size()));
    word += measure.words();
    ++operand;
    ++stored;
    for (int i = 0; i < measure.operands(); ++i) {
      step.load.results.push_back(*operand++);
      if (measure.kind != Measure::Kind::ScaledSum) continue;
      part.centres.push_back({stored[0], stored[1]});
      stored += 2;
    }
  }
  step.words.resize(word, kNoSlot);
  return step;
}

Flow MeasureStep::flow() const {
  Flow flow{.shape = shape, .reads = {{rows, true}}, .ends_last = true};
  flow.add(load);
  for (const Part& part : parts) {
    for (const auto& [pivots, scales] : part.centres)
      flow.reads.insert(flow.reads.end(), {{pivots, true}, {scales, true}});
  }
  flow.fill(words);
  return flow;
}

f64 MeasureStep::cost() const { return load.cost() + kMeasure * static_cast<f64>(parts.size()); }

std::string MeasureStep::describe() const {
  std::vector<const char*> names;
  names.reserve(parts.size());
  for (const Part& part : parts) {
    names.push_back(std::array{"place", "count", "extent", "whole sum", "scaled sum"}.at(
        static_cast<std::size_t>(part.measure.kind)));
  }
  return fmt::format("measure by key over {}: {}\n{}", to_string(shape), fmt::join(names, ", "), load.describe("load"));
}

OrderStep make_step(const method::Order& /*order*/, StepParts parts) {
  OrderStep step{parts.shape, std::move(parts.load), parts.operands.front(), {}, {}};
  for (std::size_t i = 0; i < parts.results.size(); ++i) {
    if (parts.results[i] == kNoSlot) continue;
    step.ranks.push_back(parts.operands[1 + i]);
    step.codes.push_back(parts.results[i]);
  }
  return step;
}

Flow OrderStep::flow() const {
  Flow flow{.shape = shape, .reads = {{counts, true}}, .fills = codes, .ends_last = true};
  flow.add(load);
  for (const Slot slot : ranks) flow.reads.push_back({slot, true});
  return flow;
}

f64 OrderStep::cost() const { return load.cost() + kOrder; }

std::string OrderStep::describe() const {
  return fmt::format("order by key over {} into p{}\n{}", to_string(shape), fmt::join(codes, ", p"),
                     load.describe("load"));
}

}  // namespace sumac
