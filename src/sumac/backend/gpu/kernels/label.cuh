// Labelling through planes of bits. A thread takes one word; only the first kernel reads pixels, and the last writes
// them.
#pragma once

#include "sumac/backend/gpu/kernels/select.cuh"
#include "sumac/backend/runs.hpp"

namespace sumac::gpu {

/// Threads race here by design. A load may find an old parent, which is still an ancestor, and link() sees the truth.
/// With kFresh, only roots come from the cache, so that threads gain from the paths which others have shortened.
template <bool kFresh = false>
struct DeviceParents {
  u32* parents;

  SUMAC_INLINE u32 load(u32 run) const { return kFresh && parents[run] != run ? __ldcg(parents + run) : parents[run]; }
  SUMAC_INLINE void store(u32 run, u32 parent) const { parents[run] = parent; }
  SUMAC_INLINE u32 link(u32 root, u32 parent) const { return atomicCAS(parents + root, root, parent); }
};

SUMAC_INLINE u32 own_word() { return blockIdx.x * blockDim.x + threadIdx.x; }

SUMAC_INLINE u32 bit_before(const LabelLaunch& launch, u32 word, u32 across) {
  return across == 0 ? 0 : read_one<u32>(launch.inside, word - 1) >> (kWarp - 1);
}

SUMAC_INLINE RunWord<u32> run_word(const LabelLaunch& launch, u32 word, u32 across) {
  return {read_one<u32>(launch.inside, word), read_one<u32>(launch.starts, word), bit_before(launch, word, across),
          read_one<u32>(launch.first_runs, word)};
}

template <int kThreads>
SUMAC_INLINE void count_runs(const Args& /*args*/, const LabelLaunch& launch) {
  const u32 word = own_word();
  u32 starts = 0;
  if (word < launch.words) {
    starts = RunWord<u32>::starts_of(launch.inside[word], bit_before(launch, word, word % launch.row_words),
                                     launch.has_breaks ? launch.starts[word] : 0);
    launch.starts[word] = starts;
  }
  const int total = count_in_block<kThreads>(__popc(starts)).total;
  if (thread_in_block() == 0) launch.run_counts[blockIdx.x] = total;
}

template <int kThreads>
SUMAC_INLINE void number_runs(const Args& /*args*/, const LabelLaunch& launch) {
  const u32 word = own_word();
  const auto first = static_cast<u32>(launch.run_counts[blockIdx.x]);
  const BlockCount count = count_in_block<kThreads>(word < launch.words ? __popc(launch.starts[word]) : 0);
  if (word < launch.words) launch.first_runs[word] = first + count.before;
}

/// Joins the runs of a word to those of the word `rows_on` rows away. `Value` is bool if all runs may join.
template <class Value, class Parents>
struct Joiner {
  const Args& args;
  const LabelLaunch& launch;
  RunSets<Parents> sets;
  u32 row;
  u32 across;

  SUMAC_INLINE void join(const RunWord<u32>& own, const RunWord<u32>& other, i64 rows_on, bool diagonal,
                         u32 pixels) const {
    const i64 pixel = launch.first_pixel + row * args.width + i64{across} * kWarp;
    const auto join_equal = [&](u32 a, u32 b, int own_bit, int other_bit) {
      if (scalar::kSame<Value, bool> || read_one<Value>(launch.values, pixel + own_bit) ==
                                            read_one<Value>(launch.values, pixel + rows_on * args.width + other_bit))
        sets.join(a, b);
    };
    for_each_contact(own, other, diagonal, join_equal, pixels);
  }
};

/// A word in one row of a tile, whose kAcross words lie in adjacent lanes.
template <int kAcross>
struct TileWord {
  /// Its runs are numbered within the tile, in which the row's begin at `base`.
  RunWord<u32> bits;
  /// The runs that start in the tile's row: the first, by its number in the band, and how many they are.
  u32 first_run;
  u32 runs;
  /// The pixels at which no run from before the tile can make a contact.
  u32 own_pixels;

