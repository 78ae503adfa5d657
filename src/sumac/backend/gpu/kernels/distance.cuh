// Distances, as graph/parabolas.hpp has them. Along x a warp takes a row of bits. Along y or z a thread takes a few
// pixels, and then one takes each unsettled line.
#pragma once

#include "sumac/backend/gpu/kernels/select.cuh"
#include "sumac/graph/parabolas.hpp"

namespace sumac::gpu {

template <class Square, int N>
SUMAC_INLINE void put_distances(const DistanceLaunch& launch, const Parabolas<Square>& parabolas, i64 index,
                                const Pack<Square, N>& squares, const Pack<i32, N>& steps) {
  if (launch.squares != nullptr) write(launch.squares, index, squares);
  if (launch.steps != nullptr) write(launch.steps, index, steps);
  if (launch.lengths == nullptr) return;
  Square greatest = 0;
#pragma unroll
  for (const Square square : squares.sample) greatest = square > greatest ? square : greatest;
  Pack<f32, N> lengths{};
  if (!parabolas.is_small(greatest)) {
#pragma unroll
    for (int k = 0; k < N; ++k)
      lengths.sample[k] = squares.sample[k] == 0 ? 0 : parabolas.any_length(squares.sample[k]);
  } else if (greatest > 0) {
    // The root of 0 would take the slow way.
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const f32 length = parabolas.small_length(squares.sample[k] == 0 ? 1 : squares.sample[k]);
      lengths.sample[k] = squares.sample[k] == 0 ? 0 : length;
    }
  }
  write(launch.lengths, index, lengths);
}

/// Each lane finds the sites on both sides of one word. The warp then writes kRun words in each turn.
template <class Square, int kRun>
SUMAC_INLINE void search_rows(const Args& args, const DistanceLaunch& launch) {
  constexpr int kLanes = kWarp / kRun;
  struct Word {
    u32 sites;
    i32 before;
    i32 after;
  };
  const i64 row = thread_in_grid() / kWarp;
  if (row >= launch.lines.outer) return;
  const Parabolas<Square> parabolas{static_cast<Square>(launch.weight), launch.unit};
  const auto width = static_cast<i32>(args.width);
  const i32 words = (width + kWarp - 1) / kWarp;
  const auto word_at = [&](i32 word) { return word < words ? read_one<u32>(launch.given, row * words + word) : 0; };
  const auto lowest = [](u32 bits) { return __ffs(static_cast<int>(bits)) - 1; };
  const auto highest = [](u32 bits) { return kWarp - 1 - __clz(static_cast<int>(bits)); };

  i32 last_site = kNoSiteBefore;
  i32 next_site = 0;
  for (i32 first = 0; first < words; first += kWarp) {
    for (i32 ahead = first + kWarp; next_site < (first + kWarp) * i64{kWarp}; ahead += kWarp) {
      const u32 sites = word_at(ahead + lane());
      const u32 filled = __ballot_sync(~0U, sites != 0);
      const i32 found = shuffle((ahead + lane()) * kWarp + lowest(sites), lowest(filled));
      next_site = filled != 0 ? found : ahead + kWarp >= words ? kNoSiteAfter : 0;
    }
    const u32 sites = word_at(first + lane());
    const u32 filled = __ballot_sync(~0U, sites != 0);
    const u32 earlier = filled & ((1U << lane()) - 1);
    const u32 later = filled & ~1U << lane();
    const i32 own_last = (first + lane()) * kWarp + highest(sites);
    const i32 before = shuffle(own_last, highest(earlier));
    const i32 after = shuffle((first + lane()) * kWarp + lowest(sites), lowest(later));
    const Word own{sites, earlier != 0 ? before : last_site, later != 0 ? after : next_site};
    last_site = shuffle(sites != 0 ? own_last : own.before, kWarp - 1);

    for (i32 turn = 0; turn < kWarp && first + turn < words; turn += kRun) {
      const Word word = shuffle(own, turn + lane() / kLanes);
      const i32 start = (first + turn + lane() / kLanes) * kWarp;
      const int bit = lane() % kLanes * kRun;
      const u32 below = word.sites & ((1U << bit) - 1);
      const u32 above = word.sites & ~1U << (bit + kRun - 1);
      i32 afters[kRun + 1];
      afters[kRun] = above != 0 ? start + lowest(above) : word.after;
#pragma unroll
      for (int k = kRun - 1; k >= 0; --k)
        afters[k] = (word.sites >> bit >> k & 1U) != 0 ? start + bit + k : afters[k + 1];
      i32 site = below != 0 ? start + highest(below) : word.before;
      Pack<Square, kRun> squares;
      Pack<i32, kRun> steps;
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        site = (word.sites >> bit >> k & 1U) != 0 ? start + bit + k : site;
        const auto found = parabolas.between(site, lesser(start + bit + k, width - 1), afters[k]);
        squares.sample[k] = found.square;
        steps.sample[k] = found.steps;
      }
      if (start + bit >= width) continue;
      write(launch.squares, row * width + start + bit, squares);
      if (launch.steps != nullptr) write(launch.steps, row * width + start + bit, steps);
    }
  }
}

