// Scans: each task sweeps a bundle of lines. Where lines are few, a first pass finds where each chunk starts.
#include <optional>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/sweep.hpp"

namespace sumac::cpu {
namespace {

class Scan {
 public:
  Scan(const ScanStep& step, const Lines& lines)
      : step_(step),
        totals_(step, total_sweep(lines), FedLoad::Tallies::Dropped),
        routine_(step, lines.contiguous() ? Sweep::Along : Sweep::Down, FedLoad::Tallies::InProgram),
        output_(step, step.order) {}

  void operator()(Frame& frame) const {
    const Lines lines(step_.shape, step_.order, frame.band);
    const auto numbers = lines.numbers();
    std::optional<FoldValues> before;
    if (lines.is_cut()) before = folds_before_chunks(totals_, lines, step_.shape, frame);
    FoldValues* const carried = before ? nullptr : carried_folds(routine_, lines, frame);

    parallel_ranges(lines.chunks() * lines.bundles(), lines.bundles_in_task(), [&](i64 begin, i64 end) {
      Sweeper sweeper(routine_, output_, step_.shape, frame);
      FoldValues own(routine_, lines.bundle_size());
      for (i64 task = begin; task < end; ++task) {
        const i64 chunk = task / lines.bundles();
        const Band bundle = lines.bundle(task % lines.bundles());
        if (before) {
          own.copy({0, bundle.count}, *before, chunk * numbers.count + bundle.first - numbers.first);
        } else if (carried == nullptr) {
          own.clear({0, bundle.count});
        }
        const Running running = carried == nullptr ? Running{&own} : Running{carried, bundle.first};
        sweeper.run(lines.tile(bundle, chunk), lines.contiguous() ? running : Running{},
                    lines.contiguous() ? Running{} : running);
      }
    });
  }

 private:
  const ScanStep& step_;
  SweepRoutine totals_;
  SweepRoutine routine_;
  SweepOutput output_;
};

}  // namespace

Task task_for(const ScanStep& step) {
  const Lines lines(step.shape, step.order, {0, step.shape.layers()});
  return task_along(lines, step, Scan(step, lines));
}

}  // namespace sumac::cpu
