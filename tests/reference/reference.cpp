#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>

namespace sumac::test::reference {

Grid summed_area_table(const Grid& grid, DType type, bool pad) {
  const Triple margin{pad, pad, pad && grid.shape.is_volume()};
  const Shape shape{grid.shape.width + margin[0], grid.shape.height + margin[1], grid.shape.depth + margin[2]};
  std::vector<Real> sums(shape.pixels());
  for (i64 i = 0; i < shape.pixels(); ++i) {
    const Triple at = position_of(i, shape);
    const Triple from{at[0] - margin[0], at[1] - margin[1], at[2] - margin[2]};
    if (grid.contains(from) && std::isfinite(grid[from])) sums[i] = grid[from];
  }
  const Triple strides{1, shape.width, shape.width * shape.height};
  for (int axis = 0; axis < 3; ++axis) {
    for (i64 i = 0; i < shape.pixels(); ++i) {
      if (position_of(i, shape).at(axis) > 0) sums[i] += sums[i - strides.at(axis)];
    }
  }
  return {shape, type, sums};
}

Planes moment_terms(const Planes& channels) {
  const auto term = [&](const Grid* a, const Grid* b) {
    Grid result{channels[0].shape, DType::F64, std::vector<Real>(channels[0].samples.size())};
    for (std::size_t i = 0; i < result.samples.size(); ++i) {
      if (!std::ranges::all_of(channels, [&](const Grid& one) { return std::isfinite(one.samples[i]); })) continue;
      result.samples[i] = (a != nullptr ? a->samples[i] : 1) * (b != nullptr ? b->samples[i] : 1);
    }
    return result;
  };
  Planes terms{term(nullptr, nullptr)};
  for (const Grid& channel : channels) terms.push_back(term(&channel, nullptr));
  for (std::size_t i = 0; i < channels.size(); ++i) {
    for (std::size_t j = i; j < channels.size(); ++j) terms.push_back(term(&channels[i], &channels[j]));
  }
  return terms;
}

Grid magnitudes(const Grid& grid) {
  Grid result = grid;
  for (Real& sample : result.samples) sample = std::abs(sample);
  return result;
}

std::vector<Triple> box(const Shape& shape, const Triple& centre, const Triple& radius) {
  const auto first = [&](int axis) { return std::max<i64>(centre.at(axis) - radius.at(axis), 0); };
  const auto last = [&](int axis) { return std::min(centre.at(axis) + radius.at(axis), shape[axis] - 1); };
  std::vector<Triple> positions;
  for (i64 z = first(2); z <= last(2); ++z) {
    for (i64 y = first(1); y <= last(1); ++y) {
      for (i64 x = first(0), end = last(0); x <= end; ++x) positions.push_back({x, y, z});
    }
  }
  return positions;
}

std::vector<Real> samples_at(const Grid& grid, const std::vector<Triple>& positions) {
  std::vector<Real> samples(positions.size());
  std::ranges::transform(positions, samples.begin(), [&](const Triple& at) { return grid[at]; });
  return samples;
}

Real sum(const std::vector<Real>& samples) {
  Real total = 0;
  for (const Real sample : samples) total += std::isfinite(sample) ? sample : 0;
  return total;
}

Real mean(const std::vector<Real>& samples) {
  return sum(samples) /
         static_cast<Real>(std::ranges::count_if(samples, [](Real sample) { return std::isfinite(sample); }));
}

Real covariance(std::vector<Real> first, std::vector<Real> second) {
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!std::isfinite(first[i]) || !std::isfinite(second[i])) first[i] = second[i] = NAN;
  }
  const Real first_mean = mean(first);
  const Real second_mean = mean(second);
  for (std::size_t i = 0; i < first.size(); ++i) first[i] = (first[i] - first_mean) * (second[i] - second_mean);
  return mean(first);
}

Real least(const std::vector<Real>& samples) {
  Real best = NAN;
  for (const Real sample : samples) best = std::isnan(best) || sample < best ? sample : best;
  return best;
}

Real greatest(const std::vector<Real>& samples) {
  Real best = NAN;
  for (const Real sample : samples) best = std::isnan(best) || sample > best ? sample : best;
  return best;
}

std::vector<Real> neighbours(const Grid& grid, const Triple& centre, int connectivity,
                             const std::array<bool, 3>& periodic) {
  std::vector<Real> found;
  for (i64 i = 0; i < 27; ++i) {
    const Triple step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
    const i64 distance = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]);
    const bool in_slice = step[2] == 0;
    const bool is_neighbour = (connectivity == 4 && in_slice && distance == 1) || (connectivity == 8 && in_slice) ||
                              (connectivity == 6 && distance == 1) || (connectivity == 18 && distance <= 2) ||
                              connectivity == 26;
    Triple at{};
    for (int axis = 0; axis < 3; ++axis) {
      at.at(axis) = centre.at(axis) + step.at(axis);
      if (periodic.at(axis)) at.at(axis) = (at.at(axis) + grid.shape[axis]) % grid.shape[axis];
    }
    if (distance > 0 && is_neighbour && grid.contains(at) && !std::isnan(grid[at])) found.push_back(grid[at]);
  }
  return found;
}

Eigensystem fit_points(const std::array<std::vector<Real>, 3>& coordinates) {
  Real matrix[3][3];
  Real vectors[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int i = 0; i < 3; ++i) {
    for (int j = i; j < 3; ++j) matrix[i][j] = matrix[j][i] = covariance(coordinates.at(i), coordinates.at(j));
  }
  for (int turn = 0; turn < 18; ++turn) {
    const int p = turn % 3;
    const int q = (p + 1) % 3;
    if (matrix[p][q] == 0) continue;
    const Real ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
    const Real tangent = std::copysign(Real{1}, ratio) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
    const Real cosine = 1 / std::sqrt(tangent * tangent + 1);
    const auto rotate = [&](Real& a, Real& b) {
      std::tie(a, b) = std::pair(cosine * (a - tangent * b), cosine * (tangent * a + b));
    };
    for (auto& row : matrix) rotate(row[p], row[q]);
    for (int k = 0; k < 3; ++k) rotate(matrix[p][k], matrix[q][k]);
    for (auto& row : vectors) rotate(row[p], row[q]);
    matrix[p][q] = matrix[q][p] = 0;
  }
  std::array order{0, 1, 2};
  std::ranges::sort(order, {}, [&](int i) { return matrix[i][i]; });
  const auto [low, middle, high] = order;
  return {{matrix[low][low], matrix[middle][middle], matrix[high][high]},
          {vectors[0][low], vectors[1][low], vectors[2][low]}};
}

}  // namespace sumac::test::reference
