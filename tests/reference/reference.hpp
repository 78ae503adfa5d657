// What each operation means, as slow and obvious loops that share no code with the product.
#pragma once

#include <array>

#include "reference/grid.hpp"

namespace sumac::test::reference {

/// NaN and infinities count as 0.
Grid summed_area_table(const Grid& grid, DType type, bool pad);
/// What a moment table sums: 1, each channel, and each product, at the pixels where all channels are finite.
Planes moment_terms(const Planes& channels);
Grid magnitudes(const Grid& grid);

/// The positions within the image and within `radius` of `centre`.
std::vector<Triple> box(const Shape& shape, const Triple& centre, const Triple& radius);
std::vector<Real> samples_at(const Grid& grid, const std::vector<Triple>& positions);

/// Over the finite samples.
Real sum(const std::vector<Real>& samples);
Real mean(const std::vector<Real>& samples);
Real covariance(std::vector<Real> first, std::vector<Real> second);
/// Over the samples that are not NaN.
Real least(const std::vector<Real>& samples);
Real greatest(const std::vector<Real>& samples);

/// The neighbours that exist, in raster order of their offsets.
std::vector<Real> neighbours(const Grid& grid, const Triple& centre, int connectivity,
                             const std::array<bool, 3>& periodic);

struct Eigensystem {
  /// Ascending.
  std::array<Real, 3> values;
  std::array<Real, 3> least_vector;
};

/// Of the centred covariance of some points, by Jacobi rotations.
Eigensystem fit_points(const std::array<std::vector<Real>, 3>& coordinates);

}  // namespace sumac::test::reference
