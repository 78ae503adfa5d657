// Lists the pixels that have a row, in any order, to be sorted; and picks ranks from the sorted list.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"
#include "sumac/graph/accumulators.hpp"

namespace sumac::gpu {

template <class Code>
struct RowAndCode {
  u32 row;
  Code code;
};

template <class Code, class Load>
SUMAC_INLINE void list_codes(const Args& args, const OrderLaunch& launch) {
  RowAndCode<Code> pixel[1];
  Load().run(args, site_of(args, launch.first + lesser(thread_in_grid(), launch.count - 1)), pixel, true);
  const auto [row, code] = pixel[0];
  const bool has_row = row != measure::kNoRow && thread_in_grid() < launch.count;
  const u32 lanes = __ballot_sync(~0U, has_row);
  if (lanes == 0) return;
  u64 place = lane() == 0 ? atomicAdd(reinterpret_cast<Atomic*>(launch.listed), static_cast<Atomic>(__popc(lanes))) : 0;
  place = shuffle(place, 0) + __popc(lanes & ((1U << lane()) - 1));
  if (!has_row) return;
  constexpr bool kShares = sizeof(Code) == sizeof(u32);
  launch.codes[place] = kShares ? u64{row} << 32U | code : code;
  if (!kShares) launch.rows[place] = row;
}

template <class Code>
SUMAC_INLINE void pick_codes(const Args& /*args*/, const OrderLaunch& launch) {
  const i64 row = thread_in_grid();
  if (row >= launch.count) return;
  const i64 place = launch.starts[row] + launch.ranks[row];
  launch.found[row] = place < launch.starts[row + 1] ? static_cast<Code>(launch.codes[place]) : 0;
}

}  // namespace sumac::gpu
