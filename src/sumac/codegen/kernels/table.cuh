// Summed-area tables in two passes over the pixels. The first sums each tile's rows and columns; scans of those sums
// give every tile what lies above it and to its left; the second pass writes each entry once. A warp owns a tile and
// a lane kRun of its columns, so warps never wait for each other, and floats are added in a fixed order.
#pragma once

#include "sumac/codegen/kernels/common.cuh"

namespace sumac::gpu {

template <class State, int kRun>
struct Tile {
  bool has_columns;
  bool exists;
  Site start;
  int height;
  State* above;
  State* left;
  State* corner;
  bool has_left;
  bool has_above;

  // Lanes past the right edge repeat the last columns, and rows past the bottom the last row. Nothing reads the sums
  // that they spoil, since no tile lies beyond them.
  SUMAC_INLINE Tile(const Args& args, const TableLaunch& launch, i64 thread) {
    const i64 wanted = thread / kWarp;
    const i64 number = lesser(wanted, launch.tiles_across * launch.tiles_down * args.depth - 1);
    const i64 band = number / launch.tiles_across;
    const i64 across = number - band * launch.tiles_across;
    const i64 own_x = (across * kWarp + lane()) * kRun;
    const i64 z = band / launch.tiles_down;
    const i64 x = lesser(own_x, args.width - kRun);
    const i64 top = (band - z * launch.tiles_down) * launch.tile_height;
    exists = wanted == number;
    has_columns = x == own_x;
    start = site_at(args, x, top, z);
    height = static_cast<int>(lesser<i64>(launch.tile_height, args.height - top));
    above = static_cast<State*>(launch.above) + band * args.width + x;
    left = static_cast<State*>(launch.left) + (z * launch.tiles_across + across) * args.height + top;
    corner = static_cast<State*>(launch.corners) + number;
    has_left = across > 0;
    has_above = top > 0;
  }

  /// Row `row` of the tile, or its last.
  SUMAC_INLINE Site site(const Args& args, int row) const {
    row = lesser(row, height - 1);
    return {start.index + static_cast<i64>(row) * static_cast<Coordinate>(args.width), start.x, start.y + row, start.z};
  }
};

/// Gives a tile's rows kRows at a time, with the next ones already on their way from memory.
template <class State, int kRun, int kRows, class Load>
struct RowReader {
  const Args& args;
  const Tile<State, kRun>& tile;
  Load load;
  typename Load::template Samples<kRun> ahead[kRows];

  SUMAC_INLINE RowReader(const Args& given_args, const Tile<State, kRun>& given_tile)
      : args(given_args), tile(given_tile) {
#pragma unroll
    for (int row = 0; row < kRows; ++row) ahead[row] = Load::template fetch<kRun>(args, tile.site(args, row).index);
  }

