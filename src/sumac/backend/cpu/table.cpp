// Tables: each row's running sum is added to the row above. An image is cut into bands that its shape alone decides.
// A thread totals a band's columns, passes the running totals to the next band, and reads its own again from the cache.
// Images too short for bands, and wide ones of integers, are swept by threads that follow one another along a diagonal.
#include <algorithm>
#include <atomic>
#include <thread>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/sweep.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

class Table {
 public:
  explicit Table(const TableStep& step)
      : step_(step),
        totals_(step, Sweep::Down, FedLoad::Tallies::Dropped, true),
        routine_(step, Sweep::Table, FedLoad::Tallies::InKernels, true),
        output_(step) {
    for (const Fold& fold : step.folds) along_.push_back(sweep_kernel(Sweep::Along, fold, {.type = fold.type}));
  }

  void operator()(Frame& frame) const {
    const auto [width, height, depth] = step_.shape;
    // Integers add up alike in any order, so a few threads may spare themselves the bands' totals.
    const bool by_columns = is_integer(step_.folds.front().type) && width >= kWideColumns * thread_count();
    if (!by_columns && depth < kFewestTasks && height >= kFewestTasks * kFewestBandRows) {
      const i64 most_rows = std::min(kBandPixels / width, divide_up(height, kWantedBands));
      sweep_bands(frame, Lines(step_.shape, Axis::Y, std::max({most_rows, kFewestBandRows, kTaskPixels / width})));
      return;
    }
    const Lines lines(step_.shape, Axis::Y, height);
    parallel_ranges(depth, divide_up(kTaskPixels, width * height), [&](i64 begin, i64 end) {
      Worker worker(*this, frame);
      for (i64 slice = begin; slice < end; ++slice) {
        const Tile tile = lines.tile({slice * width, width}, 0);
        worker.above.clear({0, width});
        if (lines.bundle_size() == width) {
          worker.sweep(tile);
        } else {
          sweep_together(frame, tile, lines.bundle_size(), worker.above);
        }
      }
    });
  }

 private:
  struct Worker {
    Worker(const Table& table, const Frame& frame)
        : sweeper(table.routine_, table.output_, table.step_.shape, frame),
          above(table.routine_, table.step_.shape.width),
          carries(table.routine_, std::min(table.step_.shape.height, kMostColumns)) {}

    void sweep(const Tile& all, std::optional<i64> fetch_ahead = {}) {
      for (i64 row = 0; row < all.rows; row += kMostColumns) {
        const i64 rows = std::min(kMostColumns, all.rows - row);
        carries.clear({0, rows});
        sweeper.run({all.first + row * all.pitch, rows, all.columns, all.pitch}, {&carries}, {&above}, fetch_ahead);
      }
    }

    Sweeper sweeper;
    /// The table's row above the next one to be swept.
    FoldValues above;
    FoldValues carries;
  };

  void sweep_bands(const Frame& frame, const Lines& lines) const {
    const i64 width = step_.shape.width;
    const i64 parts = lines.bands() * step_.shape.depth;
    FoldValues running(totals_, width);
    // Bands are claimed in order, so the one that a thread waits for is always under way.
    std::atomic<i64> claimed = 0;
    std::atomic<i64> turn = 0;
    const i64 threads = std::min<i64>(thread_count(), parts);
    parallel_each(threads, [&](i64 /*thread*/) {
      Worker worker(*this, frame);
      Machine load(totals_.load.routine, step_.shape, frame);
      FoldValues own(totals_, width);
      for (i64 part = claimed++; part < parts; part = claimed++) {
        const i64 band = part % lines.bands();
        const Interval columns{part / lines.bands() * width, width};
        const bool is_last = band + 1 == lines.bands();
        if (!is_last) fold_bundle(totals_, load, lines, columns, band, own);
        // A sleeping thread would wake too slowly: every later band waits on this one.
        while (turn != part) std::this_thread::yield();
        for (std::size_t fold = 0; band > 0 && !is_last && fold < along_.size(); ++fold) {
          totals_.cores[fold].join({.samples = {running.at(fold, 0)}, .columns = width, .above = own.at(fold, 0)});
        }
        std::swap(own, running);
        turn = part + 1;
        if (band == 0) own.clear({0, width});
        sum_along(worker.above, own);
        // While this band is written, the one that this thread will probably take next is read.
        const Tile tile = lines.tile(columns, band);
        worker.sweep(tile, threads * tile.rows * width);
      }
    });
  }

  /// Makes a row of the table from the totals of the columns above it.
  void sum_along(FoldValues& row, const FoldValues& totals) const {
    for (std::size_t fold = 0; fold < along_.size(); ++fold) {
      alignas(u64) std::byte zero[sizeof(u64)]{};
      along_[fold](
          {.samples = {totals.at(fold, 0)}, .columns = step_.shape.width, .carries = zero, .out = row.at(fold, 0)});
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
