// Picking: an array with the best so far of every key, if the keys lie close together; otherwise a sort.
#include <tbb/parallel_sort.h>

#include <algorithm>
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
  /// Calls `function` with each pixel from `begin` to `end` that takes part.
  template <class Function>
  void for_each_candidate(i64 begin, i64 end, Function function) const {
    Machine machine(load_, step_.shape, frame_);
    for (i64 first = begin; first < end; first += load_.strip) {
      const i64 count = std::min(load_.strip, end - first);
      machine.run(pixels_.first + first, count);
      const auto* takes_part = reinterpret_cast<const u8*>(machine.result(0));
      const auto* keys = reinterpret_cast<const u64*>(machine.result(1));
      const auto visit = [&](const auto* ranks) {
        for (i64 i = 0; i < count; ++i) {
          if (takes_part[i] != 0) function(Candidate{keys[i], ranks[i], static_cast<u64>(first + i)});
        }
      };
      narrow_ranks_ ? visit(reinterpret_cast<const u32*>(machine.result(2)))
                    : visit(reinterpret_cast<const u64*>(machine.result(2)));
    }
  }

  /// For each key, the least `score` of its candidates.
  template <class Score>
  std::vector<u64> least_scores(u64 lowest, u64 keys, Score score) const {
    // Threads that share an array keep taking its cache lines from each other, so they have their own if keys are few.
    const i64 pitch = round_up(static_cast<i64>(keys), kCacheLine);
    const i64 copies = std::clamp<i64>(pixels_.count / kPixelsPerDenseKey / pitch, 1, thread_count());
    std::vector<u64> least(copies * pitch, kNone);
    parallel_ranges(pixels_.count, kTaskPixels, [&](i64 begin, i64 end) {
      u64* const best = least.data() + thread_number() % copies * pitch;
      for_each_candidate(begin, end, [lowest, score, best](const Candidate& candidate) {
        improve(best[candidate.key - lowest], score(candidate), std::less{});
      });
    });
    parallel_ranges(static_cast<i64>(keys), kTaskPixels, [&](i64 begin, i64 end) {
      for (i64 copy = 1; copy < copies; ++copy) {
        for (i64 key = begin; key < end; ++key) least[key] = std::min(least[key], least[copy * pitch + key]);
      }
    });
    least.resize(keys);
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
    std::vector<u64> best = least_scores(
        lowest, keys, [&](const Candidate& c) { return c.rank == ranks[c.key - lowest] ? c.index : kNone; });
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
    for_each_candidate(begin, end, [&](const Candidate& candidate) {
      u64& place = recent[candidate.key * kGoldenRatio >> (64 - kRecentKeyBits)];
      if (place == kNone || kept[place].key != candidate.key) {
        place = kept.size();
        kept.push_back(candidate);
      } else if (candidate.rank < kept[place].rank) {
        kept[place] = candidate;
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
