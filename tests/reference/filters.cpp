#include "reference/filters.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "reference/reference.hpp"

namespace sumac::test::reference {
namespace {

i64 index_of(const Triple& at, const Shape& shape) { return (at[2] * shape.height + at[1]) * shape.width + at[0]; }

bool is_key(Real sample) { return sample != 0 && !std::isnan(sample); }

/// Gives each pixel the least value that `offer(value, from, to)` brings it from the pixels that start with one.
template <class Value, class Offer>
void spread(std::vector<std::optional<Value>>& values, const std::vector<std::vector<i64>>& neighbours,
            const Offer& offer) {
  std::set<std::pair<Value, i64>> open;
  for (i64 i = 0; i < std::ssize(values); ++i) {
    if (values[i]) open.emplace(*values[i], i);
  }
  while (!open.empty()) {
    const i64 from = open.extract(open.begin()).value().second;
    for (const i64 to : neighbours[from]) {
      const std::optional<Value> offered = offer(*values[from], from, to);
      if (offered && (!values[to] || *offered < *values[to])) open.emplace(*(values[to] = offered), to);
    }
  }
}

}  // namespace

Smoothed gauss(const Grid& image, const std::array<f64, 3>& sigma, DType type) {
  struct Sums {
    Real samples = 0;
    Real weights = 0;
    Real largest = 0;
  };
  const Shape& shape = image.shape;
  std::vector<Sums> all;
  all.reserve(image.samples.size());
  for (const Real sample : image.samples)
    all.push_back(std::isfinite(sample) ? Sums{sample, 1, std::abs(sample)} : Sums{});
  for (int axis = 0; axis < 3; ++axis) {
    const i64 radius = std::min(static_cast<i64>(std::floor(4 * sigma.at(axis) + 0.5)), shape[axis]);
    const i64 stride = line_stride(shape, static_cast<Axis>(axis));
    std::vector<Real> weights{1};
    for (i64 step = 1; step <= radius; ++step)
      weights.push_back(std::exp(-std::pow(static_cast<Real>(step) / sigma.at(axis), 2) / 2));
    std::vector<Sums> next(all.size());
    for (i64 i = 0; i < shape.pixels(); ++i) {
      const i64 at = position_of(i, shape).at(axis);
      for (i64 step = -std::min(radius, at); step <= std::min(radius, shape[axis] - 1 - at); ++step) {
        const Sums& near = all[i + step * stride];
        const Real weight = weights[std::abs(step)];
        next[i] = {next[i].samples + weight * near.samples, next[i].weights + weight * near.weights,
                   std::max(next[i].largest, near.largest)};
      }
    }
    all = std::move(next);
  }
  Smoothed smoothed{{shape, type, {}}, {}};
  for (const auto& [samples, weights, largest] : all) {
    smoothed.means.samples.push_back(samples / weights);
    smoothed.largest_magnitudes.push_back(largest);
  }
  return smoothed;
}

Grid box_percentile(const Grid& image, f64 percent, const Triple& radius) {
  // Large windows are often clipped to the same box.
  std::map<std::array<Triple, 2>, Real> known;
  return Grid::make(image.shape, image.type, [&](const Triple& at) {
    std::array<Triple, 2> corners{};
    for (int axis = 0; axis < 3; ++axis) {
      corners[0].at(axis) = std::max<i64>(at.at(axis) - radius.at(axis), 0);
      corners[1].at(axis) = std::min(at.at(axis) + radius.at(axis), image.shape[axis] - 1);
    }
    const auto [entry, is_new] = known.try_emplace(corners, NAN);
    if (!is_new) return entry->second;
    std::vector<Real> samples = samples_at(image, box(image.shape, at, radius));
    std::erase_if(samples, [](Real sample) { return std::isnan(sample); });
    if (samples.empty()) return entry->second;
    const auto count = std::ssize(samples);
    const auto ranked =
        samples.begin() + std::min(static_cast<i64>(static_cast<f64>(count) * percent / 100), count - 1);
    std::ranges::nth_element(samples, ranked);
    return entry->second = *ranked;
  });
}

Nearest nearest(const Grid& keys, const std::array<f64, 3>& spacing) {
  std::vector<Triple> sites;
  for (i64 i = 0; i < keys.shape.pixels(); ++i) {
    if (is_key(keys.samples[i])) sites.push_back(position_of(i, keys.shape));
  }
  Nearest found{{}, {keys.shape, keys.type, {}}};
  found.distances = Grid::make(keys.shape, DType::F32, [&](const Triple& at) {
    f64 least = INFINITY;
    Real& key = found.keys.samples.emplace_back(0);
    for (const Triple& site : sites) {
      f64 square = 0;
      for (int axis = 0; axis < 3; ++axis)
        square += std::pow(static_cast<f64>(site[axis] - at[axis]) * spacing[axis], 2);
      // Spacings such as 0.3 tie only within rounding.
      if (square >= least * (1 - 1e-14)) continue;
      least = square;
      key = keys[site];
    }
    return std::sqrt(least);
  });
  return found;
}

Grid watershed(const Grid& heights, const Grid& seeds, int connectivity) {
  const Shape& shape = heights.shape;
  const i64 pixels = shape.pixels();
  const auto is_open = [&](i64 i) { return !std::isnan(heights.samples[i]); };
  const auto is_seed = [&](i64 i) { return is_open(i) && is_key(seeds.samples[i]); };
  std::vector<std::vector<i64>> neighbours(pixels);
  std::vector<std::optional<Real>> levels(pixels);
  for (i64 i = 0; i < pixels; ++i) {
    const Triple at = position_of(i, shape);
    for (const Triple& near : box(shape, at, {1, 1, connectivity == 4 || connectivity == 8 ? 0 : 1})) {
      const i64 steps = std::abs(near[0] - at[0]) + std::abs(near[1] - at[1]) + std::abs(near[2] - at[2]);
      if (steps <= (connectivity <= 6 ? 1 : connectivity <= 18 ? 2 : 3) && is_open(index_of(near, shape)))
        neighbours[i].push_back(index_of(near, shape));
    }
    if (is_seed(i)) levels[i] = heights.samples[i];
  }
  spread(levels, neighbours, [&](Real level, i64, i64 to) { return std::max(level, heights.samples[to]); });

  // The steps across a plateau, and the pixel that its way off leads to.
  using Link = std::pair<i64, i64>;
  std::vector<std::optional<Link>> links(pixels);
  for (i64 i = 0; i < pixels; ++i) {
    if (!levels[i]) continue;
    const i64 lowest = std::ranges::min(neighbours[i], {}, [&](i64 near) { return std::pair(*levels[near], near); });
    if (is_seed(i) || *levels[lowest] < *levels[i]) links[i] = Link{0, is_seed(i) ? i : lowest};
  }
  spread(links, neighbours, [&](const Link& link, i64 from, i64 to) {
    return levels[from] == levels[to] ? std::optional(Link{link.first + 1, link.second}) : std::nullopt;
  });
  return Grid::make(shape, seeds.type, [&](const Triple& at) -> Real {
    i64 end = index_of(at, shape);
    if (!levels[end]) return 0;
    while (!is_seed(end)) end = links[end]->second;
    return seeds.samples[end];
  });
}

}  // namespace sumac::test::reference
