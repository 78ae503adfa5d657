// Tables, in one pass: each row's running sum is added to the row above. Threads follow one another along a diagonal
// of tiles, so every sum is made in the order that a single thread would use. Only images too narrow for that are cut
// into bands, whose starting rows take a pass of their own.
#include <algorithm>
#include <optional>

#include "sumac/cpu/parallel.hpp"
#include "sumac/cpu/steps.hpp"
#include "sumac/cpu/sweep.hpp"
#include "sumac/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

class Table {
 public:
  explicit Table(const TableStep& step)
      : step_(step),
        totals_(step, Sweep::Down, FedLoad::Tallies::Dropped),
        routine_(step, Sweep::Table, FedLoad::Tallies::InKernels),
        output_(step) {
    for (const Fold& fold : step.folds) along_.push_back(sweep_kernel(Sweep::Along, fold, {.type = fold.type}));
  }

  void operator()(Frame& frame) const {
    const Lines lines(step_.shape, Axis::Y);
    std::optional<FoldValues> totals;
    if (lines.bands() > 1) totals = running_band_totals(totals_, lines, false, step_.shape, frame);

    const i64 parts = lines.bands() * step_.shape.depth;
    parallel_ranges(parts, divide_up(kTaskPixels, step_.shape.pixels() / parts), [&](i64 begin, i64 end) {
      Sweeper sweeper(routine_, output_, step_.shape, frame);
      FoldValues above(routine_, step_.shape.width);
      FoldValues carries(routine_, std::min(step_.shape.height, kMostColumns));
      for (i64 part = begin; part < end; ++part) {
        const i64 band = part % lines.bands();
        const Interval columns{part / lines.bands() * step_.shape.width, step_.shape.width};
        if (band == 0) {
          above.clear({0, columns.count});
        } else {
          sum_along(above, *totals, (band - 1) * lines.count() + columns.begin);
        }
        if (lines.bundle_size() == columns.count) {
          sweep_alone(sweeper, lines.tile(columns, band), carries, above);
        } else {
          sweep_together(frame, lines.tile(columns, band), lines.bundle_size(), above);
        }
      }
    });
  }

 private:
  /// Makes a row of the table from the totals of the columns above it.
  void sum_along(FoldValues& row, const FoldValues& totals, i64 first) const {
    for (std::size_t fold = 0; fold < along_.size(); ++fold) {
      alignas(u64) std::byte zero[sizeof(u64)]{};
      along_[fold](
          {.samples = {totals.at(fold, first)}, .columns = step_.shape.width, .carries = zero, .out = row.at(fold, 0)});
    }
  }

  static void sweep_alone(Sweeper& sweeper, const Tile& all, FoldValues& carries, FoldValues& above) {
    for (i64 row = 0; row < all.rows; row += kMostColumns) {
      const i64 rows = std::min(kMostColumns, all.rows - row);
      carries.clear({0, rows});
      sweeper.run({all.first + row * all.pitch, rows, all.columns, all.pitch}, {&carries}, {&above});
    }
  }

  void sweep_together(const Frame& frame, const Tile& all, i64 columns_each, FoldValues& above) const {
    const i64 rows_each = std::min(divide_up(kTaskPixels, columns_each), divide_up(all.rows, 4L * thread_count()));
    FoldValues carries(routine_, all.rows);
    carries.clear({0, all.rows});
    const auto sweep_tile = [&](i64 down, i64 across) {
      const i64 y = down * rows_each;
      const i64 x = across * columns_each;
      const Tile tile{all.first + y * all.pitch + x, std::min(rows_each, all.rows - y),
                      std::min(columns_each, all.columns - x), all.pitch};
      Sweeper(routine_, output_, step_.shape, frame).run(tile, {&carries, y}, {&above, x});
    };
    parallel_wavefront(divide_up(all.rows, rows_each), divide_up(all.columns, columns_each), sweep_tile);
  }

  const FoldStep& step_;
  SweepRoutine totals_;
  SweepRoutine routine_;
  SweepOutput output_;
  std::vector<SweepKernel> along_;
};

}  // namespace

Task task_for(const TableStep& step) {
  if (step.shape.width > 1 && step.shape.height > 1) return Table(step);
  // The table of a single row or column is its scan.
  const ScanOrder order{.axis = step.shape.width == 1 ? Axis::Y : Axis::X};
  const auto scan = std::make_shared<ScanStep>(ScanStep{step, order});
  return [scan, task = task_for(*scan)](Frame& frame) { task(frame); };
}

}  // namespace sumac::cpu
