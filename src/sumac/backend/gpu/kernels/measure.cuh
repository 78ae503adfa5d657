// Measures by key. A thread goes down a column, so a warp's loads lie side by side, and adds up in registers until the
// key changes. Only then does it use atomics.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"
#include "sumac/graph/accumulators.hpp"

namespace sumac::gpu {

struct TableRow {
  Atomic* words;
  i64 pitch;

  SUMAC_INLINE void add(int word, u64 amount) const {
    if (amount != 0) atomicAdd(words + word * pitch, Atomic{amount});
  }
  SUMAC_INLINE void raise(int word, u64 least) const { atomicMax(words + word * pitch, Atomic{least}); }
  SUMAC_INLINE void add_wide(int word, measure::WideSum sum) const {
    sum.add(u64{atomicAdd(words + word * pitch, Atomic{sum.low})});
    add(word + 1, sum.high);
  }
};

/// For the lanes of a warp that end in the same row. In a large object they would queue for its words.
struct WarpRow {
  TableRow row;
  bool live;

  template <class T, class Join>
  SUMAC_INLINE T over_warp(T own, Join join) const {
    own = live ? own : T{};
#pragma unroll
    for (int distance = 1; distance < kWarp; distance *= 2) own = join(own, shuffle(own, lane() ^ distance));
    return own;
  }
  SUMAC_INLINE void add(int word, u64 amount) const {
    amount = over_warp(amount, [](u64 a, u64 b) { return a + b; });
    if (lane() == 0) row.add(word, amount);
  }
  SUMAC_INLINE void raise(int word, u64 least) const {
    least = over_warp(least, [](u64 a, u64 b) { return a < b ? b : a; });
    if (lane() == 0) row.raise(word, least);
  }
  SUMAC_INLINE void add_wide(int word, measure::WideSum sum) const {
    sum = over_warp(sum, [](measure::WideSum a, const measure::WideSum& b) {
      a.add(b.low, b.high);
      return a;
    });
    if (lane() == 0) row.add_wide(word, sum);
  }
};

/// `Sums` has an accumulator for each measure, and start(args, row), add(sample, step) and flush(sink, start).
template <class Sample, class Sums, int kInFlight, class Load>
SUMAC_INLINE void measure_columns(const Args& args, const MeasureLaunch& launch) {
  const i64 piece = thread_in_grid() / args.width;
  const i64 x = thread_in_grid() - piece * args.width;
  const i64 slice_row = launch.first_row + piece / launch.pieces * args.height;
  const i64 first_row = slice_row + piece % launch.pieces * launch.rows_in_thread;
  const auto steps =
      static_cast<int>(lesser(launch.rows_in_thread, lesser(slice_row + args.height, launch.end_row) - first_row));
  const i64 z = first_row / args.height;
  const Site top = site_at(args, x, first_row - z * args.height, z);
  const u64 start[3] = {static_cast<u64>(x), static_cast<u64>(top.y), static_cast<u64>(z)};
  auto* const table = reinterpret_cast<Atomic*>(launch.table);

  Load load;
  Sums sums;
  u32 row = measure::kNoRow;
  // Several are fetched at once, since finding a key's row branches, and while those before them are added up.
  typename Load::template Samples<1> fetched[kInFlight];
  const auto fetch_from = [&](int first) {
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      fetched[i] = Load::template fetch<1>(args, top.index + lesser(first + i, steps - 1) * args.width);
  };
  if (steps > 0) fetch_from(0);
#pragma unroll 1
  for (int done = 0; done < steps; done += kInFlight) {
    Sample samples[kInFlight][1];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int step = lesser(done + i, steps - 1);
      load.run(args, {top.index + step * args.width, top.x, top.y + step, top.z}, fetched[i], samples[i], true);
    }
    fetch_from(done + kInFlight);
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Sample& sample = samples[i][0];
      if (sample.row == measure::kNoRow || done + i >= steps) continue;
      if (sample.row != row) {
        TableRow sink{table + row, launch.pitch};
        if (row != measure::kNoRow) sums.flush(sink, start);
        row = sample.row;
        sums = Sums();
        sums.start(args, row);
      }
      sums.add(sample, done + i);
    }
  }

  // Lanes that share the row of one of them go together.
  const u32 holders = __ballot_sync(~0U, row != measure::kNoRow);
  if (holders == 0) return;
  const u32 common = shuffle(row, __ffs(static_cast<int>(holders)) - 1);
  if (__popc(__ballot_sync(~0U, row == common)) > 1) {
    WarpRow sink{{table + common, launch.pitch}, row == common};
    sums.flush(sink, start);
    if (row == common) return;
  }
  TableRow sink{table + row, launch.pitch};
  if (row != measure::kNoRow) sums.flush(sink, start);
}

}  // namespace sumac::gpu
