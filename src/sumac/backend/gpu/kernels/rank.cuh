// Ranks in windows of unsigned ordinals: networks for small boxes, and selection bit by bit for the others.
//
// `Box` has the ordinals' type T, the radii kX, kY and kZ, and kMayMiss. For networks it also has ranks(), which takes
// the patch under a block of boxes, and sort(), which takes one box.
#pragma once

#include "sumac/backend/gpu/kernels/filter.cuh"
#include "sumac/plan/percent_rank.hpp"

namespace sumac::gpu {

/// What a step's programs take for their state.
template <class T>
struct Ordinal {
  fold::Min<T> f0;
};

template <class T>
SUMAC_INLINE T greater(T a, T b) {
  return a < b ? b : a;
}

SUMAC_INLINE int clipped_span(i64 at, int radius, i64 length) {
  return static_cast<int>(lesser<i64>(at, radius) + lesser<i64>(length - 1 - at, radius) + 1);
}

template <class Box, int kThreads, int kDown, int kBlockX, int kBlockY, int kRun, class Load, class Store>
SUMAC_INLINE void rank_tiles(const Args& args, const FilterLaunch& launch) {
  using T = typename Box::T;
  using Word = decltype(T{} + 0U);
  using Tile = FilterBlock<kThreads, Box::kX, Box::kY, kDown, false>;
  constexpr int kWidth = 2 * Box::kX + 1;
  constexpr int kHeight = 2 * Box::kY + 1;
  constexpr int kDepth = 2 * Box::kZ + 1;
  constexpr int kSamples = kDepth * kHeight * kWidth;
  constexpr int kRows = kDown + kHeight - 1;
  constexpr int kSegments = Tile::kWidth / kBlockX;
  constexpr T kAbsent = scalar::kHighest<T>;
  alignas(16) __shared__ Word samples[kDepth][kRows][kThreads];

  const Tile tile(args, launch);
  bool misses = !tile.has_columns(0, kThreads) || !tile.has_all_rows() || tile.plane < Box::kZ ||
                tile.plane + Box::kZ >= args.depth;
  if (!misses) {
#pragma unroll 1
    for (int slice = 0; slice < kDepth; ++slice) {
      const auto column = tile.template column<Load>(tile.plane - Box::kZ + slice);
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const T sample = column.template inner<Ordinal<T>>(row).f0.value;
        samples[slice][row][thread_in_block()] = sample;
        misses |= Box::kMayMiss && sample == kAbsent;
      }
    }
  } else {
#pragma unroll 1
    for (int slice = 0; slice < kDepth; ++slice) {
      const i64 z = tile.plane - Box::kZ + slice;
      const auto column = tile.template column<Load>(clamped(z, args.depth));
#pragma unroll 4
      for (int row = 0; row < kRows; ++row) {
        const T sample = column.any(row, Ordinal<T>{{kAbsent}}).f0.value;
        samples[slice][row][thread_in_block()] = z == clamped(z, args.depth) ? sample : kAbsent;
      }
    }
  }
  misses = __syncthreads_or(misses) != 0;

  Pixels<Store> sink{args, {}};
#pragma unroll 1
  for (int job = thread_in_block(); job < kSegments * kDown / kBlockY; job += kThreads) {
    const int x = job % kSegments * kBlockX;
    const int y = job / kSegments * kBlockY;
    if (tile.left + x >= args.width || tile.top + y >= launch.end) continue;
    constexpr int kAcross = kWidth + kBlockX - 1;
    constexpr int kHigh = kHeight + kBlockY - 1;
    Word patch[kDepth * kHigh * kAcross];
#pragma unroll
    for (int i = 0; i < kDepth * kHigh * kAcross; ++i)
      patch[i] = samples[i / (kHigh * kAcross)][y + i / kAcross % kHigh][x + i % kAcross];
    u32 lacking = 0;
    if (misses) {
#pragma unroll
      for (int pixel = 0; pixel < kBlockY * kBlockX; ++pixel) {
        Word greatest = 0;
#pragma unroll
        for (int i = 0; i < kSamples; ++i) {
          const int row = i / (kHeight * kWidth) * kHigh + i / kWidth % kHeight + pixel / kBlockX;
          greatest = greater(greatest, patch[row * kAcross + i % kWidth + pixel % kBlockX]);
        }
        lacking |= greatest == kAbsent ? 1U << pixel : 0;
      }
    }
    Word ranked[kBlockY * kBlockX];
    Box::ranks(patch, ranked);
    // A box that lacks samples has a rank of its own. What is absent sorts last.
    for (; lacking != 0; lacking &= lacking - 1) {
      const int pixel = __ffs(static_cast<int>(lacking)) - 1;
      const int own_x = x + pixel % kBlockX;
      const int own_y = y + pixel / kBlockX;
      Word box[kSamples];
      int present = 0;
#pragma unroll
      for (int i = 0; i < kSamples; ++i) {
        box[i] = samples[i / (kHeight * kWidth)][own_y + i / kWidth % kHeight][own_x + i % kWidth];
        present += box[i] == kAbsent ? 0 : 1;
      }
      if (!Box::kMayMiss) {
        present = clipped_span(tile.left + own_x, Box::kX, args.width) *
                  clipped_span(tile.top + own_y, Box::kY, args.height) * clipped_span(tile.plane, Box::kZ, args.depth);
      }
      const auto rank = static_cast<int>(percent_rank(present, launch.percent));
      Word sorted[kSamples];
      Box::sort(box, sorted);
      Word found = 0;
#pragma unroll
      for (int i = 0; i < kSamples; ++i) found = greater<Word>(found, i <= rank ? sorted[i] : 0);
#pragma unroll
      for (int i = 0; i < kBlockY * kBlockX; ++i) ranked[i] = i == pixel ? found : ranked[i];
    }
#pragma unroll
    for (int row = 0; row < kBlockY; ++row) {
      Ordinal<T> states[kBlockX];
#pragma unroll
      for (int i = 0; i < kBlockX; ++i) states[i].f0.value = static_cast<T>(ranked[row * kBlockX + i]);
      tile.template put<kRun>(sink, x, y + row, states);
    }
  }
  sink.finish();
}

