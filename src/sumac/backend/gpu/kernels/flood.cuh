// Watersheds. A block settles one tile in shared memory, and lists for the next round the tiles beyond the faces that
// changed. It may read a border that is just then falling; the tile that lowers it lists this one again.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

using flood::kNone;

/// A neighbour differs in at most kMostSteps coordinates.
template <int kMostSteps, bool kAcrossSlices>
struct Neighbours {
  static constexpr int kReachZ = kAcrossSlices ? 1 : 0;

  /// In raster order.
  template <class Visit>
  static SUMAC_INLINE void each(const Visit& visit) {
#pragma unroll
    for (int i = 9 - 9 * kReachZ; i < 18 + 9 * kReachZ; ++i) {
      const int dx = i % 3 - 1;
      const int dy = i / 3 % 3 - 1;
      const int dz = i / 9 - 1;
      if (const int steps = dx * dx + dy * dy + dz * dz; steps > 0 && steps <= kMostSteps) visit(dx, dy, dz);
    }
  }
};

SUMAC_INLINE bool is_in_image(const Args& args, i64 x, i64 y, i64 z) {
  return x >= 0 && x < args.width && y >= 0 && y < args.height && z >= 0 && z < args.depth;
}
SUMAC_INLINE i64 pixels_of(const Args& args) { return args.width * args.height * args.depth; }

template <class Rule, class Near, int kThreads, int kX, int kY, int kZ>
SUMAC_INLINE void settle_tile(const Args& args, const FloodLaunch& launch, const void* all_grounds, void* all) {
  using Ground = typename Rule::Ground;
  using Value = typename Rule::Value;
  constexpr int kRow = kX + 2;
  constexpr int kSlice = kRow * (kY + 2);
  constexpr int kCells = kSlice * (kZ + 2 * Near::kReachZ);
  constexpr int kEach = kX * kY * kZ / kThreads;
  __shared__ Ground grounds[kCells];
  __shared__ Value values[kCells];
  __shared__ u32 changed_faces;
  auto* const all_values = static_cast<Value*>(all);

  const u32 tile = launch.tiles == nullptr ? blockIdx.x : launch.tiles[blockIdx.x];
  const u32 tile_row = tile / static_cast<u32>(launch.grid.count[0]);
  const i64 left = i64{tile % static_cast<u32>(launch.grid.count[0])} * kX;
  const i64 top = i64{tile_row % static_cast<u32>(launch.grid.count[1])} * kY;
  const i64 front = i64{tile_row / static_cast<u32>(launch.grid.count[1])} * kZ;
  if (thread_in_block() == 0) changed_faces = 0;
#pragma unroll
  for (int first = 0; first < kCells; first += kThreads) {
    const int cell = first + thread_in_block();
    const i64 x = left + cell % kRow - 1;
    const i64 y = top + cell % kSlice / kRow - 1;
    const i64 z = front + cell / kSlice - Near::kReachZ;
    const bool exists = is_in_image(args, x, y, z);
    const i64 index = exists ? site_at(args, x, y, z).index : 0;
    const auto ground = read_one<Ground>(all_grounds, index);
    const Value value = __ldcg(all_values + index);
    if (cell >= kCells) break;
    grounds[cell] = exists ? ground : kNone<Ground>;
    // Outside the image is a wall, which is final by either rule.
    values[cell] = exists ? value : Rule::kAtWall;
  }
  __syncthreads();

  // A thread's pixels lie one above another, and each takes at once what the one before it has just got.
  const int x = thread_in_block() % kX;
  const int y = thread_in_block() / kX * kEach % kY;
  const int z = thread_in_block() / kX * kEach / kY;
  const int first = (z + Near::kReachZ) * kSlice + (y + 1) * kRow + x + 1;
  Ground ground[kEach];
  Value own[kEach];
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    ground[i] = grounds[first + i * kRow];
    own[i] = values[first + i * kRow];
  }
  u32 lowered = 0;
  while (true) {
    u32 just_lowered = 0;
    const auto take = [&](int i, Value offer) {
      just_lowered |= offer < own[i] ? 1U << i : 0;
      own[i] = lesser(offer, own[i]);
    };
    bool is_final = true;
#pragma unroll
    for (int i = 0; i < kEach; ++i) is_final &= Rule::is_final(ground[i], own[i]);
    if (!is_final) {
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        Value best = i > 0 ? Rule::offer(ground[i], ground[i - 1], own[i - 1]) : kNone<Value>;
        Near::each([&](int dx, int dy, int dz) {
          const int near = first + dz * kSlice + (i + dy) * kRow + dx;
          best = lesser(best, Rule::offer(ground[i], grounds[near], values[near]));
        });
        take(i, best);
      }
#pragma unroll
      for (int i = kEach - 2; i >= 0; --i) take(i, Rule::offer(ground[i], ground[i + 1], own[i + 1]));
    }
    if (__syncthreads_or(just_lowered != 0) == 0) break;
    lowered |= just_lowered;
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if ((just_lowered >> i & 1U) != 0) values[first + i * kRow] = own[i];
    }
    __syncthreads();
  }

  u32 faces = 0;
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    if ((lowered >> i & 1U) == 0) continue;
    all_values[site_at(args, left + x, top + y + i, front + z).index] = own[i];
    faces |=
        flood::faces_at(0, x, kX) | flood::faces_at(1, y + i, kY) | (Near::kReachZ > 0 ? flood::faces_at(2, z, kZ) : 0);
  }
  if (faces != 0) atomicOr(&changed_faces, faces);
  __syncthreads();
  if (thread_in_block() >= flood::Tiles::kDirections || changed_faces == 0) return;
  const i64 next = launch.grid.beyond(tile, changed_faces, thread_in_block());
  if (next >= 0 && atomicExch(launch.listed_in + next, launch.round) != launch.round)
    launch.next_tiles[atomicAdd(launch.count, 1U)] = static_cast<u32>(next);
}

