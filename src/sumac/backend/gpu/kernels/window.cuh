// Windows without subtraction. The spans of a few neighbouring outputs share most of their items; each output is that
// shared fold, a suffix of the items before it and a prefix of those after (van Herk; Gil and Werman).
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

/// Sets outputs kFirst to kFirst + kCount, where output i folds the `span` items from i on. `shared` is the fold of
/// the items that all of them hold: from the last one's first to the first one's last.
template <int kFirst, int kCount, class State, int kAll, class Place, class Item>
SUMAC_INLINE void extend_shared(State shared, Place span, const Item& item, State (&outputs)[kAll]) {
  outputs[kFirst + kCount - 1] = shared;
#pragma unroll
  for (int i = kFirst + kCount - 2; i >= kFirst; --i) outputs[i] = outputs[i + 1].then(item(i));
  State prefix = shared;
#pragma unroll
  for (int i = kFirst + 1; i < kFirst + kCount; ++i) {
    prefix = i == kFirst + 1 ? item(span + i - 1) : prefix.then(item(span + i - 1));
    outputs[i] = outputs[i].then(prefix);
  }
}

/// All outputs for a short span, which is known when compiling.
template <int kSpan, int kFirst = 0, class State, int kAll, class Item>
SUMAC_INLINE void slide_short(const Item& item, State (&outputs)[kAll]) {
  constexpr int kCount = kAll - kFirst < kSpan ? kAll - kFirst : kSpan;
  State shared = item(kFirst + kCount - 1);
  // Large states are not unrolled, or their loads would take every register.
#pragma unroll(kWordsOf<State> <= 4 ? 32 : 2)
  for (int i = kFirst + kCount; i < kFirst + kSpan; ++i) shared = shared.then(item(i));
  extend_shared<kFirst, kCount>(shared, kSpan, item, outputs);
  if constexpr (kFirst + kCount < kAll) slide_short<kSpan, kFirst + kCount>(item, outputs);
}

template <class State>
struct PlanarStates {
  WordPlanes planes;

  SUMAC_INLINE void get(i64 index, State (&one)[1], bool /*live*/) const {
    Words<State> words;
#pragma unroll
    for (int w = 0; w < kWordsOf<State>; ++w) words.word[w] = read_one<u32>(planes.words + w * planes.stride, index);
    one[0] = words.state();
  }
  template <int N>
  SUMAC_INLINE void put(i64 index, State (&states)[N]) const {
#pragma unroll
    for (int w = 0; w < kWordsOf<State>; ++w) {
      Pack<u32, N> pack;
#pragma unroll
      for (int k = 0; k < N; ++k) pack.sample[k] = Words<State>::of(states[k]).word[w];
      write(planes.words + w * planes.stride, index, pack);
    }
  }
  template <int N>
  SUMAC_INLINE void put(const Site& at, State (&states)[N]) const {
    put(at.index, states);
  }
  SUMAC_INLINE void finish() const {}
};

/// A program's pixels, or for NoState the planes of states that lie between two passes.
template <class State, class Program>
SUMAC_INLINE auto end_of(const Args& args, const WordPlanes& planes) {
  if constexpr (scalar::kSame<Program, NoState>)
    return PlanarStates<State>{planes};
  else
    return Pixels<Program>{args, {}};
}

/// kCount states in shared memory, for threads that each read a stretch which begins at a multiple of kGroup.
template <class State, int kCount, int kGroup>
struct SharedRow {
  /// An odd distance between the stretches spreads a warp over all the banks.
  static constexpr int kGap = kGroup % 2 == 0 ? 1 : 0;

  u32 word[kWordsOf<State>][kCount + kGap * kCount / kGroup];

  SUMAC_INLINE void set(int place, const State& state) {
    const Words<State> words = Words<State>::of(state);
#pragma unroll
    for (int w = 0; w < kWordsOf<State>; ++w) word[w][place + kGap * place / kGroup] = words.word[w];
  }
  SUMAC_INLINE State get(int group, int item) const {
    Words<State> words;
#pragma unroll
    for (int w = 0; w < kWordsOf<State>; ++w)
      words.word[w] = word[w][group * (kGroup + kGap) + item + kGap * item / kGroup];
    return words.state();
  }
};

