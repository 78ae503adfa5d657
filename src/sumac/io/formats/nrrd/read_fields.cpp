// The fields of a NRRD that place and describe its samples.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sumac/io/formats/nrrd/nrrd.hpp"
#include "sumac/io/formats/nrrd/read_header.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// The entries of a per-axis field that belong to x, y and z, as far as they are known.
template <class T, class IsKnown>
std::vector<T> along_space(const std::vector<T>& entries, std::string_view letters, IsKnown is_known) {
  std::vector<T> found;
  for (const char letter : {'x', 'y', 'z'}) {
    const std::size_t axis = letters.find(letter);
    if (axis >= entries.size() || !is_known(entries[axis])) break;
    found.push_back(entries[axis]);
  }
  return found;
}

std::vector<std::string> along_space(const std::vector<std::string>& entries, std::string_view letters) {
  return along_space(entries, letters, [](const std::string&) { return true; });
}

/// Without directions, each axis is a coordinate of its own.
void read_axes(const NrrdHeader& header, std::string_view letters, ImageInfo& info) {
  Geometry& geometry = info.geometry;
  const auto numbers = [&](std::string_view field) {
    return along_space(numbers_in(header.get(field), field), letters, [](f64 number) { return std::isfinite(number); });
  };
  std::vector<f64> spacing = numbers("spacings");
  const std::vector<f64> least = numbers("axis mins");
  const std::vector<f64> most = numbers("axis maxs");
  for (std::size_t axis = spacing.size(); axis < std::min(least.size(), most.size()); ++axis) {
    const i64 steps = info.shape[static_cast<int>(axis)] - (geometry.is_on_nodes(axis) ? 1 : 0);
    spacing.push_back((most[axis] - least[axis]) / static_cast<f64>(std::max<i64>(steps, 1)));
  }
  if (!spacing.empty()) geometry.spacing = spacing;
  if (!least.empty()) geometry.origin = least;
  set_units(geometry, along_space(header.strings("units"), letters));
}

}  // namespace

void read_nrrd_geometry(const NrrdHeader& header, std::string_view letters, ImageInfo& info) {
  Geometry& geometry = info.geometry;
  for (const char* field : {"centers", "centerings"}) {
    if (!header.get(field).empty()) geometry.centers = along_space(header.strings(field), letters);
  }
  std::ranges::transform(geometry.centers, geometry.centers.begin(), lower_case);
  const auto directions = along_space(header.vectors("space directions"), letters,
                                      [](const std::vector<f64>& step) { return !step.empty(); });
  if (directions.empty()) return read_axes(header, letters, info);
  geometry.directions = directions;
  geometry.space = header.get("space");
  geometry.origin = numbers_in(header.get("space origin"), "space origin", "(), \t");
  geometry.spacing = lengths_of(directions);
  geometry.measurement_frame = header.vectors("measurement frame");
  set_units(geometry, header.strings("space units"));
}

void read_nrrd_attributes(const NrrdHeader& header, std::string_view letters, ImageInfo& info) {
  const auto keep = [&](std::string name, std::string_view value, Change undone_by) {
    info.meaning.attributes.push_back({kNrrdFormat, std::move(name), std::string(value), undone_by});
  };
  for (const std::string_view field : kDescribingFields) {
    const bool is_figure = field == "min" || field == "max";
    if (!header.get(field).empty())
      keep(kNrrdLine, fmt::format("{}: {}", field, header.get(field)), {true, is_figure, is_figure});
  }
  // A diffusion scan's keys go with its channels. 3D Slicer's segments list their values and boxes.
  for (const std::string_view pair : header.pairs) {
    if (!pair.starts_with("sumac."))
      keep(kNrrdLine, pair, pair.starts_with("Segment") ? kAnyChange : Change{.channels = true});
  }
  for (const std::string_view field : {"kinds", "labels", "thicknesses"}) {
    const std::vector<std::string> entries = header.strings(field);
    for (std::size_t axis = 0; axis < std::min(entries.size(), letters.size()); ++axis) {
      const bool holds_channels = letters[axis] == 'c';
      const std::string entry = lower_case(entries[axis]);
      const bool is_usual = entry.empty() || entry == "nan" || entry == "none" || entry == "???" || entry == "domain" ||
                            entry == "vector";
      // --axes may have overruled the kind.
      if (is_usual || (field == "kinds" && is_domain_kind(entry) == holds_channels)) continue;
      keep(nrrd_axis_attribute(field, letters[axis]), entries[axis], {.channels = holds_channels});
    }
  }
}

}  // namespace sumac::io