/// A warp's word among `words` by `rows` in each slice, with the next warps on the next rows.
struct WarpWord {
  i64 row;
  i64 word;
  i64 slice;

  SUMAC_INLINE WarpWord(i64 words, i64 rows) {
    const i64 column = thread_in_grid() / kWarp / rows;
    row = thread_in_grid() / kWarp - column * rows;
    slice = column / words;
    word = column - slice * words;
  }
};

template <class Box, class Load>
SUMAC_INLINE void make_bit_planes(const Args& args, const BitPlaneLaunch& launch) {
  using T = typename Box::T;
  constexpr int kBits = 8 * sizeof(T);
  const WarpWord own(launch.words, launch.rows);
  if (own.slice >= launch.slices) return;
  const i64 x = own.word * kWarp + lane() - Box::kX;
  const i64 y = launch.first_y + own.row - Box::kY;
  const i64 z = launch.first_z + own.slice - Box::kZ;
  const Site at = site_at(args, clamped(x, args.width), clamped(y, args.height), clamped(z, args.depth));
  Ordinal<T> one[1];
  Load().run(args, at, one, true);
  const T sample = one[0].f0.value;
  const bool is_present = at.x == x && at.y == y && at.z == z && !(Box::kMayMiss && sample == scalar::kHighest<T>);
  u32* const planes = launch.planes + thread_in_grid() / kWarp * (kBits + 1);
  u32 kept = 0;
#pragma unroll
  for (int bit = 0; bit <= kBits; ++bit) {
    const u32 word = __ballot_sync(~0U, bit == kBits ? is_present : (sample >> bit % kBits & 1U) != 0);
    kept = lane() == bit % kWarp ? word : kept;
    if ((bit == kBits || bit % kWarp == kWarp - 1) && lane() <= bit % kWarp)
      planes[bit / kWarp * kWarp + lane()] = kept;
  }
}

/// From the top bit down, a pixel counts the samples that agree with its answer so far and have a 0 next. It takes its
/// box in pieces of 32 samples of a row. Up to kMostKept pieces it remembers which still agree; beyond, it looks again.
template <class Box, int kMostKept, class Store>
SUMAC_INLINE void select_bits(const Args& args, const BitPlaneLaunch& launch) {
  using T = typename Box::T;
  constexpr int kBits = 8 * sizeof(T);
  constexpr int kWords = 2 * Box::kX / kWarp + 1;
  constexpr int kHeight = 2 * Box::kY + 1;
  constexpr i64 kPieces = i64{2 * Box::kZ + 1} * kWords * kHeight;
  constexpr bool kKeeps = kPieces <= kMostKept;
  const WarpWord own(launch.words - kWords, launch.rows - 2 * Box::kY);
  Pixels<Store> sink{args, {}};
  if (own.slice < launch.slices - 2 * Box::kZ && own.word * kWarp + lane() < args.width) {
    const i64 column = launch.rows * (kBits + 1);
    const u32* const first = launch.planes + (own.slice * launch.words + own.word) * column + own.row * (kBits + 1);
    // Calls `visit(piece, those of its bits that lie in the box, bits)`, where `bits(plane)` reads the piece.
    const auto each_piece = [&](const auto& visit) {
#pragma unroll(kKeeps ? kPieces / kHeight : 1)
      for (int part = 0; part < kPieces / kHeight; ++part) {
        const u32* const words = first + (part / kWords * launch.words + part % kWords) * column;
        const u32 in_box = part % kWords == kWords - 1 ? ~0U >> (kWarp - 1 - 2 * Box::kX % kWarp) : ~0U;
#pragma unroll(kKeeps ? kHeight : 4)
        for (int row = 0; row < kHeight; ++row) {
          visit(kKeeps ? part * kHeight + row : 0, in_box, [&](int plane) {
            const u32* const word = words + plane + i64{row} * (kBits + 1);
            return __funnelshift_r(__ldg(word), __ldg(word + column), lane());
          });
        }
      }
    };
    u32 agree[kKeeps ? kPieces : 1];
    u32 present = 0;
    each_piece(
        [&](int piece, u32 in_box, const auto& bits) { present += __popc(agree[piece] = bits(kBits) & in_box); });
    auto rank = static_cast<u32>(percent_rank(present, launch.percent));
    u64 found = 0;
#pragma unroll 1
    for (int bit = kBits - 1; bit >= 0; --bit) {
      u32 zeros = 0;
      each_piece([&](int piece, u32 in_box, const auto& bits) {
        if constexpr (!kKeeps) {
          agree[0] = bits(kBits) & in_box;
          for (int above = bit + 1; above < kBits; ++above)
            agree[0] &= bits(above) ^ static_cast<u32>((found >> above & 1U) - 1);
        }
        zeros += __popc(agree[piece] & ~bits(bit));
      });
      const u32 flip = rank < zeros ? ~0U : 0;
      rank -= zeros & ~flip;
      found |= u64{~flip & 1U} << bit;
      if constexpr (kKeeps) each_piece([&](int piece, u32, const auto& bits) { agree[piece] &= bits(bit) ^ flip; });
    }
    Ordinal<T> one[1] = {{{static_cast<T>(found)}}};
    sink.put(site_at(args, own.word * kWarp + lane(), launch.first_y + own.row, launch.first_z + own.slice), one);
  }
  sink.finish();
}

}  // namespace sumac::gpu
