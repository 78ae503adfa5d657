#pragma once

#include <optional>
#include <string>
#include <string_view>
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
  /// In place of `unit` where the axes have units that do not convert into one, such as mm and s.
  std::vector<std::string> axis_units;
  /// The centre of the first sample, and the step along x, y and perhaps z, in the coordinates that `space` names.
  /// Without directions the origin is NRRD's axis mins: the first sample's edge, unless the axis is centred on nodes.
  std::vector<f64> origin;
  std::vector<std::vector<f64>> directions;
  std::string space;
  /// NRRD's "cell", "node" or "???" for x, y and perhaps z.
  std::vector<std::string> centers;
  /// The axes, in `space`, along which the samples' own vectors and tensors are measured.
  std::vector<std::vector<f64>> measurement_frame;

  /// From one time point to the next. It has one number, or none.
  std::vector<f64> time_step;
  std::string time_unit;
  /// Where the first pixel lay in its file, if an attribute such as a FITS card places the image.
  std::vector<f64> first_pixel;

  Georeference georeference;
  /// A point cloud's sensor: its position, then its rotation as a quaternion w, x, y, z.
  std::vector<f64> sensor_pose;

  bool is_on_nodes(std::size_t axis) const { return axis < centers.size() && centers[axis] == "node"; }
  bool operator==(const Geometry&) const = default;
};

/// The spacing that goes with some directions.
std::vector<f64> lengths_of(const std::vector<std::vector<f64>>& directions);

/// How many of `to` make one `from`. Nothing unless they are the same, or both are known units of length.
std::optional<f64> unit_ratio(std::string_view from, std::string_view to);

/// Takes the unit that each axis (or, with directions, each coordinate) was given in, and converts the spacing, origin
/// and directions to the first. An axis without a unit has the first's.
void set_units(Geometry& geometry, std::vector<std::string> units);

/// The geometry of the box of `shape` that starts at `corner`: its pixels stay where they were.
Geometry cropped(Geometry geometry, const Triple& corner, const Shape& shape);

}  // namespace sumac
