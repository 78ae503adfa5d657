// Plain loops for Gaussians, ranks in windows, distances and watersheds.
#pragma once

#include "reference/grid.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac::test::reference {

struct Smoothed {
  Grid means;
  /// Of the finite samples in each pixel's window.
  std::vector<Real> largest_magnitudes;
};

Smoothed gauss(const Grid& image, const std::array<f64, 3>& sigma, DType type);
Grid box_percentile(const Grid& image, f64 percent, const Triple& radius);

struct Nearest {
  Grid distances;
  Grid keys;
};

/// By trying every pixel that is not 0 or NaN.
Nearest nearest(const Grid& keys, const std::array<f64, 3>& spacing);

/// By two floods of the whole image in order: one for the levels, and one across the plateaus. NaN heights are walls.
Grid watershed(const Grid& heights, const Grid& seeds, int connectivity);

}  // namespace sumac::test::reference
