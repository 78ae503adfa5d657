// Picking: an array with the best so far of every key, if the keys lie close together; otherwise a sort.
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <mutex>

#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

constexpr u64 kNone = std::numeric_limits<u64>::max();

struct Candidate {
  u64 key;
  u64 rank;
  u64 index;

  auto operator<=>(const Candidate&) const = default;
};

/// A strip of pixels.
template <class Rank>
struct Candidates {
  i64 first;
  i64 count;
  const u8* takes_part;
  const u64* keys;
  const Rank* ranks;

  Candidate operator[](i64 i) const { return {keys[i], ranks[i], static_cast<u64>(first + i)}; }
};
template <class Rank>
Candidates(i64, i64, const u8*, const u64*, const Rank*) -> Candidates<Rank>;

/// Lowers the `best` of each key, counted from `lowest`. Few candidates do, and no branch could predict which. So they
/// are first marked in a word, after a loop so short that it has many misses of the cache under way at once.
template <class Rank, class Score>
void lower_scores(u64* best, u64 lowest, bool is_shared, const Candidates<Rank> strip, const Score score) {
  constexpr i64 kMarks = std::numeric_limits<u64>::digits;
  std::array<u64, kLongestStrip> seen;
  const auto best_for = [&](i64 i) { return __atomic_load_n(best + (strip.keys[i] - lowest), __ATOMIC_RELAXED); };
  if (std::memchr(strip.takes_part, 0, strip.count) == nullptr) {
#pragma GCC unroll 4
    for (i64 i = 0; i < strip.count; ++i) seen[i] = best_for(i);
  } else {
    for (i64 i = 0; i < strip.count; ++i) seen[i] = strip.takes_part[i] != 0 ? best_for(i) : 0;
  }
  for (i64 first = 0; first < strip.count; first += kMarks) {
    u64 marks = 0;
#pragma GCC unroll 4
    for (i64 i = std::min(first + kMarks, strip.count) - 1; i >= first; --i)
      marks = 2 * marks + (score(strip[i]) < seen[i] ? 1 : 0);
    for (; marks != 0; marks &= marks - 1) {
      const Candidate candidate = strip[first + std::countr_zero(marks)];
      u64& own = best[candidate.key - lowest];
      if (is_shared) {
        improve(own, score(candidate), std::less{});
      } else {
        own = std::min(own, score(candidate));
      }
    }
  }
}

class Picker {
 public:
  Picker(const PickStep& step, const Routine& load, const Frame& frame)
      : step_(step),
        load_(load),
        frame_(frame),
        pixels_(step.shape.pixels_in(frame.band)),
        narrow_ranks_(step.load.code[step.load.results[2]].type == DType::U32) {}

  /// Their places in the band, in order of key.
  std::vector<u64> winners() const {
    const u64 lowest = *frame_.slots[step_.lowest_key].memory.as<u64>();
    const u64 highest = *frame_.slots[step_.highest_key].memory.as<u64>();
    if (lowest > highest) return {};
    const u64 most_keys = std::max(std::min(kDenseKeys, 4 * pixels_.count), pixels_.count / kPixelsPerDenseKey);
    return highest - lowest < most_keys ? by_array(lowest, highest - lowest + 1) : by_sorting();
  }

 private:
  /// Calls `function` with each strip of the pixels from `begin` to `end`.
  template <class Function>
  void for_each_strip(i64 begin, i64 end, Function function) const {
    Machine machine(load_, step_.shape, frame_);
    for (i64 first = begin; first < end; first += load_.strip) {
      const i64 count = std::min(load_.strip, end - first);
      machine.run(pixels_.first + first, count);
      const auto* takes_part = reinterpret_cast<const u8*>(machine.result(0));
      const auto* keys = reinterpret_cast<const u64*>(machine.result(1));
      if (narrow_ranks_) {
        function(Candidates{first, count, takes_part, keys, reinterpret_cast<const u32*>(machine.result(2))});
      } else {
        function(Candidates{first, count, takes_part, keys, reinterpret_cast<const u64*>(machine.result(2))});
      }
    }
  }

