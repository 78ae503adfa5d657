// The plane that best fits a covariance, and its eigenvalues. They are built from scalar nodes, so both back ends do
// the same arithmetic.
#pragma once

#include <array>

#include "sumac/graph/graph.hpp"

namespace sumac {

using Vector3 = std::array<Value, 3>;

struct Symmetric3 {
  Value xx, xy, xz, yy, yz, zz;
};

/// With eigenvalues l0 <= l1 <= l2.
struct PlaneFit {
  /// The eigenvector of l0, of any length and sign.
  Vector3 direction;
  /// l0 over the trace.
  Value curvature;
  /// Whether l1 > 1e-12 l2: the points do not lie on one line.
  Value spans_plane;
};

/// The covariance is f64.
PlaneFit fit_plane(const Symmetric3& covariance);

/// From the greatest to the least, each to the rounding of the greatest even where two are equal.
Vector3 eigenvalues(const Symmetric3& matrix);

}  // namespace sumac
