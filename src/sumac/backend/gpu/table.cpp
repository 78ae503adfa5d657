#include <fmt/core.h>

#include <algorithm>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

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
  const int words = state_words(step.folds);
  int columns = table_lane_columns(words);
  while (columns > 1 && shape.width <= i64{kWarp} * columns / 2) columns /= 2;
  int run = std::min(columns, kTableRun);
  while (shape.width % run != 0) run /= 2;
  TableLayout layout{.warps = kTableWarps,
                     .rows = kMostTableRows,
                     .run = run,
                     .segments = columns / run,
                     .rows_read = table_rows_read(words, columns / run),
                     .rows_written = table_rows_written(words, columns / run),
                     .trades_halves = run == 2 * widest_run(step.store) && words <= 2};

  const i64 pixel_bytes = bytes_to_keep(step);
  const auto is_too_tall = [&] {
    return pixel_bytes * layout.width() * layout.height() > kTileBytes || layout.height() * words > kMostEdgeWords ||
           layout.height() >= 2 * shape.height || tile_count(shape, layout) < kEnoughTiles;
  };
  while (layout.rows > kFewestTableRows && is_too_tall()) layout.rows /= 2;
  return layout;
}

}  // namespace

Task prepare_step(Device& device, const TableStep& step) {
  const TableLayout layout = layout_of(step);
  Source source("table", step.shape);
  source.add_state(step.folds);
  source.add_load(step);
  source.add_store(step);
  source.add_kernel("table", layout.warps * kWarp, "TableLaunch",
                    fmt::format("TableTile<State, {}, TableLayout{{{}, {}, {}, {}, {}, {}, {}}}, Load, Store>::run",
                                name_of(step.folds.front().type), layout.warps, layout.rows, layout.run,
                                layout.segments, layout.rows_read, layout.rows_written, layout.trades_halves),
                    table_blocks(state_words(step.folds)));

  return [&device, &step, layout, kernels = source.compile(device)](Frame& frame) {
    const i64 across = divide_up(step.shape.width, layout.width());
    const i64 down = divide_up(step.shape.height, layout.height());
    const i64 tiles = tile_count(step.shape, layout);
    const i64 row_words = across > 1 ? tiles * layout.height() * std::ssize(step.folds) : 0;
    const i64 column_words = down > 1 ? tiles * layout.width() * std::ssize(step.folds) : 0;
    const Buffer memory = device.zeros((row_words + column_words + 1) * sizeof(u64));
    u64* const posts = memory.as<u64>();
    kernels.launch("table", tiles, kernels.bind(frame, step.shape),
                   TableLaunch{static_cast<u32>(across), static_cast<u32>(down), posts + row_words + column_words,
                               posts, posts + row_words});
  };
}

}  // namespace sumac::gpu
