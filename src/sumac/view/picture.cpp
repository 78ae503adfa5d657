#include "sumac/view/picture.hpp"

#include <algorithm>

#include "sumac/core/memory_limit.hpp"
#include "sumac/view/panels.hpp"

namespace sumac::view {
namespace {

constexpr Colour kPaper = {32, 32, 36};
constexpr Colour kInk = {235, 235, 235};
constexpr Colour kPoint = {255, 0, 0};
constexpr Colour kHalo = {255, 255, 255};

/// The panels of a sheet are scaled, by a whole factor, to at most about this many pixels along their longer side.
constexpr i64 kPanelSide = 400;
constexpr i64 kScreenWidth = 1280;
constexpr i64 kGap = 6;
/// A legend is at least this wide, and its text grows by a step for each kWidthPerTextScale.
constexpr i64 kLegendWidth = 128;
constexpr i64 kWidthPerTextScale = 384;

/// Where things go. A cell is a panel with its legend below.
struct Layout {
  Layout(const Shape& shape, i64 panels, const Options& options) : has_legends(options.legend || panels > 1) {
    const i64 side = std::max(shape.width, shape.height);
    const bool fitted = panels > 1 && !options.zoom;
    zoom = fitted ? std::max<i64>(1, kPanelSide / side) : options.zoom.value_or(1);
    step = fitted ? divide_up(side, kPanelSide) : 1;
    panel = {divide_up(shape.width, step) * zoom, divide_up(shape.height, step) * zoom};
    cell = panel;
    if (has_legends) {
      text_scale = 1 + panel.width / kWidthPerTextScale;
      cell = {std::max(panel.width, kLegendWidth), panel.height + (2 * Canvas::kLineHeight + kGap) * text_scale};
    }
    // The fewest rows that leave the sheet within a screen's width, or at most three times its own height.
    i64 rows = 1;
    while (rows < panels && divide_up(panels, rows) * cell.width > std::max(kScreenWidth, 3 * rows * cell.height))
      ++rows;
    columns = divide_up(panels, rows);
    border = panels > 1 ? kGap : 0;
    picture = {border + columns * (cell.width + border), border + divide_up(panels, columns) * (cell.height + border)};
  }

  Rectangle cell_at(i64 index) const {
    return {border + index % columns * (cell.width + border), border + index / columns * (cell.height + border),
            cell.width, cell.height};
  }