/// Hands on those of the states, for the pixels from `at` on, that lie within the row.
template <int kRun, class Sink, class State, int kCount>
SUMAC_INLINE void put_in_row(const Args& args, Sink& sink, const Site& at, const State (&states)[kCount]) {
#pragma unroll
  for (int first = 0; first < kCount; first += kRun) {
    State run[kRun];
#pragma unroll
    for (int k = 0; k < kRun; ++k) run[k] = states[first + k];
    if (at.x + first < args.width) sink.put(Site{at.index + first, at.x + first, at.y, at.z}, run);
  }
}

/// Both axes of a slice in one pass, for small radii. Each thread slides down one column into shared memory, and then
/// along kAcross pixels of one row.
template <class State, int kThreads, int kRadiusX, int kRadiusY, int kDown, int kAcross, int kRun, class Load,
          class Store>
SUMAC_INLINE void slide_tiles(const Args& args, const TileLaunch& launch) {
  constexpr int kSegments = (kThreads - 2 * kRadiusX) / kAcross;
  __shared__ SharedRow<State, kThreads, kAcross> columns[kDown];

  const i64 tile_row = blockIdx.x / launch.tiles_across;
  const i64 left = (blockIdx.x - tile_row * launch.tiles_across) * kSegments * kAcross;
  const i64 slice = tile_row / launch.tiles_down;
  const i64 top = launch.first_y + (tile_row - slice * launch.tiles_down) * kDown;
  const i64 z = launch.first_z + slice;
  {
    Load load;
    const i64 x = left - kRadiusX + thread_in_block();
    const Site slice_top = site_at(args, clamped(x, args.width), 0, z);
    const auto first_row = static_cast<Coordinate>(top - kRadiusY);
    const auto height = static_cast<Coordinate>(args.height);
    const auto sample = [&](Coordinate y) {
      State one[1];
      load.run(
          args,
          {slice_top.index + static_cast<i64>(y) * static_cast<Coordinate>(args.width), slice_top.x, y, slice_top.z},
          one, true);
      return one[0];
    };
    const auto inner_sample = [&](int i) { return sample(first_row + i); };
    const auto any_sample = [&](int i) {
      return only_if(first_row + i == clamped(first_row + i, height), sample(clamped(first_row + i, height)));
    };
    State sums[kDown];
    // With small states the tests for the edge are much of the work, so tiles away from it get code without them.
    if (kWordsOf<State> <= 4 && first_row >= 0 && first_row + kDown + 2 * kRadiusY <= height) {
      slide_short<2 * kRadiusY + 1>(inner_sample, sums);
    } else {
      slide_short<2 * kRadiusY + 1>(any_sample, sums);
    }
#pragma unroll
    for (int row = 0; row < kDown; ++row) columns[row].set(thread_in_block(), only_if(x == slice_top.x, sums[row]));
  }
  __syncthreads();

  auto sink = end_of<State, Store>(args, launch.sink);
#pragma unroll 1
  for (int job = thread_in_block(); job < kSegments * kDown; job += kThreads) {
    const int row = job / kSegments;
    const int segment = job % kSegments;
    const i64 x = left + static_cast<i64>(segment) * kAcross;
    if (x >= args.width || top + row >= args.height) continue;
    State sums[kAcross];
    slide_short<2 * kRadiusX + 1>([&](int i) { return columns[row].get(segment, i); }, sums);
    put_in_row<kRun>(args, sink, site_at(args, x, top + row, z), sums);
  }
  sink.finish();
}

