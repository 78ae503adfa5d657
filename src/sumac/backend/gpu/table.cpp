#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

int slices_of(const TableStep& step) { return step.through_slices ? kSliceGroup : 1; }
i64 sums_of(const TableStep& step) { return std::ssize(step.folds) * slices_of(step); }
int words_of(const TableStep& step) { return state_words(step.folds) * slices_of(step); }

i64 tile_count(const Shape& shape, const TableLayout& layout) {
  return divide_up(shape.width, layout.width()) * divide_up(shape.height, layout.height()) * shape.depth;
}

/// For each pixel. Tiles decide the order of float sums, which must not depend on what is fused into the load; so for
/// floats this supposes f32 channels.
i64 bytes_to_keep(const TableStep& step) {
  if (is_float(step.folds.front().type)) return std::ssize(step.folds) * i64{sizeof(f32)};
  i64 bytes = 0;
  for (const Instruction& one : step.load.code) {
    if (one.kind == Instruction::Kind::Load) bytes += static_cast<i64>(size_of(one.type));
  }
  return bytes;
}

TableLayout layout_of(const TableStep& step) {
  const Shape& shape = step.shape;
  const int words = words_of(step);
  int columns = step.through_slices ? kSliceGroupColumns : table_lane_columns(words);
  while (columns > 1 && shape.width <= i64{kWarp} * columns / 2) columns /= 2;
  int run = std::min(columns, kTableRun);
  // Large states would take as long to pass through shared memory as their shuffles do.
  const bool is_ragged = shape.width % run != 0 && words <= 2;
  while (!is_ragged && shape.width % run != 0) run /= 2;
  TableLayout layout{.warps = kTableWarps,
                     .rows = kSliceGroupRows,
                     .run = run,
                     .segments = columns / run,
                     .rows_read = 1,
                     .rows_written = 1,
                     .trades_halves = run == 2 * widest_run(step.store) && words <= 2,
                     .is_ragged = is_ragged,
                     .slices = slices_of(step)};
  if (step.through_slices) return layout;

  const i64 pixel_bytes = bytes_to_keep(step);
  const auto has_tiles_to_spare = [&] {
    return layout.height() < 2 * shape.height && tile_count(shape, layout) >= kEnoughTiles;
  };
  const auto is_too_tall = [&] {
    return pixel_bytes * layout.width() * layout.height() > kTileBytes || layout.height() * words > kMostEdgeWords ||
           !has_tiles_to_spare();
  };
  layout.rows = kMostTableRows;
  while (layout.rows > kFewestTableRows && is_too_tall()) layout.rows /= 2;
  layout.rows_read = table_rows_read(words, is_ragged ? columns : layout.segments);
  layout.rows_written = table_rows_written(words, layout.segments);
  if (words > 8 && layout.rows == kFewestTableRows && has_tiles_to_spare()) {
    layout.rows = kLargeStateRows;
    layout.rows_read = std::min(kLargeStateRowsRead, kWarp / static_cast<int>(step.folds.size()));
  }
  return layout;
}

class TableTask {
 public:
  TableTask(const TableStep& step, const TableLayout& layout, Kernels kernels)
      : step_(&step),
        layout_(layout),
        kernels_(std::move(kernels)),
        across_(divide_up(step.shape.width, layout.width())),
        down_(divide_up(step.shape.height, layout.height())),
        row_of_posts_(down_ > 1 ? across_ * layout.width() * sums_of(step) * i64{sizeof(u64)} : 0) {}

