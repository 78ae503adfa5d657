// Gaussians. Each sum takes its terms in order, so tiles do not change the results. A tile that misses nothing skips
// the sums of what is present, since they are known.
//
// `Weights` has the type T, the radii kAcross and kDown, across(tap) and down(tap), and kColumn and kWhole: what the
// weights of a column and of a whole box add up to in that order.
#pragma once

#include "sumac/backend/gpu/kernels/filter.cuh"

namespace sumac::gpu {

/// What a step's programs take for their state: a sum of samples, and of how much of them is present.
template <class T>
struct Weighted {
  fold::Sum<T> f0;
  fold::Sum<T> f1;
};

SUMAC_INLINE void add_weighted(f32& sum, f32 weight, f32 term) { sum = __fmaf_rn(weight, term, sum); }
SUMAC_INLINE void add_weighted(f64& sum, f64 weight, f64 term) { sum = __fma_rn(weight, term, sum); }
template <class T>
SUMAC_INLINE void add_weighted(Weighted<T>& sum, T weight, const Weighted<T>& term) {
  add_weighted(sum.f0.value, weight, term.f0.value);
  add_weighted(sum.f1.value, weight, term.f1.value);
}

/// Adds kTaps terms to each sum, from `first` on. `held` has the items from there on, and then those after these.
template <int kTaps, bool kIsLast, class Weight, class Item, class Term, int kCount>
SUMAC_INLINE void weigh_some(int first, const Weight& weight, const Item& item, Term (&held)[kCount],
                             Term (&sums)[kCount]) {
  Term items[kCount + kTaps];
#pragma unroll
  for (int i = 0; i < kCount + kTaps - (kIsLast ? 1 : 0); ++i) {
    items[i] = i < kCount ? held[i] : item(first + i);
#pragma unroll
    for (int sum = 0; sum < kCount; ++sum) {
      if (i - sum >= 0 && i - sum < kTaps) add_weighted(sums[sum], weight(first + i - sum), items[i]);
    }
  }
#pragma unroll
  for (int i = 0; !kIsLast && i < kCount; ++i) held[i] = items[kTaps + i];
}

/// Sum i weighs the items from i to i + 2 kRadius. The loop takes kChunk weights at a time.
template <int kRadius, int kChunk, class Weight, class Item, class Term, int kCount>
SUMAC_INLINE void weigh(const Weight& weight, const Item& item, Term (&sums)[kCount]) {
  constexpr int kLooped = 2 * kRadius / kChunk * kChunk;
  Term held[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    held[i] = item(i);
    sums[i] = {};
  }
#pragma unroll 1
  for (int first = 0; first < kLooped; first += kChunk) weigh_some<kChunk, false>(first, weight, item, held, sums);
  weigh_some<2 * kRadius + 1 - kLooped, true>(kLooped, weight, item, held, sums);
}

/// The loop of the sums that are seldom needed.
inline constexpr int kShortChunk = 4;

template <class Weights, int kThreads, int kDown, bool kDownZ, int kChunk, int kRun, class Load, class Store>
SUMAC_INLINE void weigh_tiles(const Args& args, const FilterLaunch& launch) {
  using T = typename Weights::T;
  using State = Weighted<T>;
  using Tile = FilterBlock<kThreads, Weights::kAcross, Weights::kDown, kDown, kDownZ>;
  constexpr int kAcross = 4;
  constexpr int kSegments = Tile::kWidth / kAcross;
  alignas(16) __shared__ T rows[kDown * kThreads];
  const auto own = [&](int row) -> T& { return rows[row * kThreads + thread_in_block()]; };
  const auto down = [](int tap) { return Weights::down(tap); };
  const auto across = [](int tap) { return Weights::across(tap); };

  const Tile tile(args, launch);
  const auto column = tile.template column<Load>(tile.plane);
  Pixels<Store> sink{args, {}};
  bool misses = !tile.has_all_rows();
  if (!misses) {
    T sums[kDown] = {};
    const auto sample = [&](int row) {
      const auto state = column.template inner<State>(row);
      misses |= state.f1.value != 1;
      return state.f0.value;
    };
    if (tile.has_columns(thread_in_block(), 1)) weigh<Weights::kDown, kChunk>(down, sample, sums);
#pragma unroll
    for (int row = 0; row < kDown; ++row) own(row) = sums[row];
  }
  if (__syncthreads_or(misses) == 0) {
#pragma unroll 1
    for (int job = thread_in_block(); job < kSegments * kDown; job += kThreads) {
      const int row = job / kSegments;
      const int segment = job % kSegments;
      const T* const items = &rows[row * kThreads + segment * kAcross];
      T sums[kAcross];
      weigh<Weights::kAcross, 4 * kChunk>(across, [&](int i) { return items[i]; }, sums);
      const int x = segment * kAcross;
      State states[kAcross];
      if (tile.has_columns(x, kAcross + 2 * Weights::kAcross)) {
#pragma unroll
        for (int i = 0; i < kAcross; ++i) states[i] = {{sums[i]}, {1}};
        tile.template put<kRun>(sink, x, row, states);
      } else if (tile.left + x < args.width) {
        T present[kAcross];
        weigh<Weights::kAcross, kShortChunk>(
            across, [&](int i) { return tile.has_columns(x + i, 1) ? Weights::kColumn : 0; }, present);
#pragma unroll
        for (int i = 0; i < kAcross; ++i) states[i] = {{sums[i]}, {present[i] / Weights::kWhole}};
        tile.template put<kRun>(sink, x, row, states);
      }
    }
  } else {
    // Both kinds of sum fit for half the rows at a time.
    constexpr int kHalf = kDown / 2;
#pragma unroll 1
    for (int first = 0; first < kDown && tile.top + first < launch.end; first += kHalf) {
      State columns[kHalf];
      weigh<Weights::kDown, kShortChunk>(down, [&](int row) { return column.any(first + row, State{}); }, columns);
#pragma unroll
      for (int row = 0; row < kHalf; ++row) {
        own(row) = columns[row].f0.value;
        own(kHalf + row) = columns[row].f1.value;
      }
      __syncthreads();
#pragma unroll 1
      for (int job = thread_in_block(); job < kSegments * kHalf; job += kThreads) {
        const int row = job / kSegments;
        const int segment = job % kSegments;
        if (tile.left + segment * kAcross >= args.width) continue;
        const T* const items = &rows[row * kThreads + segment * kAcross];
        State states[kAcross];
        weigh<Weights::kAcross, 4 * kShortChunk>(
            across, [&](int i) { return State{{items[i]}, {items[kHalf * kThreads + i]}}; }, states);
#pragma unroll
        for (State& state : states) state.f1.value /= Weights::kWhole;
        tile.template put<kRun>(sink, segment * kAcross, first + row, states);
      }
      __syncthreads();
    }
  }
  sink.finish();
}

/// Along x alone, at any radius. A thread makes kCount outputs of a row.
template <class Weights, int kCount, int kRun, class Load, class Store>
SUMAC_INLINE void weigh_rows(const Args& args, const CountLaunch& rows) {
  using State = Weighted<typename Weights::T>;
  Pixels<Store> sink{args, {}};
  const i64 segments = (args.width + kCount - 1) / kCount;
  if (thread_in_grid() < rows.count * segments) {
    const Site first =
        site_of(args, (rows.first + thread_in_grid() / segments) * args.width + thread_in_grid() % segments * kCount);
    const auto sample = [&](int i) {
      const Coordinate wanted = first.x - Weights::kAcross + i;
      const Coordinate x = clamped(wanted, static_cast<Coordinate>(args.width));
      State one[1];
      Load().run(args, {first.index - first.x + x, x, first.y, first.z}, one, true);
      return x == wanted ? one[0] : State{};
    };
    State states[kCount];
    weigh<Weights::kAcross, kShortChunk>([](int tap) { return Weights::across(tap); }, sample, states);
#pragma unroll
    for (State& state : states) state.f1.value /= Weights::kWhole;
    put_in_row<kRun>(args, sink, first, states);
  }
  sink.finish();
}

}  // namespace sumac::gpu
