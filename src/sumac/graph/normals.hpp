// Surface normals of depth maps and organised point clouds.
#pragma once

#include <array>
#include <optional>

#include "sumac/graph/graph.hpp"

namespace sumac {

struct NormalsOptions {
  i64 radius = 3;
  /// fx, fy, cx, cy, for a depth map.
  std::optional<std::array<f64, 4>> intrinsics;
  /// Stored units a metre.
  std::optional<f64> depth_scale;
  std::array<f64, 3> viewpoint{};
  /// The relative jump in depth that no window may hold.
  std::optional<f64> edge;
  bool curvature = false;
  bool points = false;
  /// Makes every channel f64, so that no point is rounded.
  bool exact_points = false;
};

inline constexpr std::string_view kExactPointsRemedy = "points are f32, as PCL needs, and --dtype f64 keeps them";

/// The f32 channels X, Y, Z, then curvature, then P.X, P.Y, P.Z. Refuses bad options and unsuitable images.
Channels normals(const Channels& image, const NormalsOptions& options);

}  // namespace sumac
