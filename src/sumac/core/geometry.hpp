#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sumac/core/shape.hpp"

namespace sumac {

/// An OpenEXR window; both corners are inside it.
struct PixelWindow {
  i64 min_x = 0;
  i64 min_y = 0;
  i64 max_x = 0;
  i64 max_y = 0;

  bool operator==(const PixelWindow&) const = default;
};

/// Pixels a unit of length, as picture formats record it.
struct Resolution {
  /// Numbered as in TIFF.
  enum class Unit { None = 1, Inch = 2, Centimetre = 3 };

  f64 x = 1;
  f64 y = 1;
  Unit unit = Unit::None;

  /// Nothing unless both numbers are positive and of a size that a picture could have.
  static std::optional<Resolution> checked(f64 x, f64 y, Unit unit);

  bool operator==(const Resolution&) const = default;
};

/// The GeoTIFF tags, which place a raster on the Earth. They are carried, not interpreted.
struct Georeference {
  std::vector<f64> pixel_scale;
  std::vector<f64> tie_points;
  std::vector<f64> transformation;
  std::vector<f64> keys;
  std::vector<f64> key_numbers;
  std::string key_text;

  bool operator==(const Georeference&) const = default;
};

/// Where an image's pixels lie. It never affects their values, and a result of the same size inherits it.
/// Whatever the file does not say is empty.
struct Geometry {
  std::optional<PixelWindow> data_window;
  std::optional<PixelWindow> display_window;
  std::optional<Resolution> resolution;
  /// The EXIF and TIFF tag, 1 to 8. It is never applied.
  std::optional<int> orientation;

  /// The distance between samples along x, y and perhaps z, in `unit`.
  std::vector<f64> spacing;
  std::string unit;
  /// The centre of the first sample, and the step along x, y and perhaps z, in the coordinates that `space` names.
  std::vector<f64> origin;
  std::vector<std::vector<f64>> directions;
  std::string space;

  Georeference georeference;
  /// A point cloud's sensor: its position, then its rotation as a quaternion w, x, y, z.
  std::vector<f64> sensor_pose;

  bool operator==(const Geometry&) const = default;
};

/// The geometry of the box of `shape` that starts at `corner`: its pixels stay where they were.
Geometry cropped(Geometry geometry, const Triple& corner, const Shape& shape);

}  // namespace sumac
