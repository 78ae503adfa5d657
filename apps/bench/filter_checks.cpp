#include "filter_checks.hpp"

#include <algorithm>
#include <cmath>

#include "sampling.hpp"

namespace sumac::bench {
namespace {

f64 squared_distance(const Shape& shape, i64 a, i64 b) {
  i64 square = 0;
  for (int axis = 0; axis < 3; a /= shape[axis], b /= shape[axis], ++axis)
    square += (a % shape[axis] - b % shape[axis]) * (a % shape[axis] - b % shape[axis]);
  return static_cast<f64>(square);
}

}  // namespace

bool is_gauss(const Outcome& outcome, int sigma) {
  const i64 radius = 4L * sigma;
  return holds_at_samples(outcome.shape, 4 * radius * radius, [&](i64 index) {
    f64 sum = 0;
    f64 weights = 0;
    for_each_near(outcome.shape, index, radius, radius, [&](i64 near, i64 /*steps back*/) {
      const f64 weight = std::exp(-squared_distance(outcome.shape, index, near) / (2 * sigma * sigma));
      sum += weight * outcome.in[0][near];
      weights += weight;
    });
    return std::abs(outcome.out[0][index] - sum / weights) < 1e-5;
  });
}

bool is_box_median(const Outcome& outcome, i64 radius) {
  return holds_at_samples(outcome.shape, 10 * radius * radius, [&](i64 index) {
    std::vector<f64> box;
    for_each_near(outcome.shape, index, radius, radius,
                  [&](i64 near, i64 /*steps back*/) { box.push_back(outcome.in[0][near]); });
    std::ranges::sort(box);
    return outcome.out[0][index] == box[box.size() / 2];
  });
}

bool is_distance(const Outcome& outcome) {
  return holds_at_samples(outcome.shape, 1000, [&](i64 index) {
    const f64 given = outcome.out[0][index];
    if (!std::isfinite(given)) return false;
    f64 least = INFINITY;
    const auto reach = static_cast<i64>(given);
    for_each_near(outcome.shape, index, reach, reach, [&](i64 near, i64 /*steps back*/) {
      if (outcome.in[0].samples.as<u8>()[near] == 0)
        least = std::min(least, squared_distance(outcome.shape, index, near));
    });
    return given == static_cast<f32>(std::sqrt(least));
  });
}

bool is_watershed(const Outcome& outcome) {
  const Plane& labels = outcome.out[0];
  const auto is_open = [&](i64 index) { return outcome.in.size() < 3 || outcome.in[2][index] != 0; };
  return holds_at_samples(outcome.shape, 9, [&](i64 index) {
    if (!is_open(index) || outcome.in[1][index] != 0) return labels[index] == outcome.in[1][index];
    bool is_fed = false;
    bool is_wet = false;
    for_each_near(outcome.shape, index, 1, 1, [&](i64 near, i64 /*steps back*/) {
      is_fed |= near != index && labels[near] == labels[index];
      is_wet |= labels[near] != 0;
    });
    return !is_wet || (is_fed && labels[index] != 0);
  });
}

}  // namespace sumac::bench
