#include "reference/objects.hpp"

#include <algorithm>
#include <cmath>

namespace sumac::test::reference {

Grid labels(const Grid& image, const Neighbourhood& neighbourhood) {
  const Shape& shape = image.shape;
  Grid result{shape, DType::U32, std::vector<Real>(shape.pixels())};
  const std::vector<Triple> offsets = neighbourhood.offsets();
  Real count = 0;
  for (i64 first = 0; first < shape.pixels(); ++first) {
    const Real value = image.samples[first];
    if (value == 0 || std::isnan(value) || result.samples[first] != 0) continue;
    result.samples[first] = ++count;
    for (std::vector open{position_of(first, shape)}; !open.empty();) {
      const Triple from = open.back();
      open.pop_back();
      for (Triple at : offsets) {
        for (int axis = 0; axis < 3; ++axis) {
          at[axis] += from[axis];
          if (neighbourhood.periodic[axis]) at[axis] = (at[axis] + shape[axis]) % shape[axis];
        }
        if (!image.contains(at) || image[at] != value || result[at] != 0) continue;
        result.samples[(at[2] * shape.height + at[1]) * shape.width + at[0]] = count;
        open.push_back(at);
      }
    }
  }
  return result;
}

std::map<Real, std::vector<i64>> pixels_by_key(const Grid& keys) {
  std::map<Real, std::vector<i64>> pixels;
  for (i64 i = 0; i < keys.shape.pixels(); ++i) {
    if (!std::isnan(keys.samples[i])) pixels[keys.samples[i]].push_back(i);
  }
  return pixels;
}

Real percentile(std::vector<Real> samples, Real percent) {
  std::erase_if(samples, [](Real sample) { return std::isnan(sample); });
  if (samples.empty()) return NAN;
  std::ranges::sort(samples);
  const Real place = (samples.size() - 1) * percent / 100;
  const Real low = samples[static_cast<std::size_t>(std::floor(place))];
  const Real high = samples[static_cast<std::size_t>(std::ceil(place))];
  return low == high ? low : low * (std::ceil(place) - place) + high * (place - std::floor(place));
}

Real otsu(std::vector<Real> samples, bool by_value) {
  std::erase_if(samples, [](Real sample) { return !std::isfinite(sample); });
  if (samples.empty()) return NAN;
  std::ranges::sort(samples);
  const Real low = samples.front();
  const Real width = (samples.back() - low) / 256;
  Real total = 0;
  for (Real& sample : samples) {
    if (!by_value && width > 0) sample = low + (std::min<Real>(std::floor((sample - low) / width), 255) + 0.5) * width;
    total += sample;
  }
  Real best = samples.front();
  Real best_score = 0;
  Real sum = 0;
  for (std::size_t below = 1; below < samples.size(); ++below) {
    sum += samples[below - 1];
    const Real above = samples.size() - below;
    const Real score = below * above * std::pow(sum / below - (total - sum) / above, 2);
    if (samples[below] == samples[below - 1] || score <= best_score * (1 + 1e-15L)) continue;
    best = samples[below - 1];
    best_score = score;
  }
  return best;
}

}  // namespace sumac::test::reference
