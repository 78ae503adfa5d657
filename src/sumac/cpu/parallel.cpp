#include "sumac/cpu/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>

#include "sumac/cpu/tuning.hpp"

namespace sumac::cpu {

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
  using Range = tbb::blocked_range<i64>;
  const auto run = [&](const Range& range) { body(range.begin() * grain, std::min(count, range.end() * grain)); };
  run_isolated([&] { tbb::parallel_for(Range(0, divide_up(count, grain)), run); });
}

void parallel_each(i64 count, const std::function<void(i64 index)>& body) {
  parallel_ranges(count, 1, [&](i64 begin, i64 end) {
    for (i64 index = begin; index < end; ++index) body(index);
  });
}

void parallel_wavefront(i64 rows, i64 columns, i64 rows_in_flight,
                        const std::function<void(i64 row, i64 column)>& body) {
  // Rows flow through a pipeline whose stages are the columns.
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  i64 next_row = 0;
  auto stages = tbb::make_filter<void, i64>(kInOrder, [&](tbb::flow_control& control) {
    if (next_row == rows) control.stop();
    return next_row++;
  });
  for (i64 column = 0; column + 1 < columns; ++column) {
    stages = stages & tbb::make_filter<i64, i64>(kInOrder, [&body, column](i64 row) {
               body(row, column);
               return row;
             });
  }
  const auto last = tbb::make_filter<i64, void>(kInOrder, [&](i64 row) { body(row, columns - 1); });
  run_isolated([&] { tbb::parallel_pipeline(rows_in_flight, stages & last); });
}

}  // namespace sumac::cpu
