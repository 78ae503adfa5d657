#include "sumac/graph/outlines.hpp"

#include <cmath>
#include <numbers>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/key_figures.hpp"
#include "sumac/graph/neighbours.hpp"

namespace sumac {
namespace {

Point3 mix(f64 share_a, const Point3& a, f64 share_b, const Point3& b) {
  return {share_a * a[0] + share_b * b[0], share_a * a[1] + share_b * b[1], share_a * a[2] + share_b * b[2]};
}

Point3 unit(const Point3& vector) { return mix(1 / std::sqrt(dot(vector, vector)), vector, 0, vector); }

/// The part of a convex polygon on the sphere that lies on the side of a plane that `normal` points to.
std::vector<Point3> clipped(const std::vector<Point3>& corners, const Point3& normal) {
  std::vector<Point3> kept;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Point3& from = corners[i];
    const Point3& to = corners[(i + 1) % corners.size()];
    const f64 before = dot(from, normal);
    const f64 after = dot(to, normal);
    if (before >= 0) kept.push_back(from);
    if (before * after < 0) kept.push_back(unit(mix(std::abs(after), from, std::abs(before), to)));
  }
  return kept;
}

/// The share of all directions that are nearer to `own`, or to its opposite, than to any other of `all`. For directions
/// in a plane that is also their share of the circle.
f64 share_of(const Point3& own, const std::vector<Point3>& all) {
  Point3 side = unit(cross(own, std::abs(own[2]) < 0.5 ? Point3{0, 0, 1} : Point3{1, 1, 0}));
  f64 solid_angle = 0;
  // A quarter of the hemisphere at a time, so that no edge joins opposite points.
  for (int quarter = 0; quarter < 4; ++quarter, side = cross(own, side)) {
    std::vector<Point3> cell{own, side, cross(own, side)};
    for (const Point3& other : all) cell = clipped(cell, mix(1, own, -1, other));
    for (std::size_t i = 0; i < cell.size(); ++i) {
      const Point3& a = cell[i];
      const Point3& b = cell[(i + 1) % cell.size()];
      solid_angle += 2 * std::atan2(dot(own, cross(a, b)), 1 + dot(own, a) + dot(own, b) + dot(a, b));
    }
  }
  return solid_angle / (2 * std::numbers::pi);
}

}  // namespace

Value outline_size(const Grouping& grouping, const Placement& placement) {
  Graph& graph = grouping.row.graph();
  const Shape shape = grouping.row.shape();
  const std::vector<Triple> offsets = Neighbourhood{shape.is_volume() ? 26 : 8}.offsets();
  std::vector<Point3> directions;
  directions.reserve(offsets.size());
  for (const Triple& offset : offsets) directions.push_back(unit(placement.step_to(offset)));

  // An outline is pi times the mean width of its shadow, and a surface four times the mean area.
  const f64 factor = (shape.is_volume() ? 4 : std::numbers::pi) * placement.pixel_size();
  Value size = constant(graph, 0, DType::F64);
  for (std::size_t i = 0; i < offsets.size() / 2; ++i) {
    const Shift move{offsets[i], {}};
    const Value leaves = !lies_inside(graph, move, shape) || not_equal(grouping.row, shift(grouping.row, move, shape));
    const f64 length = dot(placement.step_to(offsets[i]), directions[i]);
    size = size + count_by_key(grouping, leaves) * (factor * share_of(directions[i], directions) / length);
  }
  return size;
}

}  // namespace sumac
