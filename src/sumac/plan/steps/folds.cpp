#include "sumac/plan/steps/folds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sumac/plan/interior.hpp"

namespace sumac {
namespace {

constexpr f64 kRunningFold = 0.2;
constexpr f64 kWindowFoldAnAxis = 0.45;
/// How much more each result of a fold costs where it is one of second moments.
constexpr f64 kMomentsFactor = 2.8;

}  // namespace

FoldStep::FoldStep(StepParts parts)
    : shape(parts.shape), load(std::move(parts.load)), folds(std::move(parts.folds)), store(std::move(parts.store)) {
  for (auto operand = load.results.begin(); const Fold& fold : folds) {
    feeds.push_back(feeds_of(load, fold, *operand));
    operand += fold.operands();
  }
}

Flow FoldStep::flow_with(const Margin& margin) const {
  Flow flow{shape};
  flow.add(load, margin);
  flow.add(store);
  return flow;
}

f64 FoldStep::cost_of_folds(f64 each) const {
  f64 cost = load.cost();
  for (const Fold& fold : folds)
    cost += each * fold.results() * (fold.kind == Fold::Kind::Moments ? kMomentsFactor : 1);
  return cost;
}

std::string FoldStep::describe_as(const std::string& title) const {
  std::vector<std::string> names;
  for (const Fold& fold : folds) {
    const char* kind = std::array{"sum", "min", "max", "moments"}.at(static_cast<std::size_t>(fold.kind));
    names.push_back(fmt::format("{} {}", name_of(fold.type), kind));
  }
  return fmt::format("{} over {}: {}\n{}{}", title, to_string(shape), fmt::join(names, ", "), load.describe("load"),
                     store.describe("store"));
}

TableStep make_step(const method::Table& /*table*/, StepParts parts) {
  PointChannels points = point_channels_of(parts.load);
  return {FoldStep(std::move(parts)), std::move(points)};
}

Flow TableStep::flow() const { return flow_with({}); }
f64 TableStep::cost() const { return cost_of_folds(kRunningFold) + store.cost(); }
std::string TableStep::describe() const { return describe_as(through_slices ? "table through slices" : "table"); }

WindowStep make_step(const method::Window& window, StepParts parts) {
  Program interior = for_interior(parts.store, parts.shape, window.radius);
  return {FoldStep(std::move(parts)), window.radius, std::move(interior)};
}

Flow WindowStep::flow() const { return flow_with({margin(), margin()}); }

f64 WindowStep::cost() const {
  const auto axes = static_cast<f64>(std::ranges::count_if(radius, [](i64 reach) { return reach > 0; }));
  return cost_of_folds(axes * kWindowFoldAnAxis) + store.cost();
}

std::string WindowStep::describe() const {
  return describe_as(fmt::format("window of radius {}", fmt::join(radius, ",")));
}

ScanStep make_step(const method::Scan& scan, StepParts parts) { return {FoldStep(std::move(parts)), scan.order}; }

Flow ScanStep::flow() const {
  Flow flow = flow_with({});
  flow.backward = order.reverse && crosses_layers(shape, order.axis);
  return flow;
}

f64 ScanStep::cost() const { return cost_of_folds(kRunningFold) + store.cost(); }

std::string ScanStep::describe() const {
  return describe_as(fmt::format("scan along {}{}{}", axis_name(order.axis), order.reverse ? ", reversed," : "",
                                 order.exclusive ? " (exclusive)" : ""));
}

ReduceStep make_step(const method::Reduce& reduction, StepParts parts) {
  return {FoldStep(std::move(parts)), reduction.axis};
}

Flow ReduceStep::flow() const {
  if (!crosses_layers(shape, axis)) return flow_with({});
  Flow flow{.shape = shape, .ends_last = true};
  flow.add(load);
  flow.add_whole(store);
  return flow;
}

f64 ReduceStep::cost() const { return cost_of_folds(kRunningFold); }
std::string ReduceStep::describe() const { return describe_as(fmt::format("reduce along {}", axis_name(axis))); }

}  // namespace sumac
