#include "sumac/core/placement.hpp"

#include <algorithm>
#include <cmath>

namespace sumac {
namespace {

bool has_key(const Georeference& map, f64 key, f64 value) {
  constexpr std::size_t kEntry = 4;
  for (std::size_t at = kEntry; at + kEntry <= map.keys.size(); at += kEntry) {
    if (map.keys[at] == key && map.keys[at + 3] == value) return true;
  }
  return false;
}

/// GeoTIFF's raster coordinates count from the first pixel's corner, unless its GTRasterTypeGeoKey says otherwise.
f64 first_centre(const Georeference& map) {
  constexpr f64 kRasterTypeKey = 1025;
  constexpr f64 kPixelIsPoint = 2;
  return has_key(map, kRasterTypeKey, kPixelIsPoint) ? 0 : 0.5;
}

std::optional<Placement> on_map(const Georeference& map) {
  Placement placement;
  const f64 centre = first_centre(map);
  if (const std::vector<f64>& matrix = map.transformation; matrix.size() >= 8) {
    placement.steps = {{{matrix[0], matrix[4], 0}, {matrix[1], matrix[5], 0}}};
    placement.origin = {matrix[3] + centre * (matrix[0] + matrix[1]), matrix[7] + centre * (matrix[4] + matrix[5]), 0};
    return placement;
  }
  const std::vector<f64>& tie = map.tie_points;
  const std::vector<f64>& scale = map.pixel_scale;
  if (tie.size() < 6 || scale.size() < 2) return std::nullopt;
  placement.steps = {{{scale[0], 0, 0}, {0, -scale[1], 0}}};
  placement.origin = {tie[3] + (centre - tie[0]) * scale[0], tie[4] - (centre - tie[1]) * scale[1], 0};
  return placement;
}

std::optional<Placement> in_space(const Geometry& geometry, int axes) {
  Placement placement{axes};
  if (std::ssize(geometry.directions) >= axes) {
    const std::size_t coordinates = geometry.directions.front().size();
    if (coordinates > placement.origin.size()) return std::nullopt;
    placement.coordinates = static_cast<int>(coordinates);
    for (int axis = 0; axis < axes; ++axis) {
      if (geometry.directions[axis].size() != coordinates) return std::nullopt;
      placement.steps.at(axis) = {};
      std::ranges::copy(geometry.directions[axis], placement.steps.at(axis).begin());
    }
  } else if (std::ssize(geometry.spacing) >= axes) {
    for (int axis = 0; axis < axes; ++axis) placement.steps.at(axis).at(axis) = geometry.spacing[axis];
  } else {
    return std::nullopt;
  }
  for (int i = 0; i < std::min<i64>(placement.coordinates, std::ssize(geometry.origin)); ++i) {
    // Teem and ITK take an axis that does not say for one of cells.
    const bool is_edge = geometry.directions.empty() && !geometry.is_on_nodes(i);
    if (std::isfinite(geometry.origin[i]))
      placement.origin.at(i) = geometry.origin[i] + (is_edge ? geometry.spacing[i] / 2 : 0);
  }
  return placement;
}

}  // namespace

f64 Placement::pixel_size() const {
  const Point3 normal = cross(steps[0], steps[1]);
  return axes == 2 ? std::sqrt(dot(normal, normal)) : std::abs(dot(normal, steps[2]));
}

Point3 Placement::step_to(const Triple& offset) const {
  Point3 step{};
  for (int axis = 0; axis < axes; ++axis) {
    for (int i = 0; i < 3; ++i) step.at(i) += static_cast<f64>(offset.at(axis)) * steps.at(axis).at(i);
  }
  return step;
}

Placement Placement::flattened() const {
  Placement flat = *this;
  flat.coordinates = axes;
  if (axes == 3 || (steps[0][2] == 0 && steps[1][2] == 0)) return flat;
  const f64 along = std::sqrt(dot(steps[0], steps[0]));
  flat.steps = {{{along, 0, 0}, {dot(steps[0], steps[1]) / along, pixel_size() / along, 0}}};
  return flat;
}

bool is_in_degrees(const Geometry& geometry) {
  constexpr f64 kModelTypeKey = 1024;
  constexpr f64 kGeographic = 2;
  return has_key(geometry.georeference, kModelTypeKey, kGeographic);
}

std::optional<Placement> placement_of(const Geometry& geometry, const Shape& shape) {
  std::optional<Placement> placement = shape.is_volume() ? std::nullopt : on_map(geometry.georeference);
  if (!placement) placement = in_space(geometry, shape.is_volume() ? 3 : 2);
  return placement && std::isnormal(placement->pixel_size()) ? placement : std::nullopt;
}

}  // namespace sumac
