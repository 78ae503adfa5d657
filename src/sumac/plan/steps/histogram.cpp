#include "sumac/plan/steps/histogram.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sumac {
namespace {

constexpr f64 kHistogram = 1.4;

}  // namespace

HistogramStep make_step(const method::Histogram& histogram, StepParts parts) {
  return {parts.shape, std::move(parts.load), histogram, std::move(parts.operands), std::move(parts.results)};
}

Flow HistogramStep::flow() const {
  Flow flow{.shape = shape, .fills = counts, .ends_last = true};
  flow.add(load);
  for (const Slot first : firsts) flow.reads.push_back({first, true});
  return flow;
}

f64 HistogramStep::cost() const { return load.cost() + kHistogram; }

std::string HistogramStep::describe() const {
  return fmt::format("histogram of {} bins over {} into p{}\n{}", how.bins, to_string(shape), fmt::join(counts, ", p"),
                     load.describe("load"));
}

}  // namespace sumac
