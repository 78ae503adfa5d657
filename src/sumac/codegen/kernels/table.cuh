// Summed-area tables in two passes over the pixels. The first sums each tile's rows and columns; scans of those sums
// give every tile what lies above it and to its left; the second pass writes each entry once. A warp owns a tile and
// a lane kRun of its columns, so there are no barriers, and floats are added in a fixed order.
#pragma once

#include "sumac/codegen/kernels/common.cuh"

namespace sumac::gpu {

template <class State, int kRun>
struct Tile {
  bool has_columns;
  bool exists;
  i64 x;
  i64 z;
  i64 top;
  i64 bottom;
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
    z = band / launch.tiles_down;
    x = lesser(own_x, args.width - kRun);
    top = (band - z * launch.tiles_down) * launch.tile_height;
    exists = wanted == number;
    has_columns = x == own_x;
    bottom = exists ? lesser(top + launch.tile_height, args.height) : top;
    above = static_cast<State*>(launch.above) + band * args.width + x;
    left = static_cast<State*>(launch.left) + (z * launch.tiles_across + across) * args.height;
    corner = static_cast<State*>(launch.corners) + number;
    has_left = across > 0;
    has_above = top > 0;
  }

  template <class Load, int kRows>
  SUMAC_INLINE void load_rows(const Args& args, Load& load, i64 y, State (&rows)[kRows][kRun]) const {
    const Site first = site_at(args, x, y, z);
    const int last = static_cast<int>(lesser<i64>(bottom - y, kRows)) - 1;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const int down = lesser(row, last);
      load.run(args, {first.index + down * args.width, first.x, first.y + down, first.z}, rows[row],
               has_columns && row <= last);
    }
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
#ifdef SUMAC_STREAM
  const Tile<State, kRun> tile(args, launch, thread_in_grid());
#else
  const Tile<State, kRun> tile(args, launch, threads_in_grid() - 1 - thread_in_grid());
#endif
  Load load;
  State columns[kRun];
#pragma unroll
  for (State& column : columns) column = State::nothing();
  for (i64 y = tile.top; y < tile.bottom; y += kRows) {
    State samples[kRows][kRun];
    tile.load_rows(args, load, y, samples);
    State rows[kRows];
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      State column = samples[0][k];
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        if (row > 0) column = column.then(samples[row][k]);
        rows[row] = k == 0 ? samples[row][k] : rows[row].then(samples[row][k]);
      }
      columns[k] = columns[k].then(column);
    }
    const State total = total_rows(rows);
    const i64 row = y + lane() / (kWarp / kRows);
    if (lane() % (kWarp / kRows) == 0 && row < tile.bottom) tile.left[row] = total;
  }
  if (tile.exists && tile.has_columns) {
#pragma unroll
    for (int k = 0; k < kRun; ++k) tile.above[k] = columns[k];
  }
  State own[1] = {columns[0]};
#pragma unroll
  for (int k = 1; k < kRun; ++k) own[0] = own[0].then(columns[k]);
  const State total = total_rows(own);
  if (tile.exists && lane() == 0) *tile.corner = total;
  load.finish(args);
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

template <class State, int kRun, int kRows, class Load, class Store>
SUMAC_INLINE void write_tiles(const Args& args, const TableLaunch& launch) {
  const Tile<State, kRun> tile(args, launch, thread_in_grid());
  Load load;  // Never finished: the first pass has counted its tallies.
  Store store;
  State columns[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) columns[k] = only_if(tile.has_above, tile.above[k]);
  // All that lies left of the tile is taken as part of its first column.
  const bool takes_left = tile.has_left && lane() == 0;
  if (takes_left && tile.has_above) columns[0] = tile.corner->then(columns[0]);
  for (i64 y = tile.top; y < tile.bottom; y += kRows) {
    State samples[kRows][kRun];
    State lefts[kRows];
    tile.load_rows(args, load, y, samples);
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      lefts[row] = takes_left ? tile.left[lesser(y + row, tile.bottom - 1)] : State::nothing();
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      State entries[kRun];
      columns[0] = columns[0].then(lefts[row]);
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        columns[k] = columns[k].then(samples[row][k]);
        entries[k] = k == 0 ? columns[k] : entries[k - 1].then(columns[k]);
      }
      const State before = before_lane(entries[kRun - 1]);
#pragma unroll
      for (State& entry : entries) entry = before.then(entry);
      if (tile.has_columns && y + row < tile.bottom)
        store.run(args, site_at(args, tile.x, y + row, tile.z), entries, true);
    }
  }
  store.finish(args);
}

}  // namespace sumac::gpu