template <class Height, class Near, int... kSizes>
SUMAC_INLINE void settle_levels(const Args& args, const FloodLaunch& launch) {
  settle_tile<flood::Levels<Height>, Near, kSizes...>(args, launch, launch.heights, launch.levels);
}

template <class Height, class Near, int... kSizes>
SUMAC_INLINE void settle_links(const Args& args, const FloodLaunch& launch) {
  settle_tile<flood::Links<Height>, Near, kSizes...>(args, launch, launch.levels, launch.links);
}

template <class Height>
SUMAC_INLINE void start_levels(const Args& args, const FloodLaunch& launch) {
  for (i64 index = thread_in_grid(); index < pixels_of(args); index += threads_in_grid())
    static_cast<Height*>(launch.levels)[index] =
        flood::first_level(read_one<Height>(launch.heights, index), launch.seeds[index]);
}

template <class Height, class Near>
SUMAC_INLINE void start_links(const Args& args, const FloodLaunch& launch) {
  for (i64 index = thread_in_grid(); index < pixels_of(args); index += threads_in_grid()) {
    launch.links[index] =
        flood::first_link(static_cast<const Height*>(launch.levels), launch.seeds, index, [&](const auto& visit) {
          const Site at = site_of(args, index);
          // In place of a neighbour that does not exist, the pixel itself is no lower.
          Near::each([&](int dx, int dy, int dz) {
            visit(index +
                  (is_in_image(args, at.x + dx, at.y + dy, at.z + dz) ? (dz * args.height + dy) * args.width + dx : 0));
          });
        });
  }
}

/// Follows each path for some steps, which in later rounds are ever longer. The first round reads the links.
template <bool kIsFirst, int kMostSteps>
SUMAC_INLINE void follow_links(const Args& args, const FloodLaunch& launch) {
  const auto next = [&](i64 at) { return kIsFirst ? read_one<u32>(launch.links, 2 * at) : __ldcg(launch.ends + at); };
  for (i64 index = thread_in_grid(); index < pixels_of(args); index += threads_in_grid()) {
    auto at = static_cast<u32>(index);
    int steps = 0;
    for (u32 after = next(at); after != at && steps < kMostSteps; after = next(at), ++steps) at = after;
    launch.ends[index] = at;
    if (steps == kMostSteps) *launch.count = 1;
  }
}

}  // namespace sumac::gpu
