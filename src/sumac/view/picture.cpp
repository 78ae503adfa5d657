#include "sumac/view/picture.hpp"

#include <algorithm>

#include "sumac/core/memory_limit.hpp"
#include "sumac/view/labels.hpp"

namespace sumac::view {
namespace {

constexpr Colour kPaper = {32, 32, 36};
constexpr Colour kInk = {235, 235, 235};
constexpr Colour kPoint = {255, 0, 0};
constexpr Colour kHalo = {255, 255, 255};

/// A volume of at most this many samples is quick to read, so all its slices are surveyed and share their colours.
constexpr i64 kMostSamplesReadWhole = i64{1} << 24;
/// The survey for a shrunk picture follows the picture's size, down to this many pixels.
constexpr i64 kFewestSurveyed = i64{1} << 16;

i64 slice_of(const ImageInfo& info, const Options& options) {
  const i64 slice = options.slice.value_or(info.shape.depth / 2);
  if (slice < info.shape.depth) return slice;
  throw Error("{}: it is {}, and has no slice {}; its last is {}", info.source, to_string(info.shape), slice,
              info.shape.depth - 1);
}

Band layers_needed(const ImageInfo& info, i64 slice, const Options& options) {
  const bool is_small = info.shape.pixels() <= kMostSamplesReadWhole / std::ssize(info.channels);
  if (!info.shape.is_volume() || (is_small && !options.range)) return {0, info.shape.layers()};
  return {slice, 1};
}

i64 most_surveyed(const Shape& slice, const Shape& shrunk) {
  return shrunk == slice ? kMostSurveyed : std::clamp(shrunk.pixels(), kFewestSurveyed, kMostSurveyed);
}

Image shrunk_to(const Image& image, const Shape& size) {
  if (image.info.shape == size) return image;
  Shrinker shrinker(image.info, size);
  shrinker.add(image.info.shape.height, image.planes, 0);
  return shrinker.image();
}

/// The points that lie in the slice. A 2D image takes them all, since it may be a projection.
std::vector<Triple> points_in(const ImageInfo& info, i64 slice, const PointList& list, const Warn& warn) {
  const std::span<const Point> points = list.for_file(info.source);
  std::vector<Triple> shown;
  shown.reserve(points.size());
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

/// Moves each point to the shrunk pixel that holds its centre.
void shrink_points(std::vector<Triple>& points, const Shape& slice, const Shape& shrunk) {
  if (shrunk == slice) return;
  for (Triple& point : points) {
    for (int axis = 0; axis < 2; ++axis) point[axis] = (2 * point[axis] + 1) * shrunk[axis] / (2 * slice[axis]);
  }
}

void draw_panel(const Canvas& canvas, const Panel& panel, const Layout& layout) {
  for (i64 y = 0; y < layout.shrunk.height; ++y) {
    for (i64 x = 0; x < layout.shrunk.width; ++x) {
      canvas.fill({x * layout.zoom, y * layout.zoom, layout.zoom, layout.zoom},
                  panel.colour_at(y * layout.shrunk.width + x));
    }
  }
}

void draw_points(const Canvas& canvas, const std::vector<Triple>& points, const Layout& layout) {
  // Rings let the eye find single pixels, but many would hide the picture.
  constexpr i64 kRingAreasPerRing = 4;
  const i64 radius = layout.zoom + std::max<i64>(3, std::min(canvas.width(), canvas.height()) / 200);
  const i64 ring_area = 4 * radius * radius;
  const auto corner = [&](i64 coordinate) { return coordinate * layout.zoom; };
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
  const i64 bar_height = Layout::kGap * scale;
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

f64 area_of(const Shape& shape) { return static_cast<f64>(shape.width) * static_cast<f64>(shape.height); }

}  // namespace

ImageInfo picture_info(const Shape& shape) { return {{}, shape, DType::U8, picture_channel_names(3), {}, {}}; }

Painter::Painter(const ImageInfo& image, std::shared_ptr<const Options> options, u64 max_memory)
    : info_(image),
      options_(std::move(options)),
      slice_(slice_of(image, *options_)),
      wanted_(layers_needed(image, slice_, *options_)),
      panels_(panel_counts(image)),
      kept_size_(layout_for(panels_.fewest).shrunk),
      kept_(image, kept_size_),
      outlines_(options_->outlined
                    ? std::optional(Shrinker({{}, image.shape, DType::U8, {"sides", "any"}, {}, {}}, kept_size_))
                    : std::nullopt),
      survey_(image, wanted_, most_surveyed(slice_shape(), kept_size_)),
      bytes_(most_bytes()) {
  if (bytes_ <= static_cast<f64>(max_memory)) return;
  const Sizing& sizing = options_->sizing;
  throw Error("{}: a picture of {} needs {} of memory, but --max-memory is {}; {}", info_.source,
              to_string(layout_for(panels_.fewest).picture), bytes_text(bytes_),
              bytes_text(static_cast<f64>(max_memory)),
              sizing.fit    ? "lower --fit"
              : sizing.zoom ? "lower --zoom, or give --fit N in its place"
                            : "shrink it with --fit N, its longest side");
}

Layout Painter::layout_for(i64 panels) const {
  const Layout layout = layout_of(slice_shape(), panels, options_->sizing);
  const i64 side = longer_side(layout.picture);
  if (side <= options_->sizing.fit.value_or(side)) return layout;
  throw Error("{}: the legends leave no room for a picture; raise --fit above {}, or {}", info_.source, side,
              panels > 1 ? "choose fewer --channels" : "leave out --legend");
}

f64 Painter::most_bytes() const {
  f64 drawing = 0;
  for (i64 panels = panels_.fewest; panels <= panels_.most; ++panels) {
    const Layout layout = layout_of(slice_shape(), panels, options_->sizing);
    const u64 shrunk_again = layout.shrunk == kept_size_ ? 0 : Shrinker(kept_.image().info, layout.shrunk).bytes();
    drawing = std::max(drawing, 3 * area_of(layout.picture) + static_cast<f64>(shrunk_again));
  }
  const i64 channels_in_panel = panels_.fewest < std::ssize(info_.channels) ? 3 : 1;
  const u64 ranging = options_->range ? 0 : channels_in_panel * robust_range_bytes(survey_);
  const u64 points = options_->points.for_file(info_.source).size() * (sizeof(Point) + sizeof(Triple));
  const u64 outlines = outlines_ ? 2 * outlines_->bytes() : 0;
  return drawing + static_cast<f64>(kept_.bytes() + outlines + survey_.bytes() + ranging + points);
}

void Painter::add(Band layers, std::span<const Buffer> planes) {
  const std::span own = planes.first(info_.channels.size());
  survey_.add(layers, own);
  const bool is_volume = info_.shape.is_volume();
  if (is_volume && (slice_ < layers.first || slice_ >= layers.end())) return;
  const i64 rows = is_volume ? info_.shape.height : layers.count;
  const i64 start = is_volume ? (slice_ - layers.first) * info_.shape.layer_pixels() : 0;
  kept_.add(rows, own, start);
  if (outlines_) outlines_->add(rows, planes.subspan(own.size()), start);
}

Image Painter::paint(const Warn& warn) const {
  const std::vector<Group> groups = groups_of(survey_);
  const Layout layout = layout_for(std::ssize(groups));
  const Image shown = shrunk_to(kept_.image(), layout.shrunk);
  const Image outlines = outlines_ ? shrunk_to(outlines_->image(), layout.shrunk) : Image();
  std::vector<Triple> points = points_in(info_, slice_, options_->points, warn);
  shrink_points(points, slice_shape(), layout.shrunk);

  std::string remarks;
  if (info_.shape.is_volume()) remarks += fmt::format(", z = {}", slice_);
  const f64 reduction = static_cast<f64>(longer_side(info_.shape)) / static_cast<f64>(longer_side(layout.shrunk));
  if (reduction > 1) remarks += fmt::format(", 1:{:.{}f}", reduction, reduction < 10 ? 1 : 0);

  Image picture = Image::allocate(picture_info(layout.picture));
  picture.info.source = info_.source;
  if (layout.picture == info_.shape && layout.panel == info_.shape) picture.info.geometry = info_.geometry;
  const Canvas sheet(picture);
  if (layout.has_legends) sheet.fill({0, 0, sheet.width(), sheet.height()}, kPaper);
  for (i64 i = 0; i < std::ssize(groups); ++i) {
    const Panel panel = panel_of(groups[i], survey_, shown, options_->range);
    const Canvas cell = sheet.part(layout.cell_at(i));
    const Canvas area = cell.part({0, 0, layout.panel.width, layout.panel.height});
    draw_panel(area, panel, layout);
    if (outlines_) draw_outlines(area, outlines, layout, reduction);
    draw_points(area, points, layout);
    if (!layout.has_legends) continue;
    draw_legend(cell.part({0, area.height(), cell.width(), cell.height()}), panel, panel.title + remarks,
                layout.text_scale);
  }
  return picture;
}

}  // namespace sumac::view
