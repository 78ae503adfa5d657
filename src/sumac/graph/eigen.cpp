#include "sumac/graph/eigen.hpp"

#include "sumac/graph/arithmetic.hpp"

namespace sumac {
namespace {

Value trace(const Symmetric3& m) { return m.xx + m.yy + m.zz; }

Symmetric3 less_identity_times(const Symmetric3& m, const Operand& amount) {
  return {m.xx - amount, m.xy, m.xz, m.yy - amount, m.yz, m.zz - amount};
}

/// It has the same eigenvectors, and each of its eigenvalues is the product of the other two.
Symmetric3 adjugate(const Symmetric3& m) {
  return {m.yy * m.zz - m.yz * m.yz, m.xz * m.yz - m.xy * m.zz, m.xy * m.yz - m.xz * m.yy,
          m.xx * m.zz - m.xz * m.xz, m.xy * m.xz - m.xx * m.yz, m.xx * m.yy - m.xy * m.xy};
}

/// For a matrix of trace 1. The eigenvalues are 1/3 + p t, where t^3 - 3t = 2r. With t = -1 - w g and w^2 = 2 - 2r,
/// the least has g^2 (3 + w g) = 1, a simple root even where two eigenvalues meet. So Newton's method needs two
/// steps from a parabola, and no trigonometry.
Value least_eigenvalue(const Symmetric3& m) {
  const Symmetric3 b = less_identity_times(m, 1.0 / 3);
  const Symmetric3 minors = adjugate(b);
  const Value p_squared =
      (b.xx * b.xx + b.yy * b.yy + b.zz * b.zz) * (1.0 / 6) + (b.xy * b.xy + b.xz * b.xz + b.yz * b.yz) * (1.0 / 3);
  const Value p = sqrt(p_squared);
  const Value w_squared = 2.0 - (b.xx * minors.xx + b.xy * minors.xy + b.xz * minors.xz) / (p_squared * p);
  const Value w = sqrt(min(keep_if(w_squared > 0.0, w_squared, 0), 4.0));
  Value g = 0.57735 + w * (0.0066 * w - 0.0519);
  for (int step = 0; step < 2; ++step) {
    const Value sum = 3.0 + w * g;
    g = g - (g * g * sum - 1.0) / (g * (3.0 * sum - 3.0));
  }
  return 1.0 / 3 - p * (1.0 + w * g);
}

/// Whether two eigenvalues exceed `floor`. The cubic's roots are too coarse near a line to say, but the signs of the
/// minors are not: one eigenvalue is positive, and these two sums tell whether both others are not.
Value has_two_eigenvalues_above(const Symmetric3& m, f64 floor) {
  const Symmetric3 minors = adjugate(less_identity_times(m, floor));
  return trace(minors) > 0.0 || trace(adjugate(minors)) < 0.0;
}

}  // namespace

// Jacobi's method. Each rotation clears xy, and then the axes are renamed so that the next clears another.
Vector3 eigenvalues(const Symmetric3& matrix) {
  constexpr int kRotations = 12;
  Symmetric3 m = matrix;
  for (int rotation = 0; rotation < kRotations; ++rotation) {
    const Value half_gap = (m.yy - m.xx) * 0.5;
    const Value reach = sqrt(half_gap * half_gap + m.xy * m.xy);
    const Value tangent = keep_if(reach > 0.0, m.xy / (half_gap + choose(half_gap < 0.0, -reach, reach)), 0);
    const Value cosine = 1.0 / sqrt(tangent * tangent + 1.0);
    const Value sine = tangent * cosine;
    m = {.xx = m.yy + tangent * m.xy,
         .xy = sine * m.xz + cosine * m.yz,
         .xz = constant(m.xx.graph(), 0, DType::F64),
         .yy = m.zz,
         .yz = cosine * m.xz - sine * m.yz,
         .zz = m.xx - tangent * m.xy};
  }
  const Value high = max(m.xx, m.yy);
  const Value low = min(m.xx, m.yy);
  return {max(high, m.zz), clamp(m.zz, low, high), min(low, m.zz)};
}

PlaneFit fit_plane(const Symmetric3& covariance) {
  constexpr f64 kLineRatio = 1e-12;
  // Staying just below the eigenvalue leaves a direction even where it is repeated.
  constexpr f64 kClearance = 1e-12;

  const Symmetric3& c = covariance;
  const Value scale = 1.0 / trace(c);
  const Symmetric3 m{c.xx * scale, c.xy * scale, c.xz * scale, c.yy * scale, c.yz * scale, c.zz * scale};
  const Value least = least_eigenvalue(m);

  // Every column is a multiple of the eigenvector; the one with the largest diagonal has the fewest digits lost.
  const Symmetric3 a = adjugate(less_identity_times(m, least - kClearance));
  const Value y_beats_x = abs(a.yy) > abs(a.xx);
  const Value z_wins = abs(a.zz) > max(abs(a.xx), abs(a.yy));
  const auto best = [&](Value x, Value y, Value z) { return choose(z_wins, z, choose(y_beats_x, y, x)); };
  return {{best(a.xx, a.xy, a.xz), best(a.xy, a.yy, a.yz), best(a.xz, a.yz, a.zz)},
          max(least, 0.0),
          has_two_eigenvalues_above(m, kLineRatio)};
}

}  // namespace sumac
