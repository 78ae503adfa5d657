// Compaction through planes of bits. Only the first kernel reads pixels; the others read a 32nd of a plane of f32.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

/// Each group of 32 / kRun lanes holds a square of cells of kRun bits, a row in each lane; this transposes it.
template <int kRun>
SUMAC_INLINE u32 transpose_cells(u32 cells) {
#pragma unroll
  for (int bits = kWarp / 2; bits >= kRun; bits /= 2) {
    const u32 low_halves = ~0U / ((1U << bits) + 1);
    const u32 other = shuffle(cells, lane() ^ (bits / kRun));
    cells = (lane() & (bits / kRun)) != 0 ? (cells & ~low_halves) | (other >> bits & low_halves)
                                          : (cells & low_halves) | (other << bits & ~low_halves);
  }
  return cells;
}

/// A warp tests the pixels of 32 words, kRun words in each turn and kRun pixels in each lane.
template <class State, int kTests, int kRun, int kInFlight, class Load>
SUMAC_INLINE void test_pixels(const Args& args, const SelectLaunch& launch) {
  constexpr int kLanes = kWarp / kRun;
  const i64 first_word = thread_in_grid() - lane();
  if (first_word >= launch.words) return;
  const i64 first_row = (launch.first_tested + first_word) / launch.row_words;
  const auto first_across = static_cast<Coordinate>(launch.first_tested + first_word - first_row * launch.row_words);
  const Site first = site_at(args, 0, first_row % args.height, first_row / args.height);
  const auto row_words = static_cast<Coordinate>(launch.row_words);
  const auto width = static_cast<Coordinate>(args.width);
  const auto height = static_cast<Coordinate>(args.height);
  const auto last = static_cast<int>(lesser<i64>(launch.words - first_word, kWarp)) - 1;
  Load load;
  u32 cells[kTests] = {};
#pragma unroll 1
  for (int batch = 0; batch < kLanes && batch * kRun <= last; batch += kInFlight) {
    State results[kInFlight][kRun];
    bool inside[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Coordinate word = first_across + lesser((batch + i) * kRun + lane() / kLanes, last);
      const Coordinate rows = word / row_words;
      const Coordinate wanted = (word - rows * row_words) * kWarp + lane() % kLanes * kRun;
      const Coordinate x = lesser(wanted, width - kRun);
      const Coordinate y = first.y + rows;
      inside[i] = x == wanted;
      load.run(args, {first.index + static_cast<i64>(rows) * width + x, x, y % height, first.z + y / height},
               results[i], true);
    }
#pragma unroll
    for (int test = 0; test < kTests; ++test) {
      u32 bits = 0;
#pragma unroll
      for (int i = 0; i < kInFlight * kRun; ++i)
        bits |= inside[i / kRun] && results[i / kRun][i % kRun].test[test] ? 1U << i : 0;
      cells[test] |= bits << (batch * kRun);
    }
  }
  const int own = lane() % kLanes * kRun + lane() / kLanes;
#pragma unroll
  for (int test = 0; test < kTests; ++test) {
    const u32 word = transpose_cells<kRun>(cells[test]);
    if (own <= last) launch.tests[test * launch.words + first_word + own] = word;
  }
}

/// A step to a neighbouring row or slice. Past an edge that is not joined it stays put, as the far side of the image
/// may not be in memory.
struct BitStep {
  i64 words;
  u32 exists;

  SUMAC_INLINE BitStep(Coordinate from, int step, i64 length, i64 stride, bool is_joined) {
    const bool leaves = step != 0 && from == static_cast<Coordinate>(step < 0 ? 0 : length - 1);
    words = !leaves ? step * stride : is_joined ? step * stride * (1 - length) : 0;
    exists = !leaves || is_joined ? ~0U : 0;
  }
};

/// The thread's word, and the words around it.
struct BitWord {
  const Args& args;
  const SelectLaunch& launch;
  i64 row;
  Coordinate across;
  Coordinate y;
  Coordinate z;

  SUMAC_INLINE BitWord(const Args& given_args, const SelectLaunch& given_launch)
      : args(given_args), launch(given_launch), row((launch.first_own + thread_in_grid()) / launch.row_words) {
    across = static_cast<Coordinate>(launch.first_own + thread_in_grid() - row * launch.row_words);
    z = static_cast<Coordinate>(args.depth == 1 ? 0 : row / args.height);
    y = static_cast<Coordinate>(row - z * args.height);
  }