/// Along x, for a span that fits half a block's stretch of the row. The totals of chunks stay in shared memory.
template <class State, int kThreads, int kRadius, int kGroup, int kRun, class Load, class Store>
SUMAC_INLINE void slide_rows(const Args& args, const TileLaunch& launch) {
  constexpr int kSpan = 2 * kRadius + 1;
  constexpr int kGroups = (kThreads * kGroup - 2 * kRadius) / kGroup;
  __shared__ SharedRow<State, kThreads * kGroup, kGroup> items;
  __shared__ SharedRow<State, kThreads, 1> totals;

  const i64 row = launch.first_z * args.height + launch.first_y + blockIdx.x / launch.tiles_across;
  const i64 left = blockIdx.x % launch.tiles_across * kGroups * kGroup;
  auto source = end_of<State, Load>(args, launch.source);
#pragma unroll
  for (int round = 0; round < kGroup; ++round) {
    const int place = round * kThreads + thread_in_block();
    const i64 x = left - kRadius + place;
    State one[1];
    source.get(row * args.width + clamped(x, args.width), one, true);
    items.set(place, only_if(x == clamped(x, args.width), one[0]));
  }
  __syncthreads();
  const int group = thread_in_block();
  const auto item = [&](int i) { return items.get(group, i); };
  State total = item(0);
#pragma unroll
  for (int i = 1; i < kGroup; ++i) total = total.then(item(i));
  totals.set(group, total);
  __syncthreads();

  auto sink = end_of<State, Store>(args, launch.sink);
  const i64 x = left + static_cast<i64>(group) * kGroup;
  if (group < kGroups && x < args.width) {
    State shared = item(kGroup - 1);
#pragma unroll 8
    for (int chunk = 1; chunk < kSpan / kGroup; ++chunk) shared = shared.then(totals.get(group, chunk));
#pragma unroll
    for (int i = kSpan / kGroup * kGroup; i < kSpan; ++i) shared = shared.then(item(i));
    State sums[kGroup];
    extend_shared<0, kGroup>(shared, kSpan, item, sums);
    put_in_row<kRun>(args, sink, site_of(args, row * args.width + x), sums);
  }
  sink.finish();
}

/// The thread's group: one of `groups` on each line, with neighbouring threads on neighbouring lines.
struct Group {
  bool exists;
  i64 outer;
  i64 number;
  i64 inner;

  SUMAC_INLINE Group(const Lines& lines, i64 groups) {
    const i64 across = thread_in_grid() / lines.inner;
    outer = across / groups;
    number = across - outer * groups;
    inner = thread_in_grid() - across * lines.inner;
    exists = outer < lines.outer;
  }

  SUMAC_INLINE i64 index(const Lines& lines, i64 length, i64 at) const {
    return (outer * length + at) * lines.inner + inner;
  }

  /// Item `at` of a line of `length`, or nothing if it lies outside. The lines begin at index `first`.
  template <class State, class Source>
  SUMAC_INLINE State item(Source& source, const Lines& lines, i64 first, i64 length, i64 at) const {
    const bool inside = static_cast<u64>(at) < static_cast<u64>(length);
    State one[1];
    source.get(first + index(lines, length, 0) + (inside ? at * lines.inner : 0), one, true);
    return only_if(inside, one[0]);
  }
};

template <class State, int kGroup, class Load>
SUMAC_INLINE void total_chunks(const Args& args, const SlideLaunch& launch) {
  const Group chunk(launch.lines, launch.coarse_length);
  if (!chunk.exists) return;
  auto source = end_of<State, Load>(args, launch.source);
  State total[1] = {State::nothing()};
#pragma unroll
  for (int i = 0; i < kGroup; ++i) {
    total[0] = total[0].then(chunk.item<State>(source, launch.lines, launch.first_item, launch.lines.length,
                                               chunk.number * kGroup + launch.offset + i));
  }
  PlanarStates<State>{launch.coarse}.put(thread_in_grid(), total);
}

/// One axis, for any span of kGroup or more. Most of what a group shares comes from the totals of chunks.
template <class State, int kGroup, class Load, class Store>
SUMAC_INLINE void slide_lines(const Args& args, const SlideLaunch& launch) {
  const Lines& lines = launch.lines;
  const Group group(lines, (launch.outputs + kGroup - 1) / kGroup);
  auto sink = end_of<State, Store>(args, launch.sink);
  if (group.exists) {
    auto source = end_of<State, Load>(args, launch.source);
    PlanarStates<State> coarse{launch.coarse};
    const i64 start = group.number * kGroup;
    const auto item = [&](i64 i) {
      return group.item<State>(source, lines, launch.first_item, lines.length, start + launch.offset + i);
    };

    State shared = item(kGroup - 1);
#pragma unroll 4
    for (i64 i = 0; i < launch.coarse_count; ++i) {
      shared = shared.then(
          group.item<State>(coarse, lines, 0, launch.coarse_length, group.number + launch.coarse_offset + i));
    }
    for (i64 i = kGroup + launch.covered; i < launch.span; ++i) shared = shared.then(item(i));
    State sums[kGroup];
    extend_shared<0, kGroup>(shared, launch.span, item, sums);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      State one[1] = {sums[i]};
      if (start + i < launch.outputs)
        sink.put(launch.first_output + group.index(lines, launch.outputs, start + i), one);
    }
  }
  sink.finish();
}

}  // namespace sumac::gpu
