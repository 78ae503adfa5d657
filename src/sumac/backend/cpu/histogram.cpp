// Histograms: each task borrows counts of its own, which are added up at the end.
#include <mutex>

#include "sumac/backend/cpu/kernels/counts.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

/// So many pixels cannot overflow a task's counts.
constexpr i64 kMostPixelsInCounts = i64{1} << 31;

class Histograms {
 public:
  Histograms(const HistogramStep& step, const Frame& frame)
      : step_(step), kernels_(count_kernels(step.code_type())), pitch_(pitch_of(step)) {
    for (const Slot slot : step.firsts) firsts_.push_back(*frame.slots[slot].memory.as<u64>());
    if (firsts_.empty()) firsts_.push_back(0);
    totals_.resize(firsts_.size() * step.how.bins);
  }

  static i64 pitch_of(const HistogramStep& step) { return round_up(step.how.bins + 1, kCacheLine) + kBlock / 2; }
  /// Of one histogram, or else one for each.
  static i64 copies_in(const HistogramStep& step) {
    return !step.firsts.empty() ? std::ssize(step.firsts) : step.how.bins <= kMostCopiedBins ? kCountCopies : 1;
  }

  void add(const Routine& load, const Frame& frame, Band pixels) {
    if (uncollected_ + pixels.count > kMostPixelsInCounts) collect();
    uncollected_ += pixels.count;
    parallel_ranges(pixels.count, std::max(kTaskPixels, 2 * pitch_), [&](i64 begin, i64 end) {
      std::vector<u32> counts = borrow();
      Machine machine(load, step_.shape, frame);
      for (i64 done = begin; done < end; done += load.strip) {
        const i64 count = std::min(load.strip, end - done);
        machine.run(pixels.first + done, count);
        count_strip(counts.data(), machine.result(0), count);
      }
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(counts));
    });
  }

  void finish(Frame& frame) {
    collect();
    const i64 bins = step_.how.bins;
    for (std::size_t i = 0; i < step_.counts.size(); ++i) {
      const Buffer counts = Buffer::allocate(bins * sizeof(i64));
      std::copy_n(&totals_[first_equal(i) * bins], bins, counts.as<i64>());
      frame.fill(step_.counts[i], counts);
    }
  }

 private:
  /// Equal histograms are counted once.
  std::size_t first_equal(std::size_t index) const {
    return std::ranges::find(firsts_, firsts_[index]) - firsts_.begin();
  }

  std::vector<u32> borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::vector<u32>(copies_in(step_) * pitch_);
    std::vector<u32> counts = std::move(idle_.back());
    idle_.pop_back();
    return counts;
  }

  void count_strip(u32* counts, const std::byte* codes, i64 count) const {
    const auto [bins, shift] = step_.how;
    if (step_.firsts.empty())
      return kernels_.count_most(counts, copies_in(step_) > 1 ? pitch_ : 0, codes, count, {bins, shift, 0});
    for (std::size_t i = 0; i < firsts_.size(); ++i) {
      if (first_equal(i) == i) kernels_.count_few(counts + i * pitch_, codes, count, {bins, shift, firsts_[i]});
    }
  }

  void collect() {
    const i64 bins = step_.how.bins;
    for (const std::vector<u32>& counts : std::exchange(idle_, {})) {
      for (i64 copy = 0; copy < copies_in(step_); ++copy) {
        i64* const total = &totals_[step_.firsts.empty() ? 0 : copy * bins];
        for (i64 bin = 0; bin < bins; ++bin) total[bin] += counts[copy * pitch_ + bin];
      }
    }
    uncollected_ = 0;
  }

  const HistogramStep& step_;
  CountKernels kernels_;
  i64 pitch_;
  std::vector<u64> firsts_;
  std::vector<i64> totals_;
  i64 uncollected_ = 0;
  std::mutex mutex_;
  std::vector<std::vector<u32>> idle_;
};

}  // namespace

Task task_for(const HistogramStep& step) {
  const auto run = [&step, load = Routine(step.load)](Frame& frame) {
    Histograms& histograms = *frame.carried([&] { return std::make_shared<Histograms>(step, frame); });
    const Band pixels = step.shape.pixels_in(frame.band);
    for (i64 first = pixels.first; first < pixels.end(); first += kMostPixelsInCounts)
      histograms.add(load, frame, {first, std::min(kMostPixelsInCounts, pixels.end() - first)});
    if (frame.band.end() == step.shape.layers()) histograms.finish(frame);
  };
  const i64 counts = Histograms::copies_in(step) * Histograms::pitch_of(step) * (thread_count() + 2);
  return {.run = run, .carried_bytes = static_cast<f64>(counts * sizeof(u32))};
}

}  // namespace sumac::cpu
