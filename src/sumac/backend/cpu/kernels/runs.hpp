// Loops over the runs of one row, for labelling.
#pragma once

#include <atomic>
#include <cstddef>

#include "sumac/backend/runs.hpp"

namespace sumac::cpu {

struct SharedParents {
  u32* parents;

  u32 load(u32 run) const { return std::atomic_ref(parents[run]).load(std::memory_order_relaxed); }
  void store(u32 run, u32 parent) const { std::atomic_ref(parents[run]).store(parent, std::memory_order_relaxed); }
  u32 link(u32 root, u32 parent) const {
    u32 seen = root;
    std::atomic_ref(parents[root]).compare_exchange_strong(seen, parent, std::memory_order_relaxed);
    return seen;
  }
};

struct RunRow {
  const u64* inside;
  const u64* starts;
  u32 first_run;
  /// Null if all runs may join.
  const std::byte* values;
};

struct RunKernels {
  /// Turns a row's breaks, if it `has_breaks`, into the starts of its runs. Gives their number.
  u32 (*find)(const u64* inside, u64* starts, i64 words, bool has_breaks);
  void (*join)(const RunRow& own, const RunRow& other, i64 words, bool diagonal, i64 value_bytes, u32* parents);
  /// Writes a row of labels: `before` plus each run's entry in `numbers`, and 0 between them.
  void (*paint)(std::byte* out, const RunRow& row, i64 width, const u32* numbers, u64 before, bool streams);
};

RunKernels run_kernels(std::size_t label_bytes);

}  // namespace sumac::cpu
