#include "object_checks.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "data.hpp"

namespace sumac::bench {

bool is_labelling(const Outcome& outcome) {
  std::vector<u32> labels(outcome.shape.pixels());
  flood_fill(outcome.in[0].samples.as<u8>(), outcome.shape, labels.data());
  return std::equal(labels.begin(), labels.end(), outcome.out[0].samples.as<u32>());
}

bool is_stats_with_shape(const Outcome& outcome) {
  struct Sums {
    f64 count = 0;
    f64 x = 0;
    f64 xx = 0;
    f64 value = 0;
    f64 square = 0;
  };
  enum Column : u8 { kKey = 0, kCount = 1, kX = 2, kMean = 10, kDeviation = 11, kVarianceOfX = 14 };
  const std::vector<Plane>& columns = outcome.out;
  std::vector<Sums> keys(columns[kKey].size() + 1);
  for (i64 i = 0; i < outcome.shape.pixels(); ++i) {
    const auto key = static_cast<std::size_t>(outcome.in[1][i]);
    if (key >= keys.size()) return false;
    const auto x = static_cast<f64>(i % outcome.shape.width);
    const f64 value = outcome.in[0][i];
    Sums& sums = keys[key];
    sums = {sums.count + 1, sums.x + x, sums.xx + x * x, sums.value + value, sums.square + value * value};
  }
  for (i64 row = 0; row + 1 < std::ssize(keys); ++row) {
    const auto [count, x, xx, value, square] = keys[row + 1];
    const auto is = [&](Column column, f64 expected) {
      return std::abs(columns[column][row] - expected) <= 1e-6 * (1 + std::abs(expected));
    };
    const f64 variance = std::max(square / count - value * value / count / count, 0.0);
    if (!is(kKey, static_cast<f64>(row + 1)) || !is(kCount, count) || !is(kX, x / count) || !is(kMean, value / count) ||
        !is(kDeviation, std::sqrt(variance)) || !is(kVarianceOfX, xx / count - x * x / count / count))
      return false;
  }
  return true;
}

bool is_median(const Outcome& outcome) {
  std::vector<f32> samples(outcome.in[0].samples.as<f32>(), outcome.in[0].samples.as<f32>() + outcome.shape.pixels());
  const auto upper = samples.begin() + std::ssize(samples) / 2;
  std::nth_element(samples.begin(), upper, samples.end());
  const f64 lower = samples.size() % 2 == 0 ? *std::max_element(samples.begin(), upper) : *upper;
  return outcome.out[0][0] == static_cast<f32>((lower + *upper) / 2);
}

bool is_otsu(const Outcome& outcome) {
  std::vector<long double> counts(1U << 16U);
  long double total = 0;
  for (const u16 sample : std::span(outcome.in[0].samples.as<u16>(), outcome.shape.pixels())) {
    ++counts[sample];
    total += sample;
  }
  std::vector<long double> scores;
  long double below = 0;
  long double sum = 0;
  for (const long double count : counts) {
    below += count;
    sum += count * scores.size();
    const long double above = outcome.shape.pixels() - below;
    scores.push_back(below * above == 0 ? 0 : below * above * std::pow(sum / below - (total - sum) / above, 2));
  }
  return outcome.out[0][0] == static_cast<f64>(std::ranges::max_element(scores) - scores.begin());
}

}  // namespace sumac::bench
