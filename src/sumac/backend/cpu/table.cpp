// Tables: each row's running sum is added to the row above. An image is cut into chunks of rows that its shape alone
// decides. A thread totals a chunk's columns, passes the running totals to the next, and reads its own again from the
// cache. Images too short for chunks, and wide ones of integers, are swept by threads that follow one another along a
// diagonal. So is a volume, where each thread takes some rows through the slices.
#include <algorithm>
#include <atomic>
#include <thread>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/sweep.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

/// Such slices add in one order, whether or not their step goes on along z.
bool has_large_slices(const Shape& shape) { return shape.is_volume() && shape.layer_pixels() >= kLargeSlice; }
bool has_lines_for_slices(const Shape& shape) { return shape.width == 1 || shape.height == 1; }

/// Nothing if the table is swept without chunks.
std::optional<i64> chunk_rows(const TableStep& step) {
  const auto [width, height, depth] = step.shape;
  // Integers add up alike in any order, so a few threads may spare themselves the chunks' totals.
  const bool by_columns = is_integer(step.folds.front().type) && width >= kWideColumns * thread_count();
  if (has_large_slices(step.shape)) return std::nullopt;
  if (by_columns || depth >= kFewestTasks || height < kFewestTasks * kFewestChunkRows) return std::nullopt;
  const i64 most_rows = std::min(kChunkPixels / width, divide_up(height, kWantedChunks));
  return std::max({most_rows, kFewestChunkRows, kTaskPixels / width});
}

class Table {
 public:
  explicit Table(const TableStep& step)
      : step_(step),
        totals_(step, Sweep::Down, FedLoad::Tallies::Dropped, step.points),
        routine_(step, Sweep::Table, FedLoad::Tallies::InKernels, step.points),
        output_(step),
        chunk_rows_(chunk_rows(step)) {
    for (const Fold& fold : step.folds) along_.push_back(sweep_kernel(Sweep::Along, fold, {.type = fold.type}));
  }

  void operator()(Frame& frame) const {
    if (step_.through_slices || has_lines_for_slices(step_.shape)) return sweep_volume(frame);
    const i64 width = step_.shape.width;
    const Lines lines(step_.shape, {Axis::Y}, frame.band, chunk_rows_.value_or(step_.shape.height));
    if (lines.is_cut()) return sweep_chunks(frame, lines);
    FoldValues* const carried = carried_folds(routine_, lines, frame);
    const Band columns = lines.numbers();
    parallel_ranges(columns.count / width, divide_up(kTaskPixels, width * step_.shape.height), [&](i64 begin, i64 end) {
      Worker worker(*this, frame);
      for (i64 slice = begin; slice < end; ++slice) {
        const Tile tile = lines.tile({columns.first + slice * width, width}, 0);
        carried == nullptr ? worker.above.clear({0, width}) : worker.above.copy({0, width}, *carried, 0);
        if (lines.bundle_size() == width) {
          worker.sweep(tile);
        } else {
          sweep_together(frame, tile, lines.bundle_size(), worker.above);
        }
        if (carried != nullptr) carried->copy({0, width}, worker.above, 0);
      }
    });
  }

  /// As Task::grain.
  i64 grain() const { return step_.shape.is_volume() ? 1 : chunk_rows_.value_or(1); }

 private:
  struct Worker {
    Worker(const Table& table, const Frame& frame)
        : sweeper(table.routine_, table.output_, table.step_.shape, frame),
          above(table.routine_, table.step_.shape.width),
          carries(table.routine_, std::min(table.step_.shape.height, kMostColumns)) {}

    void sweep(const Tile& all, std::optional<i64> fetch_ahead = {}) { sweep(all, {&above}, fetch_ahead, {}); }

    void sweep(const Tile& all, Running columns, std::optional<i64> fetch_ahead, Running slices) {
      for (i64 row = 0; row < all.rows; row += kMostColumns) {
        const i64 rows = std::min(kMostColumns, all.rows - row);
        carries.clear({0, rows});
        sweeper.run({all.first + row * all.pitch, rows, all.columns, all.pitch}, {&carries}, columns, fetch_ahead,
                    {slices.values, slices.first + row * all.pitch});
      }
    }

    Sweeper sweeper;
    /// The table's row above the next one to be swept.
    FoldValues above;
    FoldValues carries;
  };

