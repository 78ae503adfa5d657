#include "sumac/view/layout.hpp"

#include <cmath>

namespace sumac::view {
namespace {

/// The panels of a sheet are scaled, by a whole factor, to at most about this many pixels along their longer side.
constexpr i64 kPanelSide = 400;
constexpr i64 kScreenWidth = 1280;
/// A legend is at least this wide, and its text grows by a step for each kWidthPerTextScale.
constexpr i64 kLegendWidth = 128;
constexpr i64 kWidthPerTextScale = 384;

/// All but the columns and the picture.
Layout cells_of(const Shape& shrunk, i64 zoom, i64 panels, bool legend) {
  Layout layout;
  layout.has_legends = legend || panels > 1;
  layout.shrunk = shrunk;
  layout.zoom = zoom;
  layout.border = panels > 1 ? Layout::kGap : 0;
  layout.cell = layout.panel = {shrunk.width * zoom, shrunk.height * zoom};
  if (layout.has_legends) {
    layout.text_scale = 1 + layout.panel.width / kWidthPerTextScale;
    layout.cell = {std::max(layout.panel.width, kLegendWidth),
                   layout.panel.height + (2 * Canvas::kLineHeight + Layout::kGap) * layout.text_scale};
  }
  return layout;
}

Layout in_rows(Layout layout, i64 panels, i64 rows) {
  layout.columns = divide_up(panels, rows);
  layout.picture = {layout.border + layout.columns * (layout.cell.width + layout.border),
                    layout.border + divide_up(panels, layout.columns) * (layout.cell.height + layout.border)};
  return layout;
}

Layout for_screen(const Shape& slice, i64 panels, const Sizing& sizing) {
  const bool scaled = panels > 1 && !sizing.zoom;
  const i64 zoom = scaled ? std::max<i64>(1, kPanelSide / longer_side(slice)) : sizing.zoom.value_or(1);
  const i64 step = scaled ? divide_up(longer_side(slice), kPanelSide) : 1;
  const Layout cells =
      cells_of({divide_up(slice.width, step), divide_up(slice.height, step)}, zoom, panels, sizing.legend);
  // The fewest rows that leave the sheet within a screen's width, or at most three times its own height.
  const Shape& cell = cells.cell;
  i64 rows = 1;
  while (rows < panels && divide_up(panels, rows) * cell.width > std::max(kScreenWidth, 3 * rows * cell.height)) ++rows;
  return in_rows(cells, panels, rows);
}

/// The squarest sheet of panels whose longer side is at most `side`.
Layout with_panel_side(const Shape& slice, i64 side, i64 panels, bool legend) {
  const f64 scale = std::min(1.0, static_cast<f64>(side) / static_cast<f64>(longer_side(slice)));
  const auto scaled = [&](i64 length) { return std::max<i64>(1, std::llround(scale * static_cast<f64>(length))); };
  const Layout cells = cells_of({scaled(slice.width), scaled(slice.height)},
                                std::max<i64>(1, side / longer_side(slice)), panels, legend);
  Layout best = in_rows(cells, panels, 1);
  for (i64 rows = 2; rows <= panels; ++rows) {
    const Layout layout = in_rows(cells, panels, rows);
    if (longer_side(layout.picture) < longer_side(best.picture)) best = layout;
  }
  return best;
}

/// The picture grows with its panels, so bisection finds the largest that fit.
Layout within(const Shape& slice, i64 fit, i64 panels, bool legend) {
  i64 least = 1;
  i64 most = std::min(fit, std::max(longer_side(slice), panels > 1 ? kPanelSide : 1));
  while (least < most) {
    const i64 side = divide_up(least + most, 2);
    if (longer_side(with_panel_side(slice, side, panels, legend).picture) <= fit)
      least = side;
    else
      most = side - 1;
  }
  return with_panel_side(slice, least, panels, legend);
}

}  // namespace

Rectangle Layout::cell_at(i64 index) const {
  return {border + index % columns * (cell.width + border), border + index / columns * (cell.height + border),
          cell.width, cell.height};
}

Layout layout_of(const Shape& slice, i64 panels, const Sizing& sizing) {
  return sizing.fit ? within(slice, *sizing.fit, panels, sizing.legend) : for_screen(slice, panels, sizing);
}

}  // namespace sumac::view
