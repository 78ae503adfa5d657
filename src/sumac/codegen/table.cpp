#include <fmt/core.h>

#include <algorithm>

#include "sumac/codegen/lines.hpp"
#include "sumac/codegen/steps.hpp"
#include "sumac/codegen/tuning.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const TableStep& step) {
  const Shape& shape = step.shape;
  const int words = state_words(step.folds);
  int run = tuned("T_TABLE_RUN", 4);
  while (run > 1 && (shape.width % run != 0 || shape.width <= i64{kWarp} * run / 2)) run /= 2;
  const int edge_rows = tuned("T_TABLE_ROWS1", words <= 2 ? 8 : words <= 8 ? 4 : 2);
  const int final_rows = tuned("T_TABLE_ROWS2", words <= 2 ? 8 : words <= 8 ? 2 : 1);
  const int threads = tuned("T_TABLE_THREADS", 128);

  TableLaunch tiles{
      divide_up(shape.width, i64{kWarp} * run), 0, tuned("T_TABLE_HEIGHT", 64), nullptr, nullptr, nullptr};
  const auto tile_count = [&] { return tiles.tiles_across * divide_up(shape.height, tiles.tile_height) * shape.depth; };
  while (tiles.tile_height > 16 && tile_count() < 2048) tiles.tile_height /= 2;
  tiles.tiles_down = divide_up(shape.height, tiles.tile_height);
  const i64 blocks = divide_up(tile_count(), threads / kWarp);

  Source source("table", shape);
  source.add_state(step.folds);
  source.add_load(step);
  source.add_store(step);
  source.add_kernel("edges", threads, "TableLaunch",
                    fmt::format("sum_tile_edges<State, {}, {}, Load>", run, edge_rows));
  source.add_kernel("entries", threads, "TableLaunch",
                    fmt::format("write_tiles<State, {}, {}, Load, Store>", run, final_rows));

  // The folds are sums of one type, so the edges are scanned as plain arrays of that type.
  const StateLines edges(device, std::span(step.folds).first(1));
  return [&step, tiles, blocks, edges, kernels = source.compile(device)](Frame& frame) {
    const auto [width, height, depth] = step.shape;
    const auto sums = static_cast<i64>(step.folds.size());
    const Buffer above = kernels.device().allocate(depth * tiles.tiles_down * width * state_bytes(step.folds));
    const Buffer left = kernels.device().allocate(depth * tiles.tiles_across * height * state_bytes(step.folds));
    const Buffer corners =
        kernels.device().allocate(depth * tiles.tiles_down * tiles.tiles_across * state_bytes(step.folds));
    TableLaunch launch = tiles;
    launch.corners = corners.data();
    launch.above = above.data();
    launch.left = left.data();

    const Arguments arguments = kernels.bind(frame, step.shape);
    kernels.launch("edges", blocks, arguments, launch);
    if (tiles.tiles_down > 1) edges.scan(above, {depth, tiles.tiles_down, width * sums});
    if (tiles.tiles_across > 1) edges.scan(left, {depth, tiles.tiles_across, height * sums});
    if (tiles.tiles_down > 1 && tiles.tiles_across > 1) {
      edges.scan(corners, {depth, tiles.tiles_down, tiles.tiles_across * sums});
      edges.scan(corners, {depth * tiles.tiles_down, tiles.tiles_across, sums});
    }
    kernels.launch("entries", blocks, arguments, launch);
  };
}

}  // namespace sumac::gpu
