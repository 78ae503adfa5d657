#include "sumac/io/extent.hpp"

#include <algorithm>

#include "sumac/io/decoder.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/regrid.hpp"

namespace sumac::io {
namespace {

Box box_of_extent(std::span<const Reader> readers, const std::vector<Alignment>& alignments, Extent extent) {
  const ImageInfo& grid = readers.front().info;
  Triple first{};
  Triple end{grid.shape.width, grid.shape.height, grid.shape.depth};
  for (std::size_t i = 1; i < readers.size() && extent != Extent::First; ++i) {
    const Alignment& alignment = alignments[i];
    for (int axis = 0; axis < (alignment.has_depth ? 3 : 2); ++axis) {
      const Band own{alignment.corner.at(axis), alignment.shape[axis]};
      first.at(axis) =
          extent == Extent::All ? std::min(first.at(axis), own.first) : std::max(first.at(axis), own.first);
      end.at(axis) = extent == Extent::All ? std::max(end.at(axis), own.end()) : std::min(end.at(axis), own.end());
      if (end.at(axis) <= first.at(axis))
        throw Error("--extent common: {} has no pixel in common with {}{}", readers[i].info.source, grid.source,
                    i > 1 ? " and the others" : "");
    }
  }
  const Shape shape{end[0] - first[0], end[1] - first[1], end[2] - first[2]};
  if (static_cast<f64>(shape.width) * static_cast<f64>(shape.height) * static_cast<f64>(shape.depth) > 0x1p44)
    throw Error("--extent all: {} and the others lie so far apart that they span {} pixels", grid.source,
                to_string(shape));
  return {first, shape};
}

}  // namespace

void lay_on_one_grid(std::span<Reader> readers, Extent extent, const std::optional<Box>& crop) {
  const ImageInfo grid = readers.front().info;
  std::vector<Alignment> alignments = {{.shape = grid.shape, .has_depth = true}};
  for (const Reader& reader : readers.subspan(1)) {
    alignments.push_back(align(reader.info, grid));
    if (reader.info.shape.is_volume() && !grid.shape.is_volume() && reader.info.geometry.spacing.size() == 3)
      throw Error("--extent cannot lay the volume {} on {}, which is 2D. Make the volume a", reader.info.source,
                  grid.source);
  }
  alignments.front().by_window = std::ranges::all_of(std::span(alignments).subspan(1), &Alignment::by_window);
  const Box whole = box_of_extent(readers, alignments, extent);
  Geometry geometry = grid.geometry;
  if (geometry.origin.empty() && !geometry.directions.empty())
    geometry.origin.resize(geometry.directions.front().size());

  for (std::size_t i = 0; i < readers.size(); ++i) {
    Box own = whole;
    if (!alignments[i].has_depth) {
      own.corner[2] = 0;
      own.shape.depth = readers[i].info.shape.depth;
    }
    const Box part =
        naming(grid.source, [&] { return checked_crop({.crop = crop, .may_broadcast = true}, own.shape); });
    for (std::size_t axis = 0; axis < 3; ++axis) own.corner.at(axis) += part.corner.at(axis);
    own.shape = part.shape;
    readers[i] = regridded(std::move(readers[i]), alignments[i], own);
    ImageInfo& info = readers[i].info;
    // Each input's vectors are still measured in its own frame.
    geometry.measurement_frame = info.geometry.measurement_frame;
    info.geometry = cropped(geometry, own.corner, own.shape);
    info.reading.corner = {own.corner[0], own.corner[1], part.corner[2]};
  }
}

void warn_of_misplaced(std::span<const ImageInfo> inputs, const Warn& warn) {
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    for (const ImageInfo& earlier : inputs.first(i)) {
      const std::optional<std::string> remark = misplacement(earlier, inputs[i]);
      if (!remark) continue;
      warn(fmt::format("{}. Their pixels are paired as they are stored; {}", *remark,
                       remedy_for_misplacement(earlier, inputs[i])));
      break;
    }
  }
}

}  // namespace sumac::io
