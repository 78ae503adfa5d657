#include "sumac/core/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <map>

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

/// In picometres, which makes whole numbers of them all. The spellings are those of NRRD, ImageJ and OME.
std::optional<f64> length_of(std::string_view unit) {
  static const std::map<std::string_view, f64> kLengths = {
      {"pm", 1},          {"\u00c5", 1e2},      {"\u212b", 1e2},
      {"angstrom", 1e2},  {"Angstrom", 1e2},    {"nm", 1e3},
      {"nanometer", 1e3}, {"nanometre", 1e3},   {"um", 1e6},
      {"\u00b5m", 1e6},   {"\u03bcm", 1e6},     {"\\u00B5m", 1e6},
      {"micron", 1e6},    {"micrometer", 1e6},  {"micrometre", 1e6},
      {"mm", 1e9},        {"millimeter", 1e9},  {"millimetre", 1e9},
      {"cm", 1e10},       {"centimeter", 1e10}, {"centimetre", 1e10},
      {"in", 2.54e10},    {"inch", 2.54e10},    {"dm", 1e11},
      {"ft", 3.048e11},   {"m", 1e12},          {"meter", 1e12},
      {"metre", 1e12},    {"km", 1e15}};
  // Words may be plural, but "ms" is no length.
  if (unit.size() > 4 && unit.ends_with('s')) unit.remove_suffix(1);
  const auto found = kLengths.find(unit);
  return found == kLengths.end() ? std::nullopt : std::optional(found->second);
}

void scale(std::vector<f64>& numbers, const std::vector<f64>& ratios) {
  for (std::size_t i = 0; i < std::min(numbers.size(), ratios.size()); ++i) numbers[i] *= ratios[i];
}

}  // namespace

std::optional<f64> unit_ratio(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  const std::optional<f64> given = length_of(from);
  const std::optional<f64> wanted = length_of(to);
  return given && wanted ? std::optional(*given / *wanted) : std::nullopt;
}

void set_units(Geometry& geometry, std::vector<std::string> units) {
  const auto first = std::ranges::find_if_not(units, &std::string::empty);
  if (first == units.end()) return;
  std::vector<f64> ratios;
  for (const std::string& unit : units) {
    if (const std::optional<f64> ratio = unit_ratio(unit.empty() ? *first : unit, *first)) ratios.push_back(*ratio);
  }
  const bool converts = ratios.size() == units.size();
  geometry.unit = converts ? *first : "";
  geometry.axis_units = converts ? std::vector<std::string>() : std::move(units);
  if (!converts) return;
  scale(geometry.origin, ratios);
  if (geometry.directions.empty()) return scale(geometry.spacing, ratios);
  for (std::vector<f64>& step : geometry.directions) scale(step, ratios);
  geometry.spacing = lengths_of(geometry.directions);
}

std::vector<f64> lengths_of(const std::vector<std::vector<f64>>& directions) {
  std::vector<f64> lengths(directions.size());
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    for (const f64 component : directions[axis]) lengths[axis] = std::hypot(lengths[axis], component);
  }
  return lengths;
}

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
  for (std::size_t axis = 0; axis < std::min(corner.size(), geometry.first_pixel.size()); ++axis)
    geometry.first_pixel[axis] += static_cast<f64>(corner[axis]);
  move_corner(geometry.georeference, static_cast<f64>(corner[0]), static_cast<f64>(corner[1]));
  return geometry;
}

}  // namespace sumac
