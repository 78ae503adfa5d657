#include "sumac/plan/steps/labels.hpp"

#include <fmt/core.h>

namespace sumac {
namespace {

constexpr f64 kLabel = 0.5;
constexpr f64 kRenumber = 0.2;

}  // namespace

LabelStep make_step(const method::Label& label, StepParts parts) {
  const Slot values = parts.operands.empty() ? kNoSlot : parts.operands.front();
  return {parts.shape,     std::move(parts.load), label,           values,
          parts.result(0), parts.result(1),       parts.result(2), parts.result(3)};
}

Flow LabelStep::flow() const {
  Flow flow{.shape = shape, .writes = {band_labels}};
  flow.add(tests);
  if (values != kNoSlot) flow.reads.push_back({values});
  flow.fill(std::array{count, merged, numbers});
  return flow;
}

f64 LabelStep::cost() const { return tests.cost() + kLabel; }

std::string LabelStep::describe() const {
  return fmt::format("label at connectivity {} over {} into p{}\n{}", how.neighbourhood.connectivity, to_string(shape),
                     band_labels, tests.describe("tests"));
}

RenumberStep make_step(const method::Renumber& renumber, const StepParts& parts) {
  return {parts.shape, renumber.type, parts.operands[0], parts.operands[1], parts.operands[2], parts.results.front()};
}

Flow RenumberStep::flow() const {
  return {.shape = shape, .reads = {{band_labels}, {merged, true}, {numbers, true}}, .writes = {labels}};
}

f64 RenumberStep::cost() const { return kRenumber; }

std::string RenumberStep::describe() const {
  return fmt::format("join the labels of p{} across bands into p{}\n", band_labels, labels);
}

}  // namespace sumac
