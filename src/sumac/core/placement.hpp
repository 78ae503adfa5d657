// Where the centres of an image's pixels lie in the coordinates of its file.
#pragma once

#include <array>
#include <optional>

#include "sumac/core/geometry.hpp"

namespace sumac {

using Point3 = std::array<f64, 3>;

inline f64 dot(const Point3& a, const Point3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Point3 cross(const Point3& a, const Point3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// By default, the pixels' own coordinates.
struct Placement {
  /// The image's axes.
  int axes = 2;
  /// The file's coordinates, which are more for a slice that lies in a space.
  int coordinates = axes;
  Point3 origin{};
  /// From one pixel to the next along each axis.
  std::array<Point3, 3> steps{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  /// A pixel's area or volume.
  f64 pixel_size() const;
  Point3 step_to(const Triple& offset) const;
  /// With as many coordinates as axes. For a slice in a space, x runs along its rows and y across them.
  Placement flattened() const;
};

/// Whether a georeference gives longitude and latitude.
bool is_in_degrees(const Geometry& geometry);

/// From the georeference, or else the directions, or else the spacing. Nothing if they do not place every axis.
std::optional<Placement> placement_of(const Geometry& geometry, const Shape& shape);

}  // namespace sumac
