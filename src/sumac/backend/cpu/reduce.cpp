// Reductions: each task folds a bundle of whole lines, or, where lines are few, one chunk of them.
#include <algorithm>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/sweep.hpp"

namespace sumac::cpu {
namespace {

class Reduction {
 public:
  Reduction(const ReduceStep& step, const Lines& lines)
      : step_(step), routine_(step, total_sweep(lines), FedLoad::Tallies::InProgram), store_(step.store) {}

  void operator()(Frame& frame) const {
    const Lines lines(step_.shape, {step_.axis}, frame.band);
    const Shape reduced = reduced_shape(step_.shape, step_.axis);
    if (lines.is_cut()) {
      const FoldValues totals = folds_before_chunks(routine_, lines, step_.shape, frame);
      if (!lines.ends()) return;
      Machine store(store_, reduced, frame);
      store_lines(store, lines.numbers(), totals, lines.chunks() * lines.numbers().count);
      return;
    }
    FoldValues* const carried = carried_folds(routine_, lines, frame);
    parallel_ranges(lines.bundles(), lines.bundles_in_task(), [&](i64 begin, i64 end) {
      Machine load(routine_.load.routine, step_.shape, frame);
      std::optional<Machine> store;
      if (lines.ends()) store.emplace(store_, reduced, frame);
      FoldValues totals(routine_, lines.bundle_size());
      for (i64 index = begin; index < end; ++index) {
        const Band bundle = lines.bundle(index);
        carried == nullptr ? totals.clear({0, bundle.count}) : totals.copy({0, bundle.count}, *carried, bundle.first);
        fold_bundle(routine_, load, lines, bundle, 0, totals);
        store ? store_lines(*store, bundle, totals, 0) : carried->copy(bundle, totals, 0);
      }
    });
  }

 private:
  void store_lines(Machine& store, Band lines, const FoldValues& totals, i64 first) const {
    std::array<const std::byte*, kMostFolds> results{};
    for (i64 done = 0; done < lines.count; done += store_.strip) {
      for (std::size_t fold = 0; fold < step_.folds.size(); ++fold) results[fold] = totals.at(fold, first + done);
      store.run(lines.first + done, std::min(store_.strip, lines.count - done), results);
    }
  }

  const ReduceStep& step_;
  SweepRoutine routine_;
  Routine store_;
};

}  // namespace

Task task_for(const ReduceStep& step) {
  const Lines lines(step.shape, {step.axis}, {0, step.shape.layers()});
  return task_along(lines, step, Reduction(step, lines));
}

}  // namespace sumac::cpu
