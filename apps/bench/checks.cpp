#include "checks.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data.hpp"
#include "sampling.hpp"

namespace sumac::bench {
namespace {

/// The mean of `value` over the box around a pixel.
template <class Value>
f64 box_mean(const Shape& shape, i64 index, i64 radius, Value value) {
  f64 sum = 0;
  f64 count = 0;
  for_each_near(shape, index, radius, radius, [&](i64 near, i64 /*steps back*/) {
    sum += value(near);
    ++count;
  });
  return sum / count;
}

i64 box_area(i64 radius) { return (2 * radius + 1) * (2 * radius + 1); }

/// Whether differences of the table give back each sample.
bool sums_up(const Shape& shape, const Plane& table, const std::function<f64(i64)>& sample) {
  const f64 tolerance = is_float(table.type) ? 1e-12 * static_cast<f64>(shape.pixels()) : 0;
  return holds_at_samples(shape, 8, [&](i64 index) {
    f64 difference = 0;
    for_each_near(shape, index, 1, 0,
                  [&](i64 corner, i64 steps) { difference += table[corner] * (steps % 2 == 0 ? 1 : -1); });
    return std::abs(difference - sample(index)) <= tolerance;
  });
}

using Vector = std::array<f64, 3>;

f64 dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// The unit eigenvector of the least eigenvalue, by inverse iteration from `guess`, whose side it keeps.
Vector least_eigenvector(const std::array<Vector, 3>& matrix, Vector guess) {
  const std::array adjugate{cross(matrix[1], matrix[2]), cross(matrix[2], matrix[0]), cross(matrix[0], matrix[1])};
  for (int i = 0; i < 30; ++i) {
    guess = {dot(adjugate[0], guess), dot(adjugate[1], guess), dot(adjugate[2], guess)};
    const f64 length = std::sqrt(dot(guess, guess));
    for (f64& part : guess) part /= length;
  }
  return guess;
}

}  // namespace

bool is_table(const Outcome& outcome) {
  return sums_up(outcome.shape, outcome.out.at(0), [&](i64 i) { return outcome.in[0][i]; });
}

bool is_moment_table(const Outcome& outcome) {
  // With a constant 1 before the channels, the tables are those of the products in upper-triangle order.
  const auto factor = [&](std::size_t which, i64 i) { return which == 0 ? 1 : outcome.in[which - 1][i]; };
  std::size_t table = 0;
  for (std::size_t a = 0; a <= outcome.in.size(); ++a) {
    for (std::size_t b = a; b <= outcome.in.size(); ++b) {
      if (!sums_up(outcome.shape, outcome.out.at(table++), [&](i64 i) { return factor(a, i) * factor(b, i); })) {
        return false;
      }
    }
  }
  return true;
}

bool is_sum_of_three(const Outcome& outcome) {
  const auto sample = [&](int input, i64 i) { return outcome.in[input].samples.as<f32>()[i]; };
  return holds_at_samples(outcome.shape, 4,
                          [&](i64 i) { return outcome.out.at(0)[i] == sample(0, i) + sample(1, i) + sample(2, i); });
}

bool is_mask(const Outcome& outcome) {
  const f32* samples = outcome.in[0].samples.as<f32>();
  const auto matches = [&](i64 index) {
    bool match = samples[index] < 0;
    if (match)
      for_each_near(outcome.shape, index, 1, 1, [&](i64 near, i64 /*steps back*/) { match &= samples[near] <= 1; });
    return match;
  };
  const i64* indices = outcome.out.at(0).samples.as<i64>();
  const i64 rows = outcome.out[0].size();
  const i64 pixels = outcome.shape.pixels();
  const auto listed_rightly = [&](i64 row) {
    return indices[row] > (row == 0 ? -1 : indices[row - 1]) && indices[row] >= 0 && indices[row] < pixels &&
           matches(indices[row]);
  };
  return count_where(pixels, matches) == rows && count_where(rows, listed_rightly) == rows;
}

bool is_box_mean(const Outcome& outcome, i64 radius) {
  return holds_at_samples(outcome.shape, box_area(radius), [&](i64 index) {
    const f64 mean = box_mean(outcome.shape, index, radius, [&](i64 i) { return outcome.in[0][i]; });
    return std::abs(outcome.out.at(0)[index] - mean) <= 1e-6;
  });
}

bool is_sauvola(const Outcome& outcome, i64 radius) {
  const auto& in = outcome.in;
  const auto grey = [&](i64 i) {
    return in.size() == 1 ? in[0][i] : 0.2126 * in[0][i] + 0.7152 * in[1][i] + 0.0722 * in[2][i];
  };
  return holds_at_samples(outcome.shape, std::ssize(in) * box_area(radius), [&](i64 index) {
    const f64 mean = box_mean(outcome.shape, index, radius, grey);
    const f64 variance = box_mean(outcome.shape, index, radius, [&](i64 i) { return std::pow(grey(i) - mean, 2); });
    const f64 margin = grey(index) - mean * (0.8 + 0.4 * std::sqrt(variance) / 255);
    return std::abs(margin) < 1e-3 || outcome.out.at(0)[index] == (margin > 0 ? 1 : 0);
  });
}

bool is_running_max_along_x(const Outcome& outcome) {
  const Plane& out = outcome.out.at(0);
  return holds_at_samples(outcome.shape, 3, [&](i64 i) {
    return out[i] == (i % outcome.shape.width == 0 ? outcome.in[0][i] : std::max(out[i - 1], outcome.in[0][i]));
  });
}

bool is_running_sum_along_y(const Outcome& outcome) {
  const Plane& out = outcome.out.at(0);
  const Shape& shape = outcome.shape;
  return holds_at_samples(shape, 3, [&](i64 i) {
    const f64 above = i / shape.width % shape.height == 0 ? 0 : out[i - shape.width];
    return std::abs(out[i] - above - outcome.in[0][i]) <= 1e-12 * static_cast<f64>(shape.height);
  });
}

bool is_least_of_each_key(const Outcome& outcome) {
  const f32* values = outcome.in[0].samples.as<f32>();
  const i32* keys = outcome.in[1].samples.as<i32>();
  std::vector<std::pair<f32, i64>> least(kKeys, {INFINITY, -1});
  for (i64 i = 0; i < outcome.shape.pixels(); ++i) {
    if (values[i] < least[keys[i]].first) least[keys[i]] = {values[i], i};
  }
  std::erase_if(least, [](const auto& best) { return best.second < 0; });
  const auto& columns = outcome.out;
  const auto is_right = [&](i64 row) {
    const auto [value, index] = least[row];
    const i64 z = outcome.shape.is_volume() ? static_cast<i64>(columns[3][row]) : 0;
    const i64 y = z * outcome.shape.height + static_cast<i64>(columns[2][row]);
    return columns[0][row] == keys[index] && y * outcome.shape.width + static_cast<i64>(columns[1][row]) == index &&
           columns.back()[row] == value;
  };
  const i64 rows = std::ssize(least);
  return columns.at(3).size() == rows && count_where(rows, is_right) == rows;
}

bool is_normals(const Outcome& outcome, i64 radius) {
  constexpr f64 kTolerance = 0.05 * 0.0174533;
  const auto& points = outcome.in;
  return holds_at_samples(outcome.shape, 12 * box_area(radius), [&](i64 index) {
    const auto mean_of = [&](auto value) { return box_mean(outcome.shape, index, radius, value); };
    Vector mean{};
    for (int a = 0; a < 3; ++a) mean[a] = mean_of([&](i64 i) { return points[a][i]; });
    std::array<Vector, 3> covariance{};
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) {
        covariance[a][b] = mean_of([&](i64 i) { return (points[a][i] - mean[a]) * (points[b][i] - mean[b]); });
      }
    }
    const Vector expected = least_eigenvector(covariance, {-mean[0], -mean[1], -mean[2]});
    Vector error{};
    for (int a = 0; a < 3; ++a) error[a] = outcome.out.at(a)[index] - expected[a];
    return std::sqrt(dot(error, error)) < kTolerance;
  });
}

}  // namespace sumac::bench