  /// For each key, the least `score` of its candidates. `score` also gets pixels that take no part, with any key.
  template <class Score>
  std::vector<u64> least_scores(u64 lowest, u64 keys, Score score) const {
    std::vector<u64> least(keys, kNone);
    // Threads that share an array keep taking its cache lines from each other, so they have their own if keys are few.
    const bool shares = keys * thread_count() * kPixelsPerOwnKey > static_cast<u64>(pixels_.count);
    tbb::enumerable_thread_specific<Buffer> copies([keys] {
      Buffer copy = Buffer::allocate(keys * sizeof(u64));
      std::fill_n(copy.as<u64>(), keys, kNone);
      return copy;
    });
    parallel_ranges(pixels_.count, kTaskPixels, [&](i64 begin, i64 end) {
      u64* const best = shares ? least.data() : copies.local().template as<u64>();
      for_each_strip(begin, end, [&](const auto& strip) { lower_scores(best, lowest, shares, strip, score); });
    });
    parallel_ranges(static_cast<i64>(keys), divide_up(kTaskPixels, thread_count()), [&](i64 begin, i64 end) {
      for (const Buffer& copy : copies) {
        for (i64 key = begin; key < end; ++key) least[key] = std::min(least[key], copy.as<u64>()[key]);
      }
    });
    return least;
  }

  std::vector<u64> by_array(u64 lowest, u64 keys) const {
    constexpr u64 kIndexMask = std::numeric_limits<u32>::max();
    if (narrow_ranks_ && pixels_.count <= static_cast<i64>(kIndexMask)) {
      // The rank and the index fit in one word, so one pass settles both.
      std::vector<u64> best = least_scores(lowest, keys, [](const Candidate& c) { return c.rank << 32U | c.index; });
      std::erase(best, kNone);
      for (u64& index : best) index &= kIndexMask;
      return best;
    }
    const std::vector<u64> ranks = least_scores(lowest, keys, [](const Candidate& c) { return c.rank; });
    std::vector<u64> best = least_scores(lowest, keys, [&](const Candidate& c) {
      return c.key - lowest < keys && c.rank == ranks[c.key - lowest] ? c.index : kNone;
    });
    std::erase(best, kNone);
    return best;
  }

  std::vector<u64> by_sorting() const {
    std::vector<Candidate> all;
    std::mutex mutex;
    parallel_ranges(pixels_.count, kChunkPixels, [&](i64 begin, i64 end) {
      const std::vector<Candidate> own = likely_winners(begin, end);
      const std::scoped_lock lock(mutex);
      all.insert(all.end(), own.begin(), own.end());
    });
    run_isolated([&] { tbb::parallel_sort(all); });
    std::vector<u64> best;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i == 0 || all[i].key != all[i - 1].key) best.push_back(all[i].index);
    }
    return best;
  }

  /// The candidates less those that lose to a recent one with the same key, which in a label image is nearly all.
  std::vector<Candidate> likely_winners(i64 begin, i64 end) const {
    constexpr u64 kGoldenRatio = 0x9e3779b97f4a7c15;
    std::vector<Candidate> kept;
    std::vector<u64> recent(std::size_t{1} << kRecentKeyBits, kNone);
    const auto consider = [&](const Candidate& candidate) {
      u64& place = recent[candidate.key * kGoldenRatio >> (64 - kRecentKeyBits)];
      if (place == kNone || kept[place].key != candidate.key) {
        place = kept.size();
        kept.push_back(candidate);
      } else if (candidate.rank < kept[place].rank) {
        kept[place] = candidate;
      }
    };
    for_each_strip(begin, end, [&](const auto& strip) {
      for (i64 i = 0; i < strip.count; ++i) {
        if (strip.takes_part[i] != 0) consider(strip[i]);
      }
    });
    return kept;
  }

  const PickStep& step_;
  const Routine& load_;
  const Frame& frame_;
  Band pixels_;
  bool narrow_ranks_;
};

}  // namespace

Task task_for(const PickStep& step) {
  const auto run = [&step, load = Routine(step.load)](Frame& frame) {
    const std::vector<u64> winners = Picker(step, load, frame).winners();
    const Buffer indices = Buffer::allocate(winners.size() * sizeof(i64));
    const i64 first = step.shape.pixels_in(frame.band).first;
    std::ranges::transform(winners, indices.as<u64>(), [first](u64 place) { return first + place; });
    frame.slots[step.indices] = View::list(indices);
  };
  return {.run = run, .pixel_bytes = 3 * sizeof(Candidate)};
}

}  // namespace sumac::cpu
