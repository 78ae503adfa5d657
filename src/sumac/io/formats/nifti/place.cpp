#include "sumac/io/formats/nifti/place.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/core/placement.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io::nifti {
namespace {

/// By their codes, those of time after a division by 8.
constexpr std::array<std::string_view, 4> kLengthUnits = {"", "m", "mm", "um"};
constexpr std::array<std::string_view, 4> kTimeUnits = {"", "s", "ms", "us"};
/// The code, the handedness and spacings, and then the fields of kQuaternion.
constexpr const char* kOwnQform = "qform";
constexpr std::size_t kQformNumbers = 11;

f64 usable_step(f64 step) { return std::isfinite(step) && step != 0 ? std::abs(step) : 1; }

Placement from_sform(std::span<const f64> rows) {
  Placement placement{3};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis) placement.steps[axis][i] = rows[4 * i + axis];
    placement.origin[i] = rows[4 * i + 3];
  }
  return placement;
}

Placement from_qform(std::span<const f64> pixdim, std::span<const f64> form) {
  // Rounding may leave a half turn's three parts a little short of length 1, or beyond it.
  const f64 squares = form[0] * form[0] + form[1] * form[1] + form[2] * form[2];
  const bool is_half_turn = squares > 1 - 1e-7;
  const f64 norm = is_half_turn ? std::sqrt(squares) : 1;
  const f64 a = is_half_turn ? 0 : std::sqrt(1 - squares);
  const auto [b, c, d] = Point3{form[0] / norm, form[1] / norm, form[2] / norm};
  Placement placement{.axes = 3,
                      .origin = {form[3], form[4], form[5]},
                      .steps = {{{a * a + b * b - c * c - d * d, 2 * (b * c + a * d), 2 * (b * d - a * c)},
                                 {2 * (b * c - a * d), a * a + c * c - b * b - d * d, 2 * (c * d + a * b)},
                                 {2 * (b * d + a * c), 2 * (c * d - a * b), a * a + d * d - b * b - c * c}}}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (f64& part : placement.steps[axis])
      part *= usable_step(pixdim[axis + 1]) * (axis == 2 && pixdim[0] < 0 ? -1 : 1);
  }
  return placement;
}

/// False if the axes are not at right angles, which a qform cannot say.
bool set_qform(const Placement& placement, std::span<f64> pixdim, Header& header) {
  std::array<Point3, 3> r = placement.steps;
  pixdim[0] = dot(cross(r[0], r[1]), r[2]) < 0 ? -1 : 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    pixdim[axis + 1] = std::sqrt(dot(r[axis], r[axis]));
    for (f64& part : r[axis]) part /= pixdim[axis + 1] * (axis == 2 ? pixdim[0] : 1);
  }
  if (std::max({std::abs(dot(r[0], r[1])), std::abs(dot(r[0], r[2])), std::abs(dot(r[1], r[2]))}) > 1e-4) return false;
  // Four times the products of a, b, c and d. The row with the largest square is the most accurate.
  const std::array<std::array<f64, 4>, 4> products = {{
      {1 + r[0][0] + r[1][1] + r[2][2], r[1][2] - r[2][1], r[2][0] - r[0][2], r[0][1] - r[1][0]},
      {r[1][2] - r[2][1], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
      {r[2][0] - r[0][2], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
      {r[0][1] - r[1][0], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]},
  }};
  std::size_t best = 0;
  for (std::size_t i = 1; i < products.size(); ++i) best = products[i][i] > products[best][best] ? i : best;
  const std::array<f64, 4>& row = products[best];
  const f64 divisor = (row[0] < 0 ? -2 : 2) * std::sqrt(row[best]);
  const auto [x, y, z] = placement.origin;
  header.set(kQuaternion, std::array{row[1] / divisor, row[2] / divisor, row[3] / divisor, x, y, z});
  return true;
}

/// With three axes, in NIfTI's own space and in the unit that `ratio` converts to.
std::optional<Placement> in_nifti_space(const Geometry& geometry, f64 ratio) {
  if (geometry.directions.empty() && geometry.origin.empty()) return std::nullopt;
  Geometry spatial = geometry;
  spatial.georeference = {};
  std::optional<Placement> placement = placement_of(spatial, {.depth = 2});
  if (!placement) placement = placement_of(spatial, {});
  if (!placement) return std::nullopt;
  if (placement->axes == 2) {
    placement->steps[2] = cross(placement->steps[0], placement->steps[1]);
    for (f64& part : placement->steps[2]) part /= placement->pixel_size() * ratio;
  }
  placement->axes = 3;
  const std::string space = lower_case(geometry.space);
  const bool is_posterior = space == "lps" || space.starts_with("left-posterior");
  const bool is_left = is_posterior || space == "las" || space.starts_with("left-anterior");
  for (Point3* point : {&placement->origin, placement->steps.data(), &placement->steps[1], &placement->steps[2]})
    *point = {(*point)[0] * (is_left ? -ratio : ratio) + 0.0, (*point)[1] * (is_posterior ? -ratio : ratio) + 0.0,
              (*point)[2] * ratio};
  return placement;
}

std::size_t code_of_unit(const std::string& unit) {
  const f64 millimetres = unit_ratio(unit, "mm").value_or(0);
  return millimetres == 0 ? 0 : millimetres < 1 ? 3 : millimetres < 1000 ? 2 : 1;
}