  SUMAC_INLINE bool is_last() const { return across == launch.row_words - 1; }
  SUMAC_INLINE u32 last_bit() const { return static_cast<u32>(args.width - 1) % kWarp; }
  SUMAC_INLINE u32 pixels() const { return is_last() ? ~0U >> (kWarp - 1 - last_bit()) : ~0U; }
  SUMAC_INLINE const u32* word_of(int test) const {
    return launch.tests + test * launch.words + (launch.first_own - launch.first_tested) + thread_in_grid();
  }
  SUMAC_INLINE u32 own(int test) const { return read_one<u32>(word_of(test), 0); }

  /// A neighbour is at most kSteps steps away along the axes, and in another slice only if kReachZ is 1.
  template <int kSteps, int kReachZ, bool kJoinX, bool kJoinY, bool kJoinZ>
  SUMAC_INLINE u32 any_neighbour(int test) const {
    const auto words = static_cast<Coordinate>(launch.row_words);
    // Past an edge that is not joined these are of no use, but they can be read and cost no arithmetic.
    const Coordinate before = kJoinX ? wrapped(across - 1, words) - across : -1;
    const Coordinate after = kJoinX ? wrapped(across + 1, words) - across : 1;
    const u32* const centre = word_of(test);
    u32 straight = 0;
    u32 beside[3] = {};
#pragma unroll
    for (int dz = -kReachZ; dz <= kReachZ; ++dz) {
#pragma unroll
      for (int dy = -1; dy <= 1; ++dy) {
        const int steps = dy * dy + dz * dz;
        if (steps > kSteps) continue;
        const BitStep down(y, dy, args.height, launch.row_words, kJoinY);
        const BitStep deeper(z, dz, args.depth, args.height * launch.row_words, kJoinZ);
        const u32 exists = down.exists & deeper.exists;
        const u32* const line = centre + deeper.words + down.words;
        const u32 middle = read_one<u32>(line, 0) & exists;
        if (steps > 0) straight |= middle;
        if (steps == kSteps) continue;
        beside[0] |= read_one<u32>(line, before) & exists;
        beside[1] |= middle;
        beside[2] |= read_one<u32>(line, after) & exists;
      }
    }
    const u32 from_before = across > 0 ? beside[0] >> (kWarp - 1) : kJoinX ? beside[0] >> last_bit() : 0;
    const u32 from_after = !is_last() ? beside[2] << (kWarp - 1) : kJoinX ? (beside[2] & 1U) << last_bit() : 0;
    return straight | beside[1] << 1U | beside[1] >> 1U | from_before | from_after;
  }
};

struct BlockCount {
  int before;
  int total;
};

template <int kThreads>
SUMAC_INLINE BlockCount count_in_block(int own) {
  __shared__ int totals[kThreads / kWarp];
  int sum = own;
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const int earlier = shuffle(sum, lane() - distance);
    if (lane() >= distance) sum += earlier;
  }
  if (lane() == kWarp - 1) totals[thread_in_block() / kWarp] = sum;
  __syncthreads();
  BlockCount count{sum - own, 0};
#pragma unroll
  for (int warp = 0; warp < kThreads / kWarp; ++warp) {
    if (warp < thread_in_block() / kWarp) count.before += totals[warp];
    count.total += totals[warp];
  }
  return count;
}

template <int kThreads, class Logic>
SUMAC_INLINE void combine_bits(const Args& args, const SelectLaunch& launch) {
  u32 bits = 0;
  if (thread_in_grid() < launch.own_words) {
    const BitWord word(args, launch);
    bits = Logic::of(word) & word.pixels();
    launch.chosen[thread_in_grid()] = bits;
  }
  const int total = count_in_block<kThreads>(__popc(bits)).total;
  if (thread_in_block() == 0) launch.counts[blockIdx.x] = total;
}

/// Lists a block's bits in shared memory first, so that the indices are written side by side.
template <int kThreads>
SUMAC_INLINE void list_bits(const Args& args, const SelectLaunch& launch) {
  __shared__ u16 found[kThreads * kWarp];
  __shared__ i64 word_starts[kThreads];
  u32 bits = thread_in_grid() < launch.own_words ? launch.chosen[thread_in_grid()] : 0;
  i64* const indices = launch.indices + launch.counts[blockIdx.x];
  const i64 word = launch.first_own + thread_in_grid();
  const i64 row = word / launch.row_words;
  word_starts[thread_in_block()] = row * args.width + (word - row * launch.row_words) * kWarp;
  const BlockCount count = count_in_block<kThreads>(__popc(bits));
  for (int next = count.before; bits != 0; bits &= bits - 1) {
    found[next++] = static_cast<u16>(thread_in_block() * kWarp + __ffs(static_cast<int>(bits)) - 1);
  }
  __syncthreads();
  for (int i = thread_in_block(); i < count.total; i += kThreads)
    indices[i] = word_starts[found[i] / kWarp] + found[i] % kWarp;
}

}  // namespace sumac::gpu
