#include "sumac/plan/steps/filters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace sumac {
namespace {

constexpr f64 kGaussPixel = 0.5;
constexpr f64 kGaussWeight = 0.045;
/// A small box costs as its samples do, and a large one as its face does.
constexpr f64 kRankSample = 0.12;
constexpr f64 kRankPixel = 50;
constexpr f64 kRankFaceSample = 2.5;

std::vector<f64> gaussian(f64 sigma, i64 radius) {
  std::vector<f64> weights;
  f64 total = 0;
  for (i64 offset = -radius; offset <= radius; ++offset) {
    total += weights.emplace_back(offset == 0 ? 1 : std::exp(-0.5 * std::pow(static_cast<f64>(offset) / sigma, 2)));
  }
  for (f64& weight : weights) weight /= total;
  return weights;
}

}  // namespace

GaussStep make_step(const method::Gauss& gauss, StepParts parts) {
  return {FoldStep(std::move(parts)), gauss.down, gaussian(gauss.sigma[0], gauss.radius[0]),
          gaussian(gauss.sigma[1], gauss.radius[1])};
}

Flow GaussStep::flow() const { return flow_with({margin(), margin()}); }

f64 GaussStep::cost() const {
  const auto weights = static_cast<f64>(across_weights.size() + down_weights.size());
  return load.cost() + (kGaussPixel + kGaussWeight * weights) * (type() == DType::F64 ? 2 : 1) + store.cost();
}

std::string GaussStep::describe() const {
  return fmt::format("gauss of radius {} on x and {} on {} over {}\n{}{}", across_radius(), down_radius(),
                     axis_name(down), to_string(shape), load.describe("load"), store.describe("store"));
}

RankStep make_step(const method::Rank& rank, StepParts parts) { return {FoldStep(std::move(parts)), rank}; }

Flow RankStep::flow() const { return flow_with({margin(), margin()}); }

f64 RankStep::cost() const {
  const auto samples = static_cast<f64>(box().pixels());
  const f64 face = samples / static_cast<f64>(box().height);
  return load.cost() + std::min(kRankSample * samples, kRankPixel + kRankFaceSample * face) + store.cost();
}

std::string RankStep::describe() const {
  return fmt::format("percentile {} in a window of radius {} over {}\n{}{}", how.percent, fmt::join(how.radius, ","),
                     to_string(shape), load.describe("load"), store.describe("store"));
}

}  // namespace sumac