  bool has_legends;
  /// Every `step`th pixel of the image becomes a square of `zoom` pixels a side.
  i64 zoom = 1;
  i64 step = 1;
  i64 text_scale = 1;
  i64 columns = 1;
  i64 border = 0;
  Shape panel;
  Shape cell;
  Shape picture;
};

/// The points that lie in the slice. A 2D image takes them all, since it may be a projection.
std::vector<Triple> points_in(const ImageInfo& info, i64 slice, const PointList& list, const Warn& warn) {
  const std::span<const Point> points = list.for_file(info.source);
  std::vector<Triple> shown;
  i64 outside = 0;
  for (Point point : points) {
    if (!info.shape.is_volume() || std::isnan(point[2])) point[2] = static_cast<f64>(slice);
    const auto inside = [&](int axis) { return point[axis] >= 0 && point[axis] < static_cast<f64>(info.shape[axis]); };
    if (!inside(0) || !inside(1) || !inside(2))
      ++outside;
    else if (static_cast<i64>(point[2]) == slice)
      shown.push_back({static_cast<i64>(point[0]), static_cast<i64>(point[1]), slice});
  }
  if (outside > 0)
    warn(fmt::format("{}: {} of {} points lie outside {}", list.name(), outside, points.size(), info.source));
  else if (shown.empty() && !points.empty())
    warn(fmt::format("{}: no point lies in slice {}; choose another with --slice", list.name(), slice));
  else if (points.empty() && list.names_files())
    warn(fmt::format("{}: no row's file is {}, so it has no points", list.name(), info.source));
  return shown;
}

void draw_panel(const Canvas& canvas, const Panel& panel, const Shape& shape, i64 slice, const Layout& layout) {
  for (i64 y = 0; y * layout.step < shape.height; ++y) {
    for (i64 x = 0; x * layout.step < shape.width; ++x) {
      const Colour colour = panel.colour_at((slice * shape.height + y * layout.step) * shape.width + x * layout.step);
      canvas.fill({x * layout.zoom, y * layout.zoom, layout.zoom, layout.zoom}, colour);
    }
  }
}

void draw_points(const Canvas& canvas, const std::vector<Triple>& points, const Layout& layout) {
  // Rings let the eye find single pixels, but many would hide the picture.
  constexpr i64 kRingAreasPerRing = 4;
  const i64 radius = layout.zoom + std::max<i64>(3, std::min(canvas.width(), canvas.height()) / 200);
  const i64 ring_area = 4 * radius * radius;
  const auto corner = [&](i64 coordinate) { return coordinate / layout.step * layout.zoom; };
  if (std::ssize(points) * kRingAreasPerRing * ring_area <= canvas.width() * canvas.height()) {
    for (const auto& [x, y, z] : points) {
      canvas.ring(corner(x) + layout.zoom / 2, corner(y) + layout.zoom / 2, radius, radius + 1, kHalo);
      canvas.ring(corner(x) + layout.zoom / 2, corner(y) + layout.zoom / 2, radius + 1, radius + 2, kPoint);
    }
  }
  for (const auto& [x, y, z] : points) canvas.fill({corner(x), corner(y), layout.zoom, layout.zoom}, kPoint);
}

/// Both ends, with enough digits to tell them apart.
std::array<std::string, 2> range_labels(const ShownRange& range) {
  constexpr int kMostDigits = 17;
  for (int digits = 5;; ++digits) {
    std::array labels = {fmt::format("{:.{}g}", range.low, digits), fmt::format("{:.{}g}", range.high, digits)};
    if (labels[0] != labels[1] || digits == kMostDigits) return labels;
  }
}

void draw_legend(const Canvas& canvas, const Panel& panel, const std::string& title, i64 scale) {
  const i64 inset = 2 * scale;
  const i64 bar_height = kGap * scale;
  const i64 line = Canvas::kLineHeight * scale;
  if (panel.kind == Panel::Kind::Normals) {
    canvas.text(inset, bar_height + inset, "red: +x  green: -y  blue: -z", scale, kInk);
  } else {
    for (i64 x = 0; x < canvas.width(); ++x) {
      const f64 along = static_cast<f64>(x) / static_cast<f64>(canvas.width() - 1);
      canvas.fill({x, inset, 1, bar_height - inset},
                  panel.colour_of(std::lerp(panel.range.low, panel.range.high, along)));
    }
    const auto [low, high] = range_labels(panel.range);
    canvas.text(inset, bar_height + inset, low, scale, kInk);
    canvas.text(canvas.width() - inset - Canvas::text_width(high, scale), bar_height + inset, high, scale, kInk);
  }
  const i64 centred = (canvas.width() - Canvas::text_width(title, scale)) / 2;
  canvas.text(std::max(inset, centred), bar_height + inset + line, title, scale, kInk);
}

Image blank_picture(const ImageInfo& source, const Shape& shape, u64 max_memory) {
  const f64 bytes = 3 * static_cast<f64>(shape.width) * static_cast<f64>(shape.height);
  if (bytes > static_cast<f64>(max_memory)) {
    throw Error("{}: a picture of {} needs {} of memory; take a part with --crop, or lower --zoom", source.source,
                to_string(shape), bytes_text(bytes));
  }
  Image picture = Image::allocate(picture_info(shape));
  picture.info.source = source.source;
  if (shape == source.shape) picture.info.geometry = source.geometry;
  return picture;
}

}  // namespace

ImageInfo picture_info(const Shape& shape) { return {{}, shape, DType::U8, picture_channel_names(3), {}, {}}; }

Image draw(const Image& image, const Options& options, u64 max_memory, const Warn& warn) {
  const ImageInfo& info = image.info;
  const i64 slice = options.slice.value_or(info.shape.depth / 2);
  if (slice >= info.shape.depth) {
    throw Error("{}: it is {}, and has no slice {}; its last is {}", info.source, to_string(info.shape), slice,
                info.shape.depth - 1);
  }
  const std::vector<Panel> panels = panels_of(image, options.range);
  const std::vector<Triple> points = points_in(info, slice, options.points, warn);
  const Layout layout(info.shape, std::ssize(panels), options);

  Image picture = blank_picture(info, layout.picture, max_memory);
  const Canvas sheet(picture);
  if (layout.has_legends) sheet.fill({0, 0, sheet.width(), sheet.height()}, kPaper);
  for (i64 i = 0; i < std::ssize(panels); ++i) {
    const Canvas cell = sheet.part(layout.cell_at(i));
    const Canvas area = cell.part({0, 0, layout.panel.width, layout.panel.height});
    draw_panel(area, panels[i], info.shape, slice, layout);
    draw_points(area, points, layout);
    if (!layout.has_legends) continue;
    std::string title = panels[i].title;
    if (info.shape.is_volume()) title += fmt::format(", z = {}", slice);
    if (layout.step > 1) title += fmt::format(", 1 pixel in {}", layout.step * layout.step);
    draw_legend(cell.part({0, area.height(), cell.width(), cell.height()}), panels[i], title, layout.text_scale);
  }
  return picture;
}

}  // namespace sumac::view
