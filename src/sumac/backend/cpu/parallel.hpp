// The ways in which steps share out their work.
#pragma once

#include <atomic>
#include <functional>

#include "sumac/core/samples.hpp"

namespace sumac::cpu {

int thread_count();

/// Runs parallel work apart from the caller's own, as all below do. A failure there cannot cancel it and leave an
/// output silently unfinished, and a thread that waits for it takes up nothing else meanwhile.
void run_isolated(const std::function<void()>& body);

/// Calls `body` with ranges that together make 0 to `count`. Each starts at a multiple of `grain`.
void parallel_ranges(i64 count, i64 grain, const std::function<void(i64 begin, i64 end)>& body);

void parallel_each(i64 count, const std::function<void(i64 index)>& body);

/// Calls `body` for each cell of a grid, after the cell above it and the one to its left. A thread stays in its column
/// for as long as it can.
void parallel_wavefront(i64 rows, i64 columns, const std::function<void(i64 row, i64 column)>& body);

/// Replaces `best`, which other threads share, by `value` if that is better. Most calls only read.
template <class Better>
SUMAC_INLINE void improve(u64& best, u64 value, Better better) {
  const std::atomic_ref shared(best);
  u64 seen = shared.load(std::memory_order_relaxed);
  while (better(value, seen) && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

}  // namespace sumac::cpu
