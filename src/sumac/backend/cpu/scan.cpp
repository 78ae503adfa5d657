// Scans: each task sweeps a bundle of lines. Where lines are few, a first pass finds where each band starts.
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
    const Lines lines(step_.shape, step_.order.axis);
    const bool reverse = step_.order.reverse;
    std::optional<FoldValues> totals;
    if (lines.bands() > 1) totals = running_band_totals(totals_, lines, reverse, step_.shape, frame);

    parallel_ranges(lines.bands() * lines.bundles(), lines.grain(), [&](i64 begin, i64 end) {
      Sweeper sweeper(routine_, output_, step_.shape, frame);
      FoldValues running(routine_, lines.bundle_size());
      for (i64 task = begin; task < end; ++task) {
        const i64 band = task / lines.bundles();
        const Interval bundle = lines.bundle(task % lines.bundles());
        const i64 before = reverse ? band + 1 : band - 1;
        if (before < 0 || before == lines.bands()) {
          running.clear({0, bundle.count});
        } else {
          running.copy({0, bundle.count}, *totals, before * lines.count() + bundle.begin);
        }
        const Running own{&running};
        sweeper.run(lines.tile(bundle, band), lines.contiguous() ? own : Running{},
                    lines.contiguous() ? Running{} : own);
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

Task task_for(const ScanStep& step) { return Scan(step, Lines(step.shape, step.order.axis)); }

}  // namespace sumac::cpu