  /// Each row in turn; `slot` is its number modulo kRows, as a constant.
  SUMAC_INLINE void read(int row, int slot, State (&states)[kRun]) {
    const auto samples = ahead[slot];
    ahead[slot] = Load::template fetch<kRun>(args, tile.site(args, row + kRows).index);
    load.run(args, tile.site(args, row), samples, states, tile.has_columns && row < tile.height);
  }
};

/// Totals each of kRows states over the warp, and gives a lane the total of row lane / (32 / kRows). Lanes swap the
/// half that they do not keep, so it takes about one shuffle a row, not five.
template <int kRows, int kDistance = kWarp / 2, class State>
SUMAC_INLINE State total_rows(const State (&rows)[kRows]) {
  if constexpr (kDistance == 0) {
    return rows[0];
  } else if constexpr (kRows == 1) {
    const State both[1] = {rows[0].then(shuffle(rows[0], lane() ^ kDistance))};
    return total_rows<1, kDistance / 2>(both);
  } else {
    const bool is_upper = (lane() & kDistance) != 0;
    State kept[kRows / 2];
#pragma unroll
    for (int i = 0; i < kRows / 2; ++i) {
      const State lower = rows[i];
      const State upper = rows[i + kRows / 2];
      kept[i] = State(is_upper ? upper : lower).then(shuffle(State(is_upper ? lower : upper), lane() ^ kDistance));
    }
    return total_rows<kRows / 2, kDistance / 2>(kept);
  }
}

template <class State, int kRun, int kRows, class Load>
SUMAC_INLINE void sum_tile_edges(const Args& args, const TableLaunch& launch) {
  // Last to first, so that the second pass begins with the pixels that are still in the cache.
  const Tile<State, kRun> tile(args, launch, threads_in_grid() - 1 - thread_in_grid());
  if (!tile.exists) return;
  RowReader<State, kRun, kRows, Load> reader(args, tile);
  State columns[kRun];
#pragma unroll
  for (State& column : columns) column = State::nothing();
#pragma unroll 1
  for (int first = 0; first < tile.height; first += kRows) {
    State rows[kRows];
    State batch[kRun];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      State samples[kRun];
      reader.read(first + row, row, samples);
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        // The compiler can sum a few small integers in 32 bits; large states have no registers to spare for that.
        if constexpr (kWordsOf<State> <= 2)
          batch[k] = row == 0 ? samples[k] : batch[k].then(samples[k]);
        else
          columns[k] = columns[k].then(samples[k]);
        rows[row] = k == 0 ? samples[k] : rows[row].then(samples[k]);
      }
    }
#pragma unroll
    for (int k = 0; k < kRun && kWordsOf<State> <= 2; ++k) columns[k] = columns[k].then(batch[k]);
    const State total = total_rows(rows);
    const int row = first + lane() / (kWarp / kRows);
    if (lane() % (kWarp / kRows) == 0 && row < tile.height) tile.left[row] = total;
  }
  if (tile.has_columns) {
#pragma unroll
    for (int k = 0; k < kRun; ++k) tile.above[k] = columns[k];
  }
  State own[1] = {columns[0]};
#pragma unroll
  for (int k = 1; k < kRun; ++k) own[0] = own[0].then(columns[k]);
  const State total = total_rows(own);
  if (lane() == 0) *tile.corner = total;
  reader.load.finish(args);
}

/// The sum of the lanes before this one.
template <class State>
SUMAC_INLINE State before_lane(const State& own) {
  State sum = only_if(lane() > 0, shuffle(own, lane() - 1));
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const State earlier = shuffle(sum, lane() - distance);
    if (lane() >= distance) sum = earlier.then(sum);
  }
  return sum;
}

template <class State, int kThreads, int kRun, int kRows, class Load, class Store>
SUMAC_INLINE void write_tiles(const Args& args, const TableLaunch& launch) {
  __shared__ State all_lefts[kThreads / kWarp][kTallestTile];
  const Tile<State, kRun> tile(args, launch, thread_in_grid());
  if (!tile.exists) return;
  RowReader<State, kRun, kRows, Load> reader(args, tile);  // Never finished: the first pass has counted its tallies.
  Store store;
  State columns[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) columns[k] = only_if(tile.has_above, tile.above[k]);
  // All that lies left of the tile is taken as part of its first column.
  const bool takes_left = tile.has_left && lane() == 0;
  if (takes_left && tile.has_above) columns[0] = tile.corner->then(columns[0]);
  State* const lefts = all_lefts[thread_in_block() / kWarp];
#pragma unroll
  for (int row = lane(); row < kTallestTile; row += kWarp) lefts[row] = tile.left[lesser(row, tile.height - 1)];
  __syncwarp();

#pragma unroll 1
  for (int first = 0; first < tile.height; first += kRows) {
#pragma unroll
    for (int slot = 0; slot < kRows; ++slot) {
      const int row = first + slot;
      State entries[kRun];
      reader.read(row, slot, entries);
      if (takes_left) columns[0] = columns[0].then(lefts[row]);
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        columns[k] = columns[k].then(entries[k]);
        entries[k] = k == 0 ? columns[k] : entries[k - 1].then(columns[k]);
      }
      const State before = before_lane(entries[kRun - 1]);
#pragma unroll
      for (State& entry : entries) entry = before.then(entry);
      if (tile.has_columns && row < tile.height) store.run(args, tile.site(args, row), entries, true);
    }
  }
  store.finish(args);
}

}  // namespace sumac::gpu