/// What it writes in a line that is unsettled does not matter.
template <class Square, int kRun, bool kTracks>
SUMAC_INLINE void search_near(const Args& /*args*/, const DistanceLaunch& launch) {
  const i64 outer = launch.lines.outer;
  const i64 length = launch.lines.length;
  const i64 stride = launch.lines.inner;
  const i64 index = thread_in_grid() * kRun;
  if (index >= outer * length * stride) return;
  const Parabolas<Square> parabolas{static_cast<Square>(launch.weight), launch.unit};
  Pack<Square, kRun> best = read<Square, kRun>(launch.given, index);
  Pack<i32, kRun> steps{};
  const auto may_improve = [&](int step) {
    Square worst = 0;
#pragma unroll
    for (const Square square : best.sample) worst = square > worst ? square : worst;
    return worst >= parabolas.rise(step);
  };
  if (may_improve(1)) {
    const i64 row = index / stride;
    const i64 group = outer == 1 ? 0 : row / length;
    const auto before = static_cast<int>(row - group * length);
    const auto after = static_cast<int>(length) - 1 - before;
    const int farthest = before > after ? before : after;
    // At an end they stay, and with a greater rise cannot be the best.
    const Square* earlier_at = static_cast<const Square*>(launch.given) + index;
    const Square* later_at = earlier_at;
    int step = 1;
    const auto search_to = [&](int last) {
#pragma unroll 1
      for (; step <= lesser(last, farthest) && may_improve(step); ++step) {
        if (step <= before) earlier_at -= stride;
        if (step <= after) later_at += stride;
        const auto earlier = read<Square, kRun>(earlier_at, 0);
        const auto later = read<Square, kRun>(later_at, 0);
        const Square rise = parabolas.rise(step);
#pragma unroll
        for (int k = 0; k < kRun; ++k) {
          Square& square = best.sample[k];
          if (kTracks && step <= before && earlier.sample[k] + rise <= square) steps.sample[k] = -step;
          square = lesser(earlier.sample[k] + rise, square);
          if (kTracks && step <= after && later.sample[k] + rise < square) steps.sample[k] = step;
          square = lesser(later.sample[k] + rise, square);
        }
      }
      return step <= farthest && may_improve(step);
    };
    // Where sites are few, most lines are soon known to be unsettled.
    if (search_to(kNearPlaces / 8)) {
      u8* const unsettled = launch.unsettled + group * stride + index - row * stride;
#pragma unroll
      for (int k = 0; k < kRun; ++k) best.sample[k] = __ldcg(unsettled + k) != 0 ? 0 : best.sample[k];
      const bool gave_up = search_to(kNearPlaces);
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        if (gave_up && best.sample[k] >= parabolas.rise(step)) unsettled[k] = 1;
      }
    }
  }
  put_distances(launch, parabolas, index, best, steps);
}

template <class Square>
SUMAC_INLINE void sweep_lines(const Args& /*args*/, const DistanceLaunch& launch) {
  const Lines& lines = launch.lines;
  const i64 line = thread_in_grid();
  if (line >= lines.outer * lines.inner || launch.unsettled[line] == 0) return;
  const i64 first = line / lines.inner * lines.length * lines.inner + line % lines.inner;
  const Parabolas<Square> parabolas{static_cast<Square>(launch.weight), launch.unit};
  parabolas.sweep(
      lines.length, [&](i64 place) { return read_one<Square>(launch.given, first + place * lines.inner); },
      [&](i64 level) -> u32& { return launch.stacks[first + level * lines.inner]; },
      [&](i64 place, Square square, i32 step) {
        put_distances<Square, 1>(launch, parabolas, first + place * lines.inner, {{square}}, {{step}});
      });
}

}  // namespace sumac::gpu
