// Windows without subtraction. The spans of a few neighbouring outputs share most of their items; each output is that
// shared fold, a suffix of the items before it and a prefix of those after (van Herk; Gil and Werman).
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

/// The state of a single pixel.
template <class State>
struct OfSample : State {};

template <class State>
SUMAC_INLINE State joined(const State& state, const State& next) {
  return state.then(next);
}
template <class State>
SUMAC_INLINE State joined(const State& state, const OfSample<State>& next) {
  return state.then_sample(next);
}

/// Sets outputs kFirst to kFirst + kCount, where output i folds the `span` items from i on. `shared` is the fold of
/// the items that all of them hold: from the last one's first to the first one's last.
template <int kFirst, int kCount, class State, int kAll, class Place, class Item>
SUMAC_INLINE void extend_shared(State shared, Place span, const Item& item, State (&outputs)[kAll]) {
  outputs[kFirst + kCount - 1] = shared;
#pragma unroll
  for (int i = kFirst + kCount - 2; i >= kFirst; --i) outputs[i] = joined(outputs[i + 1], item(i));
  if constexpr (kCount > 1) {
    const auto first = item(span + kFirst);
    outputs[kFirst + 1] = joined(outputs[kFirst + 1], first);
    State prefix = first;
#pragma unroll
    for (int i = kFirst + 2; i < kFirst + kCount; ++i) {
      prefix = joined(prefix, item(span + i - 1));
      outputs[i] = outputs[i].then(prefix);
    }
  }
}

/// All outputs for a short span, which is known when compiling.
template <int kSpan, int kFirst = 0, class State, int kAll, class Item>
SUMAC_INLINE void slide_short(const Item& item, State (&outputs)[kAll]) {
  constexpr int kCount = kAll - kFirst < kSpan ? kAll - kFirst : kSpan;
  State shared = item(kFirst + kCount - 1);
  // Large states are unrolled less, or their loads would take every register.
#pragma unroll(kWordsOf<State> <= 4 ? 32 : 8)
  for (int i = kFirst + kCount; i < kFirst + kSpan; ++i) shared = joined(shared, item(i));
  extend_shared<kFirst, kCount>(shared, kSpan, item, outputs);
  if constexpr (kFirst + kCount < kAll) slide_short<kSpan, kFirst + kCount>(item, outputs);
}

/// The same for a longer span. Chunk c is the kAll items from c * kAll on.
template <int kSpan, class State, int kAll, class Item, class Total>
SUMAC_INLINE void slide_by_chunks(const Item& item, const Total& total_of_chunk, State (&outputs)[kAll]) {
  State shared = item(kAll - 1);
#pragma unroll 16
  for (int chunk = 1; chunk < kSpan / kAll; ++chunk) shared = shared.then(total_of_chunk(chunk));
#pragma unroll
  for (int i = kSpan / kAll * kAll; i < kSpan; ++i) shared = joined(shared, item(i));
  extend_shared<0, kAll>(shared, kSpan, item, outputs);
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

/// Rows of kCount states in shared memory, for threads that each read a stretch which begins at a multiple of kGroup.
/// They take kStretches of each row, one row after another.
template <class State, int kRows, int kCount, int kGroup, int kStretches = 0>
class SharedRows {
 public:
  SUMAC_INLINE void set(int row, int place, const State& state) {
    const Words<State> words = Words<State>::of(state);
    const int at = row * kPitch + place + kGap * place / kGroup;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      uint2 pair;
      memcpy(&pair, words.word + 2 * i, sizeof pair);
      pairs_[i * kSize + at] = pair;
    }
    if constexpr (kHasOddWord) reinterpret_cast<u32*>(pairs_ + kPairs * kSize)[at] = words.word[2 * kPairs];
  }

  SUMAC_INLINE State get(int row, int group, int item) const {
    Words<State> words;
    const int at = row * kPitch + group * (kGroup + kGap) + item + kGap * item / kGroup;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      const uint2 pair = pairs_[i * kSize + at];
      memcpy(words.word + 2 * i, &pair, sizeof pair);
    }
    if constexpr (kHasOddWord) words.word[2 * kPairs] = reinterpret_cast<const u32*>(pairs_ + kPairs * kSize)[at];
    return words.state();
  }

 private:
  static constexpr int kPairs = kWordsOf<State> / 2;
  static constexpr bool kHasOddWord = kWordsOf<State> % 2 == 1;
  static constexpr int kGap = gap_after(kGroup);
  static constexpr int kPitch = shared_pitch(kCount, kGroup, kStretches);
  static constexpr int kSize = kRows * kPitch;

  uint2 pairs_[(kWordsOf<State> * kSize + 1) / 2];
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

/// Along x, for a span that fits half a block's stretch of the row. The totals of chunks stay in shared memory.
template <class State, int kThreads, int kRadius, int kGroup, int kRun, class Load, class Store>
SUMAC_INLINE void slide_rows(const Args& args, const TileLaunch& launch) {
  constexpr int kSpan = 2 * kRadius + 1;
  constexpr int kGroups = (kThreads * kGroup - 2 * kRadius) / kGroup;
  __shared__ SharedRows<State, 1, kThreads * kGroup, kGroup> items;
  __shared__ SharedRows<State, 1, kThreads, 1> totals;

  const i64 row = launch.first_z * args.height + launch.first_y + blockIdx.x / launch.tiles_across;
  const i64 left = blockIdx.x % launch.tiles_across * kGroups * kGroup;
  auto source = end_of<State, Load>(args, launch.source);
#pragma unroll
  for (int round = 0; round < kGroup; ++round) {
    const int place = round * kThreads + thread_in_block();
    const i64 x = left - kRadius + place;
    State one[1];
    source.get(row * args.width + clamped(x, args.width), one, true);
    items.set(0, place, only_if(x == clamped(x, args.width), one[0]));
  }
  __syncthreads();
  const int group = thread_in_block();
  const auto item = [&](int i) { return items.get(0, group, i); };
  State total = item(0);
#pragma unroll
  for (int i = 1; i < kGroup; ++i) total = total.then(item(i));
  totals.set(0, group, total);
  __syncthreads();

  auto sink = end_of<State, Store>(args, launch.sink);
  const i64 x = left + static_cast<i64>(group) * kGroup;
  if (group < kGroups && x < args.width) {
    State sums[kGroup];
    slide_by_chunks<kSpan>(item, [&](int chunk) { return totals.get(0, group, chunk); }, sums);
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
