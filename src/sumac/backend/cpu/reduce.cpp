// Reductions: each task folds a bundle of whole lines, or, where lines are few, one band of them.
#include <algorithm>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/sweep.hpp"

namespace sumac::cpu {
namespace {

class Reduction {
 public:
  explicit Reduction(const ReduceStep& step)
      : step_(step),
        routine_(step, total_sweep(Lines(step.shape, step.axis)), FedLoad::Tallies::InProgram),
        store_(step.store) {}

  void operator()(Frame& frame) const {
    const Lines lines(step_.shape, step_.axis);
    const Shape reduced = reduced_shape(step_.shape, step_.axis);
    if (lines.bands() > 1) {
      const FoldValues totals = running_band_totals(routine_, lines, false, step_.shape, frame);
      Machine store(store_, reduced, frame);
      store_lines(store, {0, lines.count()}, totals, (lines.bands() - 1) * lines.count());
      return;
    }
    parallel_ranges(lines.bundles(), lines.grain(), [&](i64 begin, i64 end) {
      Machine load(routine_.load.routine, step_.shape, frame);
      Machine store(store_, reduced, frame);
      FoldValues totals(routine_, lines.bundle_size());
      for (i64 index = begin; index < end; ++index) {
        fold_bundle(routine_, load, lines, lines.bundle(index), 0, totals);
        store_lines(store, lines.bundle(index), totals, 0);
      }
    });
  }

 private:
  void store_lines(Machine& store, Interval lines, const FoldValues& totals, i64 first) const {
    std::array<const std::byte*, kMostFolds> results{};
    for (i64 done = 0; done < lines.count; done += store_.strip) {
      for (std::size_t fold = 0; fold < step_.folds.size(); ++fold) results[fold] = totals.at(fold, first + done);
      store.run(lines.begin + done, std::min(store_.strip, lines.count - done), results);
    }
  }

  const ReduceStep& step_;
  SweepRoutine routine_;
  Routine store_;
};

}  // namespace

Task task_for(const ReduceStep& step) { return Reduction(step); }

}  // namespace sumac::cpu
