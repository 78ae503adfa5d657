// Labelling through planes of bits. A thread takes one word; only the first kernel reads pixels, and the last writes
// them.
#pragma once

#include "sumac/backend/gpu/kernels/select.cuh"
#include "sumac/backend/runs.hpp"

namespace sumac::gpu {

/// A load may find an old parent in the cache. That is still an ancestor, and link() sees the truth.
struct DeviceParents {
  u32* parents;

  SUMAC_INLINE u32 load(u32 run) const { return parents[run]; }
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
SUMAC_INLINE void start_runs(const Args& /*args*/, const LabelLaunch& launch) {
  const u32 word = own_word();
  const auto first = static_cast<u32>(launch.run_counts[blockIdx.x]);
  const BlockCount count = count_in_block<kThreads>(word < launch.words ? __popc(launch.starts[word]) : 0);
  if (word < launch.words) launch.first_runs[word] = first + count.before;
  for (int i = thread_in_block(); i < count.total; i += kThreads) launch.parents[first + i] = first + i;
}

/// `Value` is bool if all runs may join.
template <int kMostSteps, bool kAcrossSlices, class Value>
SUMAC_INLINE void join_runs(const Args& args, const LabelLaunch& launch) {
  const u32 word = own_word();
  if (word >= launch.words) return;
  const u32 row = word / launch.row_words;
  const u32 across = word - row * launch.row_words;
  const RunWord<u32> own = run_word(launch, word, across);
  if ((own.inside | own.before) == 0) return;
  const RunSets<DeviceParents> sets{{launch.parents}};
  const i64 pixel = launch.first_pixel + row * args.width + i64{across} * kWarp;
  for_each_earlier_row(kMostSteps, kAcrossSlices && row >= launch.height, [&](int dy, int dz, bool diagonal) {
    if (row % launch.height + dy >= launch.height) return;
    const i64 rows_on = dz * i64{launch.height} + dy;
    const RunWord<u32> other = run_word(launch, static_cast<u32>(word + rows_on * launch.row_words), across);
    for_each_contact(own, other, diagonal, [&](u32 a, u32 b, int own_bit, int other_bit) {
      if (scalar::kSame<Value, bool> || read_one<Value>(launch.values, pixel + own_bit) ==
                                            read_one<Value>(launch.values, pixel + rows_on * args.width + other_bit))
        sets.join(a, b);
    });
  });
}

/// A block takes the runs that start in its words.
template <int kThreads>
SUMAC_INLINE void find_roots(const Args& /*args*/, const LabelLaunch& launch) {
  const RunSets<DeviceParents> sets{{launch.parents}};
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
