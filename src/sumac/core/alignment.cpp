#include "sumac/core/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <variant>

#include "sumac/core/error.hpp"
#include "sumac/core/site.hpp"

namespace sumac {
namespace {

/// In pixels.
constexpr f64 kTolerance = 0.01;
constexpr f64 kFarthest = 0x1p40;

/// That one of them does not say where it lies.
struct Unknown {};
/// An alignment, or why there is none.
using Outcome = std::variant<Unknown, Alignment, std::string>;

bool have_one_system(const Site& one, const Site& other) {
  const auto agrees = [&](const auto& entry) {
    return !other.system.contains(entry.first) || other.system.at(entry.first) == entry.second;
  };
  return one.kind == other.kind && std::ranges::all_of(one.system, agrees) &&
         (one.unit.empty() || other.unit.empty() || unit_ratio(one.unit, other.unit));
}

/// The image's placement, with the grid's pixels as coordinates.
Placement in_pixels_of(const Site& image, const Site& grid) {
  std::array<Point3, 3> basis = grid.placement.steps;
  if (grid.placement.axes == 2) {
    basis[2] = cross(basis[0], basis[1]);
    for (f64& part : basis[2]) part /= std::sqrt(grid.placement.pixel_size());
  }
  const f64 volume = dot(cross(basis[0], basis[1]), basis[2]);
  const f64 ratio = unit_ratio(image.unit, grid.unit).value_or(1);
  const auto in_pixels = [&](Point3 point, const Point3& from) {
    for (std::size_t i = 0; i < 3; ++i) point.at(i) = point.at(i) * ratio - from.at(i);
    return Point3{dot(point, cross(basis[1], basis[2])) / volume, dot(point, cross(basis[2], basis[0])) / volume,
                  dot(point, cross(basis[0], basis[1])) / volume};
  };
  Placement placement{3};
  placement.origin = in_pixels(image.placement.origin, grid.placement.origin);
  for (int axis = 0; axis < image.placement.axes; ++axis)
    placement.steps.at(axis) = in_pixels(image.placement.steps.at(axis), {});
  return placement;
}

Outcome in_whole_pixels(const Placement& placement, const Shape& shape, Alignment alignment) {
  Triple sides{};
  for (std::size_t along = 0; along < 3; ++along) {
    const auto part = [&](const Point3& step) { return std::abs(step.at(along)); };
    const auto axis = static_cast<int>(std::ranges::max_element(placement.steps, {}, part) - placement.steps.begin());
    const f64 sign = std::copysign(1, placement.steps.at(axis).at(along));
    // The error at the image's centre, and how much it can grow from there to an edge.
    f64 error = placement.origin.at(along) - std::round(placement.origin.at(along));
    f64 growth = 0;
    for (int own = 0; own < 3; ++own) {
      const f64 drift = placement.steps.at(own).at(along) - (own == axis ? sign : 0);
      error += drift * static_cast<f64>(shape[own] - 1) / 2;
      growth += std::abs(drift) * static_cast<f64>(shape[own]) / 2;
    }
    if (!(growth <= kTolerance)) return "their pixels differ in size or direction";
    if (!(std::abs(error) + growth <= kTolerance) || std::abs(placement.origin.at(along)) > kFarthest)
      return fmt::format("they are {:.6g} pixels apart along {}", std::abs(placement.origin.at(along)), "xyz"[along]);
    alignment.axes.at(along) = axis;
    alignment.flipped.at(along) = sign < 0;
    alignment.corner.at(along) = std::llround(placement.origin.at(along)) - (sign < 0 ? shape[axis] - 1 : 0);
    sides.at(along) = shape[axis];
  }
  if (!std::ranges::is_permutation(alignment.axes, Alignment().axes)) return "their pixels differ in size or direction";
  if (!alignment.has_depth && (alignment.axes[2] != 2 || alignment.corner[2] != 0))
    return "they lie in different planes";
  alignment.shape = {sides[0], sides[1], sides[2]};
  return alignment;
}

Outcome compare(const ImageInfo& image, const Site& own, const ImageInfo& grid, const Site& other) {
  if (!have_one_system(own, other)) {
    const auto title = [](const Site& site) {
      return site.unit.empty() ? site.title : site.title + " in " + site.unit;
    };
    return fmt::format("their reference systems differ ({} and {})", title(other), title(own));
  }
  Alignment alignment;
  alignment.has_depth =
      image.shape.is_volume() && grid.shape.is_volume() && own.placement.axes == 3 && other.placement.axes == 3;
  alignment.by_window = own.kind == Site::Kind::Window;
  Placement placement = in_pixels_of(own, other);
  if (!alignment.has_depth) placement.steps[2] = {0, 0, 1};
  // A 2D image serves every slice of a volume, wherever it was taken.
  if (!alignment.has_depth && (image.shape.is_volume() || grid.shape.is_volume())) placement.origin[2] = 0;
  return in_whole_pixels(placement, image.shape, alignment);
}

Outcome compare(const ImageInfo& image, const ImageInfo& grid) {
  const std::vector<Site> own = sites_of(image);
  const std::vector<Site> others = own.empty() ? own : sites_of(grid);
  for (const Site& site : own) {
    const auto other = std::ranges::find(others, site.kind, &Site::kind);
    if (other != others.end()) return compare(image, site, grid, *other);
  }
  // Every EXR has a data window, so that alone does not contradict a place in the world.
  if (others.empty() || own.front().kind == Site::Kind::Window || others.front().kind == Site::Kind::Window)
    return Unknown{};
  return compare(image, own.front(), grid, others.front());
}

std::string describe(const Alignment& alignment) {
  if (alignment.axes != Alignment().axes) return "their axes are in another order";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (alignment.flipped.at(axis)) return fmt::format("their {} axes run opposite ways", "xyz"[axis]);
  }
  const auto [x, y, z] = alignment.corner;
  return fmt::format("the second starts at pixel ({},{}{}) of the first", x, y,
                     alignment.has_depth ? fmt::format(",{}", z) : "");
}

}  // namespace

Alignment align(const ImageInfo& image, const ImageInfo& grid) {
  const Outcome outcome = compare(image, grid);
  if (const auto* alignment = std::get_if<Alignment>(&outcome)) return *alignment;
  if (const auto* cause = std::get_if<std::string>(&outcome)) {
    throw Error("--extent cannot align {} and {}: {}. Resample one first, as gdalwarp and 3D Slicer do", grid.source,
                image.source, *cause);
  }
  throw Error("--extent cannot align {} and {}: both need a georeference, space directions or an EXR data window",
              grid.source, image.source);
}

std::optional<std::string> misplacement(const ImageInfo& first, const ImageInfo& second) {
  const Outcome outcome = compare(second, first);
  const auto* alignment = std::get_if<Alignment>(&outcome);
  const bool is_in_place = alignment != nullptr && !alignment->is_turned() && alignment->corner == Triple{};
  if (is_in_place || std::holds_alternative<Unknown>(outcome)) return std::nullopt;
  return fmt::format("{} and {} do not lie in the same place: {}", first.source, second.source,
                     alignment != nullptr ? describe(*alignment) : std::get<std::string>(outcome));
}

std::string remedy_for_misplacement(const ImageInfo& first, const ImageInfo& second) {
  return std::holds_alternative<Alignment>(compare(second, first)) ? "--extent a aligns them"
                                                                   : "resample one to align them";
}

}  // namespace sumac
