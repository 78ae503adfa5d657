#include "sumac/view/range.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace sumac::view {
namespace {

/// At each end, one sample in this many may be an outlier. It is one if it lies beyond the rest by kMargin of their
/// span.
constexpr i64 kSamplesPerOutlier = 50;
constexpr f64 kMargin = 0.25;
/// A picture whose median is below this level would be mostly dark, as linear light is.
constexpr f64 kDarkLevel = 0.15;
constexpr f64 kGammaForDark = 2.2;

/// Adds the finite samples other than `except`. Of more than `most`, it adds an even share.
void add_samples(std::vector<f64>& samples, const Image& image, Band channels, i64 most, f64 except = NAN) {
  const auto each_sample = [&](const auto& use) {
    for (const Buffer& plane : std::span(image.planes).subspan(channels.first, channels.count)) {
      for (i64 i = 0; i < image.info.shape.pixels(); ++i) {
        const f64 sample = sample_as_f64(plane.data(), image.info.dtype, i);
        if (std::isfinite(sample) && sample != except) use(sample);
      }
    }
  };
  i64 found = 0;
  if (image.info.shape.pixels() * channels.count > most) each_sample([&](f64) { ++found; });
  const i64 step = std::max<i64>(1, divide_up(found, most));
  i64 seen = 0;
  each_sample([&](f64 sample) {
    if (seen++ % step == 0) samples.push_back(sample);
  });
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

u64 robust_range_bytes(const Survey& survey) {
  return (survey.spans_slices() ? 2 : 1) * survey.pixels().info.shape.pixels() * sizeof(f64);
}

ShownRange robust_range(const Survey& survey, const Image& shown, Band channels) {
  const i64 most = survey.pixels().info.shape.pixels() * channels.count;
  std::vector<f64> samples;
  samples.reserve(robust_range_bytes(survey) * channels.count / sizeof(f64));
  add_samples(samples, survey.pixels(), channels, most);
  if (samples.empty()) add_samples(samples, shown, channels, most);
  if (samples.empty()) return {};
  ShownRange range = without_outliers(samples);
  const f64 highest_low = channels.count > 1 ? 0 : INFINITY;
  range.low = std::min(range.low, highest_low);
  if (range.low < range.high) {
    if (range.level(at_rank(samples, std::ssize(samples) / 2)) < kDarkLevel) range.gamma = kGammaForDark;
    return range;
  }

  // Nearly all is one value, as in a sparse mask, so the few others are what there is to see.
  const f64 background = range.low;
  samples.clear();
  if (survey.spans_slices()) add_samples(samples, survey.pixels(), channels, most, background);
  if (!survey.spans_slices() || !survey.is_complete()) add_samples(samples, shown, channels, most, background);
  if (samples.empty()) samples = {background == 0 ? 1.0 : 0.0};
  range = without_outliers(samples);
  return {std::min(range.low, background), std::max(range.high, background)};
}

}  // namespace sumac::view