void set_forms(const Placement& placement, const ImageInfo& info, std::span<f64> pixdim, Header& header) {
  std::array<f64, 12> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = i % 4 == 3 ? placement.origin[i / 4] : placement.steps[i % 4][i / 4];
  const auto kept = [&](const char* name) {
    return numbers_in(find_attribute(info.meaning.attributes, kFormat, name).value_or(""), name);
  };
  const std::vector<f64> code = kept(kSformCode.name);
  header.set(kSform, rows);
  header.set(kSformCode, code.empty() ? 1 : code.front());

  const std::vector<f64> own = kept(kOwnQform);
  const std::vector<f64>& first = info.geometry.first_pixel;
  if (own.size() != kQformNumbers || first.size() != 3) {
    if (set_qform(placement, pixdim, header)) header.set(kQformCode, header.number(kSformCode));
    return;
  }
  const Placement scanner = from_qform(std::span(own).subspan(1), std::span(own).subspan(5));
  std::vector<f64> form(own.begin() + 5, own.end());
  for (std::size_t i = 0; i < 3; ++i)
    form[3 + i] += dot({first[0], first[1], first[2]}, {scanner.steps[0][i], scanner.steps[1][i], scanner.steps[2][i]});
  std::copy_n(own.begin() + 1, 4, pixdim.begin());
  header.set(kQformCode, own[0]);
  header.set(kQuaternion, form);
}

}  // namespace

void read_place(const Header& header, ImageInfo& info) {
  Geometry& geometry = info.geometry;
  const std::vector<f64> pixdim = header.decimals(kPixdim);
  const f64 axes = header.number(kDim);
  const auto units = static_cast<std::size_t>(header.is_analyze() ? 0 : std::abs(header.number(kUnits)));
  if (units % 8 > 0 && units % 8 < kLengthUnits.size()) geometry.unit = kLengthUnits[units % 8];
  if (axes >= 4 && pixdim[4] > 0 && std::isfinite(pixdim[4]) && header.get(kDim)[4] > 1) {
    geometry.time_step = {pixdim[4]};
    if (units / 8 < kTimeUnits.size()) geometry.time_unit = kTimeUnits[units / 8];
  }
  geometry.spacing = {usable_step(pixdim[1]), usable_step(pixdim[2])};
  if (axes >= 3) geometry.spacing.push_back(usable_step(pixdim[3]));
  if (header.is_analyze()) return;

  const f64 qform_code = header.number(kQformCode);
  const Placement sform = from_sform(header.decimals(kSform));
  const bool has_sform = header.number(kSformCode) > 0 && std::isnormal(sform.pixel_size());
  const Placement placement = has_sform ? sform : from_qform(pixdim, header.decimals(kQuaternion));
  if ((!has_sform && qform_code <= 0) || !std::isnormal(placement.pixel_size())) return;
  geometry.space = "right-anterior-superior";
  geometry.origin.assign(placement.origin.begin(), placement.origin.end());
  geometry.directions.clear();
  for (const auto& [x, y, z] : placement.steps) geometry.directions.push_back({x + 0.0, y + 0.0, z + 0.0});
  geometry.spacing = lengths_of(geometry.directions);
  geometry.first_pixel = {0, 0, 0};

  std::vector<f64> own = {qform_code, pixdim[0], pixdim[1], pixdim[2], pixdim[3]};
  std::ranges::copy(header.decimals(kQuaternion), std::back_inserter(own));
  info.meaning.attributes.push_back({kFormat, kOwnQform, join_numbers(own, " ")});
  info.meaning.attributes.push_back(
      {kFormat, kSformCode.name, join_numbers(header.get(has_sform ? kSformCode : kQformCode), " ")});
}

void take_place(ImageInfo& info, Header& header) {
  Geometry& geometry = info.geometry;
  const std::size_t unit = code_of_unit(geometry.unit);
  const f64 ratio = unit_ratio(geometry.unit, kLengthUnits[unit]).value_or(1);
  std::array<f64, 8> pixdim = {1, 1, 1, 1, 1, 1, 1, 1};
  for (std::size_t axis = 0; axis < std::min<std::size_t>(geometry.spacing.size(), 3); ++axis)
    pixdim[axis + 1] = usable_step(geometry.spacing[axis] * ratio);
  if (const std::optional<Placement> placement = in_nifti_space(geometry, ratio))
    set_forms(*placement, info, pixdim, header);
  if (!geometry.time_step.empty()) pixdim[4] = geometry.time_step.front();
  const std::size_t time_unit =
      (std::ranges::find(kTimeUnits, geometry.time_unit) - kTimeUnits.begin()) % kTimeUnits.size();
  header.set(kPixdim, pixdim);
  header.set(kUnits, static_cast<f64>(unit + 8 * time_unit));

  if (unit > 0) geometry.unit.clear();
  if (time_unit > 0) geometry.time_unit.clear();
  geometry.spacing = geometry.origin = geometry.time_step = {};
  geometry.directions = geometry.measurement_frame = {};
  geometry.space.clear();
  geometry.centers.clear();
  geometry.resolution.reset();
}

}  // namespace sumac::io::nifti
