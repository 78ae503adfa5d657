// Plain loops for labels, ranks and the figures of keys.
#pragma once

#include <map>

#include "reference/grid.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac::test::reference {

/// By a flood fill from each pixel in raster order.
Grid labels(const Grid& image, const Neighbourhood& neighbourhood);
/// The raster indices of each key's pixels. NaN is no key.
std::map<Real, std::vector<i64>> pixels_by_key(const Grid& keys);

/// It skips NaN.
Real percentile(std::vector<Real> samples, Real percent);
/// Over every value, or else over the centres of 256 bins.
Real otsu(std::vector<Real> samples, bool by_value);

}  // namespace sumac::test::reference
