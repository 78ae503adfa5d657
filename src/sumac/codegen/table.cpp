#include <fmt/core.h>

#include <algorithm>

#include "sumac/codegen/lines.hpp"
#include "sumac/codegen/steps.hpp"
#include "sumac/codegen/tuning.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const TableStep& step) {
  const Shape& shape = step.shape;
  const int words = state_words(step.folds);
  int run = kTableRun;
  while (run > 1 && (shape.width % run != 0 || shape.width <= i64{kWarp} * run / 2)) run /= 2;

  TableLaunch tiles{divide_up(shape.width, i64{kWarp} * run), 0, kTallestTile, nullptr, nullptr, nullptr};
  const auto tile_count = [&] { return tiles.tiles_across * divide_up(shape.height, tiles.tile_height) * shape.depth; };
  while (tiles.tile_height > kLowestTile && tile_count() < kEnoughTiles) tiles.tile_height /= 2;
  tiles.tiles_down = divide_up(shape.height, tiles.tile_height);
  const i64 blocks = divide_up(tile_count(), kTableThreads / kWarp);

  Source source("table", shape);
  source.add_state(step.folds);
  source.add_load(step);
  source.add_store(step);
  source.add_kernel("edges", kTableThreads, "TableLaunch",
                    fmt::format("sum_tile_edges<State, {}, {}, Load>", run, table_edge_rows(words)));
  source.add_kernel(
      "entries", kTableThreads, "TableLaunch",
      fmt::format("write_tiles<State, {}, {}, {}, Load, Store>", kTableThreads, run, table_entry_rows(words)));

  // The folds are sums of one type, so the edges are scanned as plain arrays of that type.
  const StateLines edges(device, std::span(step.folds).first(1));
  return [&step, tiles, blocks, edges, kernels = source.compile(device)](Frame& frame) {
    const auto [width, height, depth] = step.shape;
    const auto sums = static_cast<i64>(step.folds.size());
    const std::size_t bytes = state_bytes(step.folds);
    const std::size_t above_bytes = depth * tiles.tiles_down * width * bytes;
    const std::size_t left_bytes = depth * tiles.tiles_across * height * bytes;
    const std::size_t corner_bytes = depth * tiles.tiles_down * tiles.tiles_across * bytes;
    const Buffer memory = kernels.device().allocate(above_bytes + left_bytes + corner_bytes);
    const Buffer above = memory.slice(0, above_bytes);
    const Buffer left = memory.slice(above_bytes, left_bytes);
    const Buffer corners = memory.slice(above_bytes + left_bytes, corner_bytes);
    TableLaunch launch = tiles;
    launch.corners = corners.data();
    launch.above = above.data();
    launch.left = left.data();

    const Arguments arguments = kernels.bind(frame, step.shape);
    kernels.launch("edges", blocks, arguments, launch);
    const StateLines::Array corners_down{corners, {depth, tiles.tiles_down, tiles.tiles_across * sums}};
    const StateLines::Array corners_across{corners, {depth * tiles.tiles_down, tiles.tiles_across, sums}};
    const bool has_corners = tiles.tiles_down > 1 && tiles.tiles_across > 1;
    if (tiles.tiles_down > 1)
      edges.scan({above, {depth, tiles.tiles_down, width * sums}}, has_corners ? &corners_down : nullptr);
    if (tiles.tiles_across > 1)
      edges.scan({left, {depth, tiles.tiles_across, height * sums}}, has_corners ? &corners_across : nullptr);
    kernels.launch("entries", blocks, arguments, launch);
  };
}

}  // namespace sumac::gpu
