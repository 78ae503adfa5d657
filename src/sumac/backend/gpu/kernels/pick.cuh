// The best pixel of each key. Atomic minima do not depend on their order, so the result repeats.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

enum class Offer {
  RankAndIndex,  ///< Both fit one word, so one pass settles it.
  Rank,          ///< The first of two passes.
  Index,         ///< The second: only pixels of their key's best rank.
  Candidate,     ///< Keys are too sparse for an array: list every pixel, to be sorted.
};

template <class State, Offer kOffer, int kItems, class Load>
SUMAC_INLINE void offer_pixels(const Args& args, const PickLaunch& launch) {
  const i64 pixels = launch.pixels;
  const i64 first = (thread_in_grid() - thread_in_block()) * kItems + thread_in_block();
  Load load;
  State items[kItems][1];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const i64 index = first + static_cast<i64>(i) * blockDim.x;
    load.run(args, site_of(args, launch.first + lesser(index, pixels - 1)), items[i], true);
    State& item = items[i][0];
    if (kOffer == Offer::Candidate && index < pixels) {
      launch.keys[index] = item.key;
      launch.ranks[index] = item.rank;
      launch.indices[index] = item.takes_part ? index : kNobody;
    }
    item.takes_part &= index < pixels;
    item.key = item.takes_part ? item.key - launch.lowest_key : 0;
  }
  if (kOffer == Offer::Candidate) return;

  // Few pixels beat the best so far, so a plain read spares nearly every atomic.
  auto* const best = reinterpret_cast<Atomic*>(kOffer == Offer::Rank ? launch.ranks : launch.indices);
  u64 seen[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) seen[i] = __ldcg(best + items[i][0].key);
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const State& item = items[i][0];
    const u64 index = first + static_cast<i64>(i) * blockDim.x;
    const u64 offer = kOffer == Offer::Rank ? item.rank : kOffer == Offer::Index ? index : item.rank << 32U | index;
    if (!item.takes_part || offer >= seen[i]) continue;
    if (kOffer != Offer::Index || item.rank == launch.ranks[item.key]) atomicMin(best + item.key, offer);
  }
}

/// Turns places in the band into raster indices.
SUMAC_INLINE void add_first(const Args& /*args*/, const CountLaunch& launch) {
  if (thread_in_grid() < launch.count) static_cast<i64*>(launch.data)[thread_in_grid()] += launch.first;
}

SUMAC_INLINE void mark_pixels(const Args& /*args*/, const MarkLaunch& launch) {
  if (thread_in_grid() >= launch.count) return;
  const i64 index = launch.indices[thread_in_grid()];
  if (index >= launch.first && index < launch.end) launch.plane[index] = true;
}

}  // namespace sumac::gpu