  void operator()(Frame& frame) const {
    Device& device = kernels_.device();
    const bool by_slices = step_->shape.is_volume();
    const Band slices = by_slices ? frame.band : Band{0, 1};
    const Band rows = by_slices
                          ? Band{0, down_}
                          : Band{frame.band.first / layout_.height(), divide_up(frame.band.count, layout_.height())};
    const i64 groups = divide_up(slices.count, layout_.slices);
    const i64 tiles = across_ * rows.count * groups;
    const i64 row_bytes = across_ > 1 ? tiles * layout_.height() * sums_of(*step_) * i64{sizeof(u64)} : 0;
    const i64 column_bytes = rows.count * groups * row_of_posts_;
    const i64 slice_bytes = (groups + 1) * plane_of_posts();
    const Buffer memory = device.zeros(row_bytes + column_bytes + sizeof(u64) + slice_bytes);
    const Buffer slice_posts = memory.slice(row_bytes + column_bytes + sizeof(u64), slice_bytes);
    const auto carried_plane = [&] { return frame.carried([&] { return device.allocate(plane_of_posts()); }); };
    if (step_->through_slices && slices.first > 0) device.copy(slice_posts.slice(0, plane_of_posts()), carried_plane());
    const Buffer columns = memory.slice(row_bytes, column_bytes);
    const Buffer kept = rows.count == down_ ? columns : frame.carried([&] { return device.allocate(kept_bytes()); });
    kernels_.launch(
        "table", tiles, kernels_.bind(frame, step_->shape),
        TableLaunch{static_cast<u32>(across_), static_cast<u32>(rows.count), static_cast<u32>(rows.first),
                    static_cast<u32>(down_), static_cast<u32>(slices.first),
                    memory.slice(row_bytes + column_bytes, sizeof(u64)).as<u64>(), memory.as<u64>(), columns.as<u64>(),
                    kept.as<u64>(), static_cast<u32>(slices.end()), slice_posts.as<u64>()});
    if (rows.end() < down_) keep_posts(kept, columns, rows);
    if (step_->through_slices && slices.end() < step_->shape.depth)
      device.copy(carried_plane(), slice_posts.slice(groups * plane_of_posts(), plane_of_posts()));
  }

  i64 plane_of_posts() const { return step_->through_slices ? step_->shape.layer_pixels() * i64{sizeof(u64)} : 0; }

  i64 kept_bytes() const { return 3 * divide_up(std::bit_width(static_cast<u64>(down_)), 2) * row_of_posts_; }

 private:
  /// Those of the band's posts that the next tile reads; no later one reads any other.
  void keep_posts(const Buffer& kept, const Buffer& columns, Band rows) const {
    for (auto after = static_cast<u32>(rows.end()); after > rows.first;
         after -= 1U << (std::countr_zero(after) / 2 * 2)) {
      kernels_.device().copy(kept.slice(kept_place(after) * row_of_posts_, row_of_posts_),
                             columns.slice((after - 1 - rows.first) * row_of_posts_, row_of_posts_));
    }
  }

  const TableStep* step_;
  TableLayout layout_;
  Kernels kernels_;
  i64 across_;
  i64 down_;
  /// The bytes of the column posts of one row of tiles.
  i64 row_of_posts_;
};

}  // namespace

Task prepare_step(Device& device, const TableStep& step) {
  const TableLayout layout = layout_of(step);
  Source source("table", step.shape);
  source.add_state(step.folds);
  source.add_load(step);
  source.add_store(step);
  const std::string_view type = name_of(step.folds.front().type);
  const std::string state = step.through_slices ? fmt::format("SliceGroup<State, {}>", layout.slices) : "State";
  const std::string programs =
      step.through_slices
          ? fmt::format("GroupLoad<State, {0}, {1}, Load>, GroupStore<State, {1}, Store>", type, layout.slices)
          : "Load, Store";
  source.add_kernel("table", layout.warps * kWarp, "TableLaunch",
                    fmt::format("TableTile<{}, {}, TableLayout{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}, {}>::run", state,
                                type, layout.warps, layout.rows, layout.run, layout.segments, layout.rows_read,
                                layout.rows_written, layout.trades_halves, layout.is_ragged, layout.slices, programs),
                    table_blocks(words_of(step)));

  const TableTask table(step, layout, source.compile(device));
  const bool carries_rows = !step.shape.is_volume();
  const auto post_bytes = static_cast<f64>(step.folds.size() * sizeof(u64));
  const f64 edge_bytes = post_bytes / layout.width() + post_bytes / layout.height();
  const auto plane = static_cast<f64>(table.plane_of_posts());
  // A last group of few slices takes the memory of a whole one.
  const f64 group_bytes = plane * layout.slices * edge_bytes / sizeof(u64);
  return {.run = table,
          .grain = carries_rows ? layout.height() : 1,
          .liked_layers = layout.slices,
          .fixed_bytes = 2 * plane + group_bytes,
          .pixel_bytes = edge_bytes + (step.through_slices ? post_bytes / layout.slices : 0),
          .carried_bytes = carries_rows ? static_cast<f64>(table.kept_bytes()) : plane};
}

}  // namespace sumac::gpu
