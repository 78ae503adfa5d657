#include "sumac/core/geometry.hpp"

#include <algorithm>

namespace sumac {
namespace {

void move_corner(Georeference& place, f64 x, f64 y) {
  constexpr std::size_t kTiePointSize = 6;  // Column, row and slice, then their place on the map.
  const bool scaled = place.tie_points.size() == kTiePointSize && place.pixel_scale.size() >= 2;
  for (std::size_t i = 0; i + kTiePointSize <= place.tie_points.size(); i += kTiePointSize) {
    if (scaled) {
      place.tie_points[i + 3] += x * place.pixel_scale[0];
      place.tie_points[i + 4] -= y * place.pixel_scale[1];
    } else {
      place.tie_points[i] -= x;
      place.tie_points[i + 1] -= y;
    }
  }
  std::vector<f64>& matrix = place.transformation;
  for (std::size_t row = 0; row + 4 <= matrix.size(); row += 4)
    matrix[row + 3] += x * matrix[row] + y * matrix[row + 1];
}

}  // namespace

std::optional<Resolution> Resolution::checked(f64 x, f64 y, Unit unit) {
  const auto plausible = [](f64 density) { return density >= 1e-9 && density <= 1e9; };
  return plausible(x) && plausible(y) ? std::optional(Resolution{x, y, unit}) : std::nullopt;
}

Geometry cropped(Geometry geometry, const Triple& corner, const Shape& shape) {
  if (geometry.data_window) {
    const i64 x = geometry.data_window->min_x + corner[0];
    const i64 y = geometry.data_window->min_y + corner[1];
    geometry.data_window = {x, y, x + shape.width - 1, y + shape.height - 1};
  }
  for (std::size_t axis = 0; axis < std::min(corner.size(), geometry.directions.size()); ++axis) {
    const std::vector<f64>& step = geometry.directions[axis];
    for (std::size_t i = 0; i < std::min(step.size(), geometry.origin.size()); ++i) {
      geometry.origin[i] += static_cast<f64>(corner[axis]) * step[i];
    }
  }
  if (geometry.directions.empty()) {
    for (std::size_t axis = 0; axis < std::min({corner.size(), geometry.spacing.size(), geometry.origin.size()});
         ++axis) {
      if (corner[axis] != 0) geometry.origin[axis] += static_cast<f64>(corner[axis]) * geometry.spacing[axis];
    }
  }
  move_corner(geometry.georeference, static_cast<f64>(corner[0]), static_cast<f64>(corner[1]));
  return geometry;
}

}  // namespace sumac