  void sweep_chunks(const Frame& frame, const Lines& lines) const {
    const i64 width = step_.shape.width;
    const i64 parts = lines.chunks() * (lines.numbers().count / width);
    // The totals of the columns above the next chunk.
    FoldValues& running = frame.carried([&] { return FoldValues(totals_, width); });
    // Chunks are claimed in order, so the one that a thread waits for is always under way.
    std::atomic<i64> claimed = 0;
    std::atomic<i64> turn = 0;
    const i64 threads = std::min<i64>(thread_count(), parts);
    parallel_each(threads, [&](i64 /*thread*/) {
      Worker worker(*this, frame);
      Machine load(totals_.load.routine, step_.shape, frame);
      FoldValues own(totals_, width);
      for (i64 part = claimed++; part < parts; part = claimed++) {
        const i64 chunk = part % lines.chunks();
        const Band columns{lines.numbers().first + part / lines.chunks() * width, width};
        const bool is_first = chunk == 0 && lines.begins();
        const bool is_last = chunk + 1 == lines.chunks() && lines.ends();
        own.clear({0, width});
        if (!is_last) fold_bundle(totals_, load, lines, columns, chunk, own);
        // A sleeping thread would wake too slowly: every later chunk waits on this one.
        while (turn != part) std::this_thread::yield();
        for (std::size_t fold = 0; !is_first && !is_last && fold < along_.size(); ++fold) {
          totals_.cores[fold].join({.samples = {running.at(fold, 0)}, .columns = width, .above = own.at(fold, 0)});
        }
        std::swap(own, running);
        turn = part + 1;
        if (is_first) own.clear({0, width});
        sum_along(worker.above, own);
        // While this chunk is written, the one that this thread will probably take next is read.
        const Tile tile = lines.tile(columns, chunk);
        worker.sweep(tile, threads * tile.rows * width);
      }
    });
  }

  /// The running sums of a thread's rows stay in its cache, so the table is written only once.
  void sweep_volume(const Frame& frame) const {
    const Shape& shape = step_.shape;
    const Band band = frame.band;
    const i64 rows_each = std::min(divide_up(shape.height, thread_count()), divide_up(kTaskPixels, shape.width));
    const i64 slices_each = divide_up(kTaskPixels, rows_each * shape.width);
    FoldValues* const sums =
        step_.through_slices ? &frame.carried([&] { return FoldValues(routine_, shape.layer_pixels()); }) : nullptr;
    FoldValues above(routine_, band.count * shape.width);
    const auto sweep_block = [&](i64 deep, i64 down) {
      const Band rows = Band::between(down * rows_each, std::min((down + 1) * rows_each, shape.height));
      const Band pixels{rows.first * shape.width, rows.count * shape.width};
      Worker worker(*this, frame);
      for (i64 i = deep * slices_each; i < std::min((deep + 1) * slices_each, band.count); ++i) {
        if (rows.first == 0) above.clear({i * shape.width, shape.width});
        if (sums != nullptr && band.first + i == 0) sums->clear(pixels);
        worker.sweep({(band.first + i) * shape.layer_pixels() + pixels.first, rows.count, shape.width, shape.width},
                     {&above, i * shape.width}, shape.layer_pixels(), {sums, pixels.first});
      }
    };
    parallel_wavefront(divide_up(band.count, slices_each), divide_up(shape.height, rows_each), sweep_block);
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

  const TableStep& step_;
  SweepRoutine totals_;
  SweepRoutine routine_;
  SweepOutput output_;
  std::optional<i64> chunk_rows_;
  std::vector<SweepKernel> along_;
};

}  // namespace

Task task_for(const TableStep& step) {
  if (!has_lines_for_slices(step.shape) || has_large_slices(step.shape)) {
    const Table table(step);
    const auto row_of_sums = static_cast<f64>(step.folds.size() * step.shape.width * sizeof(u64));
    return {.run = table,
            .grain = table.grain(),
            .liked_layers = table.grain() * thread_count(),
            .fixed_bytes = 2 * row_of_sums * thread_count(),
            .pixel_bytes = has_large_slices(step.shape) ? row_of_sums / static_cast<f64>(step.shape.layer_pixels()) : 0,
            .carried_bytes = row_of_sums * static_cast<f64>(step.through_slices ? step.shape.height : 1)};
  }
  // The table of a single row or column is its scan.
  const ScanOrder order{.axis = step.shape.width == 1 ? Axis::Y : Axis::X};
  const auto scan = std::make_shared<ScanStep>(ScanStep{step, order});
  Task task = task_for(*scan);
  task.run = [scan, run = std::move(task.run)](Frame& frame) { run(frame); };
  return task;
}

}  // namespace sumac::cpu
