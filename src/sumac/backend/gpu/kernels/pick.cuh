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

SUMAC_INLINE u32 high_half(u64 word) { return static_cast<u32>(word >> 32U); }

/// A block has kKeyGroups threads.
template <class State, Offer kOffer, int kItems, class Load>
SUMAC_INLINE void offer_pixels(const Args& args, const PickLaunch& launch) {
  const i64 pixels = launch.pixels;
  const i64 first = launch.begin + (thread_in_grid() - thread_in_block()) * kItems + thread_in_block();
  __shared__ u32 bounds[kKeyGroups];
  bounds[thread_in_block()] = launch.bounds == nullptr ? ~0U : launch.bounds[thread_in_block()];
  Load load;
  State items[kItems][1];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const i64 index = first + static_cast<i64>(i) * kKeyGroups;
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
  __syncthreads();

  // Few pixels beat the best so far. So the bounds spare most reads of it, and those reads nearly every atomic.
  auto* const best = reinterpret_cast<Atomic*>(kOffer == Offer::Rank ? launch.ranks : launch.indices);
  u64 seen[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const State& item = items[i][0];
    const u32 high = kOffer == Offer::RankAndIndex ? static_cast<u32>(item.rank) : high_half(item.rank);
    seen[i] = item.takes_part && high <= bounds[item.key >> launch.group_shift] ? __ldcg(best + item.key) : 0;
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const State& item = items[i][0];
    const u64 index = first + static_cast<i64>(i) * kKeyGroups;
    const u64 offer = kOffer == Offer::Rank ? item.rank : kOffer == Offer::Index ? index : item.rank << 32U | index;
    if (offer >= seen[i]) continue;
    if (kOffer != Offer::Index || item.rank == launch.ranks[item.key]) atomicMin(best + item.key, offer);
  }
}

/// A block takes a group of keys.
SUMAC_INLINE void bound_offers(const Args& /*args*/, const PickLaunch& launch) {
  const u64* const best = launch.ranks == nullptr ? launch.indices : launch.ranks;
  const u64 end = lesser(launch.key_count, (u64{blockIdx.x} + 1) << launch.group_shift);
  u64 worst = 0;
  for (u64 key = (u64{blockIdx.x} << launch.group_shift) + thread_in_block(); key < end; key += blockDim.x)
    worst = best[key] > worst ? best[key] : worst;
  __shared__ u32 bound;
  if (thread_in_block() == 0) bound = 0;
  __syncthreads();
  atomicMax(&bound, high_half(worst));
  __syncthreads();
  if (thread_in_block() == 0) launch.bounds[blockIdx.x] = bound;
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
