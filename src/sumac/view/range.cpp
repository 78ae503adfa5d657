#include "sumac/view/range.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace sumac::view {
namespace {

constexpr i64 kMostSurveyed = i64{1} << 20;
/// At each end, one sample in this many may be an outlier. It is one if it lies beyond the rest by kMargin of their
/// span.
constexpr i64 kSamplesPerOutlier = 50;
constexpr f64 kMargin = 0.25;
/// A picture whose median is below this level would be mostly dark, as linear light is.
constexpr f64 kDarkLevel = 0.15;
constexpr f64 kGammaForDark = 2.2;

std::vector<f64> finite_samples(const ImageInfo& info, std::span<const Buffer> planes, i64 step, f64 except = NAN) {
  std::vector<f64> samples;
  for (const Buffer& plane : planes) {
    for (i64 i = 0; i < info.shape.pixels(); i += step) {
      const f64 sample = sample_as_f64(plane.data(), info.dtype, i);
      if (std::isfinite(sample) && sample != except) samples.push_back(sample);
    }
  }
  return samples;
}

f64 at_rank(std::vector<f64>& samples, i64 rank) {
  std::ranges::nth_element(samples, samples.begin() + rank);
  return samples[rank];
}

ShownRange without_outliers(std::vector<f64>& samples) {
  const i64 doubtful = std::ssize(samples) / kSamplesPerOutlier;
  const f64 low = at_rank(samples, doubtful);
  const f64 high = at_rank(samples, std::ssize(samples) - 1 - doubtful);
  const f64 margin = kMargin * high - kMargin * low;
  ShownRange range{low, high};
  for (const f64 sample : samples) {
    if (sample >= low - margin) range.low = std::min(range.low, sample);
    if (sample <= high + margin) range.high = std::max(range.high, sample);
  }
  return range;
}

}  // namespace

f64 ShownRange::level(f64 value) const {
  // The span of an f64 image may overflow, but half of it cannot.
  const f64 scale = std::isfinite(high - low) ? 1 : 0.5;
  const f64 linear = std::clamp((scale * value - scale * low) / (scale * high - scale * low), 0.0, 1.0);
  return gamma == 1 ? linear : std::pow(linear, 1 / gamma);
}

i64 survey_step(const Shape& shape) {
  i64 step = 1 + shape.pixels() / kMostSurveyed;
  while (std::gcd(step, shape.width) != 1) ++step;
  return step;
}

ShownRange robust_range(const ImageInfo& info, std::span<const Buffer> planes) {
  std::vector<f64> samples = finite_samples(info, planes, survey_step(info.shape));
  if (samples.empty()) samples = finite_samples(info, planes, 1);
  if (samples.empty()) return {};
  ShownRange range = without_outliers(samples);
  const f64 highest_low = planes.size() > 1 ? 0 : INFINITY;
  range.low = std::min(range.low, highest_low);
  if (range.low < range.high) {
    if (range.level(at_rank(samples, std::ssize(samples) / 2)) < kDarkLevel) range.gamma = kGammaForDark;
    return range;
  }

  // Nearly all is one value, as in a sparse mask, so the few others are what there is to see.
  const f64 background = range.low;
  samples = finite_samples(info, planes, 1, background);
  if (samples.empty()) samples = {background == 0 ? 1.0 : 0.0};
  range = without_outliers(samples);
  return {std::min(range.low, background), std::max(range.high, background)};
}

}  // namespace sumac::view
