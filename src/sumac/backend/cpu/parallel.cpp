#include "sumac/backend/cpu/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/core/interruption.hpp"

namespace sumac::cpu {
namespace {

using Range = tbb::blocked_range<i64>;

/// A range may take many seconds, so it is done in pieces, which grow until they take some milliseconds.
void for_range_interruptibly(Range all, const std::function<void(const Range&)>& body) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kLongEnough(10);
  constexpr i64 kGrowth = 8;
  std::atomic<i64> piece = 1;
  tbb::task_group_context context;
  const auto in_pieces = [&](const Range& range) {
    for (i64 begin = range.begin(); begin < range.end() && !context.is_group_execution_cancelled();) {
      Interruptible::ask();
      // Other threads may wait for what the body has begun.
      const Interruptible not_within(nullptr);
      const i64 size = piece;
      const i64 end = std::min(begin + size, range.end());
      const Clock::time_point start = Clock::now();
      body(Range(begin, end));
      if (end - begin == size && Clock::now() - start < kLongEnough) piece = size * kGrowth;
      begin = end;
    }
  };
  tbb::parallel_for(all, in_pieces, context);
}

}  // namespace

void run_isolated(const std::function<void()>& body) {
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] { tbb::task_group(context).run_and_wait(body); });
}

int thread_count() {
  const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(allowed, tbb::this_task_arena::max_concurrency()));
}

void parallel_ranges(i64 count, i64 grain, const std::function<void(i64 begin, i64 end)>& body) {
  if (count <= grain) {
    if (count > 0) body(0, count);
    return;
  }
  const auto run = [&](const Range& range) { body(range.begin() * grain, std::min(count, range.end() * grain)); };
  const Range all(0, divide_up(count, grain));
  run_isolated([&] { Interruptible::is_in_force() ? for_range_interruptibly(all, run) : tbb::parallel_for(all, run); });
}

void parallel_each(i64 count, const std::function<void(i64 index)>& body) {
  parallel_ranges(count, 1, [&](i64 begin, i64 end) {
    for (i64 index = begin; index < end; ++index) body(index);
  });
}

void parallel_wavefront(i64 rows, i64 columns, const std::function<void(i64 row, i64 column)>& body) {
  // Of the two cells that a cell waits for, the one that finishes last starts it.
  std::vector<std::atomic<bool>> half_ready(rows * columns);
  const auto is_ready = [&](i64 row, i64 column) {
    return row == 0 || column == 0 || half_ready[row * columns + column].exchange(true);
  };
  run_isolated([&] {
    tbb::task_group tasks;
    const std::function<void(i64, i64)> go_down = [&](i64 row, i64 column) {
      do {
        body(row, column);
        if (column + 1 < columns && is_ready(row, column + 1))
          tasks.run([&go_down, row, column] { go_down(row, column + 1); });
        ++row;
      } while (row < rows && is_ready(row, column));
    };
    tasks.run_and_wait([&] { go_down(0, 0); });
  });
}

}  // namespace sumac::cpu