  SUMAC_INLINE TileWord(const LabelLaunch& launch, u32 row, u32 across, u32 base) {
    across = lesser(across, launch.row_words - 1);
    bits = run_word(launch, row * launch.row_words + across, across);
    const int corner = lane() / kAcross * kAcross;
    first_run = shuffle(bits.first_run, corner);
    runs = shuffle(bits.first_run + __popc(bits.starts), corner + kAcross - 1) - first_run;
    const bool is_entered = shuffle(bits.before, corner) != 0 && bits.first_run == first_run;
    own_pixels = is_entered ? ~(bits.starts ^ (bits.starts - 1)) : ~0U;
    bits.first_run += base - first_run;
  }
};

/// Joins in shared memory the runs that start in a tile. That leaves few contacts to join_rest(), and short paths.
template <int kThreads, int kAcross, bool kDiagonal, class Value>
SUMAC_INLINE void join_tiles(const Args& args, const LabelLaunch& launch) {
  constexpr u32 kRows = kThreads / kAcross;
  // An odd pitch spreads a warp's rows over the banks.
  constexpr u32 kPitch = kAcross * (scalar::kSame<Value, bool> ? kWarp / 2 : kWarp) + 1;
  __shared__ u32 parents[kRows * kPitch];
  __shared__ u32 first_runs[kRows];
  const u32 tile_row = threadIdx.x / kAcross;
  const u32 place = threadIdx.x % kAcross;
  const u32 first_row = blockIdx.x / launch.tiles_across * kRows;
  const bool has_row = tile_row < launch.rows - first_row;
  const u32 row = has_row ? first_row + tile_row : first_row;
  const u32 across = blockIdx.x % launch.tiles_across * kAcross + place;
  const bool has_above = row % launch.height != 0;
  const u32 base = tile_row * kPitch;
  const TileWord<kAcross> own(launch, row, across, base);
  const TileWord<kAcross> above(launch, has_above ? row - 1 : row, across, base - kPitch);
  const u32 runs = has_row ? own.runs : 0;
  if (place == 0) first_runs[tile_row] = own.first_run;
  for (u32 i = place; i < runs; i += kAcross) parents[base + i] = base + i;
  __syncthreads();

  const Joiner<Value, DeviceParents<>> joiner{args, launch, {{parents}}, row, across};
  if (has_row && across < launch.row_words) {
    const u32 contacts =
        has_above && (own.bits.inside | own.bits.before) != 0 ? own.bits.starts | above.bits.starts : 0;
    const u32 within = tile_row == 0 ? 0 : own.own_pixels & above.own_pixels;
    launch.unjoined[row * launch.row_words + across] = contacts & ~within;
    joiner.join(own.bits, above.bits, -1, kDiagonal, contacts & within);
  }
  __syncthreads();

#pragma unroll 1
  for (u32 i = place; i < runs; i += kAcross) {
    const u32 root = joiner.sets.root_of(base + i);
    launch.parents[own.first_run + i] = first_runs[root / kPitch] + root % kPitch;
  }
}

/// Across the edges of tiles, and across slices.
template <int kMostSteps, bool kAcrossSlices, class Value>
SUMAC_INLINE void join_rest(const Args& args, const LabelLaunch& launch) {
  const u32 word = own_word();
  if (word >= launch.words) return;
  const u32 unjoined = read_one<u32>(launch.unjoined, word);
  if (!kAcrossSlices && unjoined == 0) return;
  const u32 row = word / launch.row_words;
  const u32 across = word - row * launch.row_words;
  const RunWord<u32> own = run_word(launch, word, across);
  if ((own.inside | own.before) == 0) return;
  // A volume has many more contacts left, and on short paths, which the cache serves better.
  const Joiner<Value, DeviceParents<!kAcrossSlices>> joiner{args, launch, {{launch.parents}}, row, across};
  for_each_earlier_row(kMostSteps, kAcrossSlices && row >= launch.height, [&](int dy, int dz, bool diagonal) {
    const u32 pixels = dz == 0 ? unjoined : ~0U;
    if (pixels == 0 || row % launch.height + dy >= launch.height) return;
    const i64 rows_on = dz * i64{launch.height} + dy;
    const RunWord<u32> other = run_word(launch, static_cast<u32>(word + rows_on * launch.row_words), across);
    joiner.join(own, other, rows_on, diagonal, pixels);
  });
}

/// A block takes the runs that start in its words.
template <int kThreads>
SUMAC_INLINE void find_roots(const Args& /*args*/, const LabelLaunch& launch) {
  const RunSets<DeviceParents<>> sets{{launch.parents}};
  const i64 end = launch.run_counts[blockIdx.x + 1];
  int roots = 0;
  for (i64 run = launch.run_counts[blockIdx.x] + thread_in_block(); run < end; run += kThreads) {
    const u32 root = launch.roots[run] = sets.root_of(static_cast<u32>(run));
    roots += root == run ? 1 : 0;
  }
  const int total = count_in_block<kThreads>(roots).total;
  if (thread_in_block() == 0) launch.root_counts[blockIdx.x] = total;
}

template <int kThreads>
SUMAC_INLINE void number_roots(const Args& /*args*/, const LabelLaunch& launch) {
  i64 number = launch.root_counts[blockIdx.x];
  const i64 last_number = launch.root_counts[blockIdx.x + 1];
  const i64 end = launch.run_counts[blockIdx.x + 1];
  for (i64 run = launch.run_counts[blockIdx.x] + thread_in_block(); number < last_number; run += kThreads) {
    const bool is_root = run < end && launch.roots[run] == run;
    const BlockCount count = count_in_block<kThreads>(is_root ? 1 : 0);
    if (is_root) launch.parents[run] = static_cast<u32>(number + count.before + 1);
    number += count.total;
    __syncthreads();
  }
}

/// A warp writes the pixels of its 32 words, kRun words in each turn and kRun pixels in each lane.
template <class Label, int kRun>
SUMAC_INLINE void paint_runs(const Args& args, const LabelLaunch& launch) {
  constexpr int kLanes = kWarp / kRun;
  struct Held {
    u32 inside;
    u32 starts;
    u32 first_run;
    u32 x;
    u32 row_start;
  };
  const u32 word = lesser(own_word(), launch.words - 1);
  const u32 row = word / launch.row_words;
  const auto width = static_cast<u32>(args.width);
  const Held own{launch.inside[word], launch.starts[word], launch.first_runs[word],
                 word == own_word() ? (word - row * launch.row_words) * kWarp : width, row * width};
  const int bit = lane() % kLanes * kRun;
#pragma unroll 4
  for (int turn = 0; turn < kLanes; ++turn) {
    const Held held = shuffle(own, turn * kRun + lane() / kLanes);
    const RunWord<u32> bits{held.inside, held.starts, 0, held.first_run};
    Pack<Label, kRun> labels{};
    if ((held.inside >> bit & ((1U << kRun) - 1)) != 0) {
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        const bool inside = (held.inside >> (bit + k) & 1U) != 0;
        const u32 root = inside ? read_one<u32>(launch.roots, bits.run_ending(~0U >> (kWarp - 1 - bit - k))) : 0;
        labels.sample[k] = inside ? static_cast<Label>(launch.labels_before + read_one<u32>(launch.parents, root)) : 0;
      }
    }
    if (i64{held.x} + bit < args.width)
      write(launch.labels, launch.first_pixel + held.row_start + held.x + bit, labels);
  }
}

template <class Label>
SUMAC_INLINE void renumber(const Args& /*args*/, const RenumberLaunch& launch) {
  for (i64 index = launch.first + thread_in_grid(); index < launch.first + launch.count; index += threads_in_grid()) {
    const Label piece = static_cast<const Label*>(launch.from)[index];
    static_cast<Label*>(launch.to)[index] =
        piece == 0 ? 0 : static_cast<Label>(renumbered(piece, launch.merged, launch.numbers, launch.merged_count));
  }
}

}  // namespace sumac::gpu
