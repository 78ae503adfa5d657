#include "sumac/backend/cpu/window_layout.hpp"

#include <cstring>
#include <utility>

#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

WindowLayout::Core core_for(const Fold& fold, Feed feed, const Triple& radius, i64 height) {
  const bool across_slices = radius[2] > 0;
  WindowLayout::Core core{};
  core.fold = fold;
  core.kernels = window_kernels(fold, feed, across_slices ? WindowRows::Folds : WindowRows::Samples, radius, height);
  core.full_kernels =
      across_slices ? core.kernels : window_kernels(fold, feed, WindowRows::FullSamples, radius, height);
  core.value_bytes = static_cast<i64>(size_of(fold.kind == Fold::Kind::Moments ? DType::F64 : fold.type));
  core.counts = fold == Fold{Fold::Kind::Sum, DType::U32} && feed.kind == Feed::Kind::Plain && feed.type == DType::Bool;
  core.likes_full = core.counts || core.full_kernels.fold != core.kernels.fold;
  return core;
}

}  // namespace

WindowLayout::WindowLayout(const WindowStep& step, const FedLoad& load) {
  for (int axis = 0, kept = 0; axis < 3; ++axis) {
    if (step.shape[axis] == 1) continue;
    if (axis == step.shape.layer_axis()) layer_axis = kept;
    length[kept] = step.shape[axis];
    radius[kept++] = step.radius[axis];
  }
  i64 pixel_bytes = 0;
  for (int first_result = 0; const Fold& fold : step.folds) {
    cores.push_back(core_for(fold, load.sources[cores.size()].feed, radius, length[1]));
    Core& core = cores.back();
    core.first_result = std::exchange(first_result, first_result + fold.results());
    for (const Instruction& instruction : step.store.code) {
      const bool is_own = instruction.core >= core.first_result && instruction.core < first_result;
      if (instruction.kind == Instruction::Kind::Core && is_own)
        core.wanted |= 1U << (instruction.core - core.first_result);
    }
    subtracts &= core.kernels.exchange != nullptr;
    batch_rows = std::max(batch_rows, core.kernels.batch_rows);
    if (!core.counts) pixel_bytes += core.full_kernels.parts * core.value_bytes;
  }

  if (subtracts) batch_rows = 1;
  const i64 column_bytes = std::max<i64>(pixel_bytes, sizeof(u32)) * (2 * radius[1] + 3 * batch_rows);
  const i64 columns =
      std::clamp(kLikedTileToMargin * 2 * radius[0], kWindowBytes / column_bytes, kMostWindowBytes / column_bytes);
  const Triple liked =
      radius[2] > 0 ? Triple{kWindowTileEdge, kWindowTileEdge, kWindowTileEdge} : Triple{columns, kWindowTileRows, 1};
  for (int axis = 0; axis < 3; ++axis) {
    const i64 least = std::max({liked[axis], kTileToMargin * 2 * radius[axis], axis == 0 ? kFewestColumns : 1});
    tile[axis] = divide_up(length[axis], std::max<i64>(length[axis] / least, 1));
  }
  tile[0] = round_up(tile[0], kBlock);

  for (Core& core : cores) {
    core.offset = row_bytes;
    core.pitch = round_up(round_up(reach(0), kBlock) * core.value_bytes, 2 * kCacheLine) + kCacheLine;
    row_bytes += core.kernels.parts * core.pitch;
    if (!subtracts)
      scratch_bytes =
          std::max(scratch_bytes, core.kernels.batch_rows * core.kernels.parts * (core.pitch + kWindowPadding));
  }
  // An odd number of cache lines spreads a column over all the cache's sets.
  row_bytes |= kCacheLine;
}

i64 WindowLayout::worker_bytes() const {
  const i64 slices = radius[2] > 0 ? std::min(2 * radius[2] + 2, length[2]) + 2 : 0;
  return (slices * reach(1) + ring_rows() + batch_rows + 3) * row_bytes + scratch_bytes;
}

Buffer zeroed(i64 bytes) {
  Buffer buffer = Buffer::allocate(bytes);
  std::memset(buffer.data(), 0, bytes);
  return buffer;
}

}  // namespace sumac::cpu
