#include "sumac/backend/cpu/window_layout.hpp"

#include <cstring>

#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {

WindowLayout::WindowLayout(const WindowStep& step, const FedLoad& load) {
  for (int axis = 0, kept = 0; axis < 3; ++axis) {
    if (step.shape[axis] == 1) continue;
    if (axis == step.shape.layer_axis()) layer_axis = kept;
    length[kept] = step.shape[axis];
    radius[kept++] = step.radius[axis];
  }
  i64 pixel_bytes = 0;
  for (const Fold& fold : step.folds) {
    const i64 value_bytes = static_cast<i64>(size_of(fold.kind == Fold::Kind::Moments ? DType::F64 : fold.type));
    const Feed feed = load.sources[cores.size()].feed;
    const bool counts =
        fold == Fold{Fold::Kind::Sum, DType::U32} && feed.kind == Feed::Kind::Plain && feed.type == DType::Bool;
    cores.push_back({fold, window_kernels(fold, feed), value_bytes, 0, 0, counts});
    pixel_bytes += cores.back().kernels.parts * value_bytes;
    subtracts &= cores.back().kernels.exchange != nullptr;
  }

  batch_rows = subtracts ? 1 : kWindowLanes;
  const i64 rows_kept = 2 * radius[1] + 1 + 2 * batch_rows;
  const Triple liked = radius[2] > 0 ? Triple{kWindowTileEdge, kWindowTileEdge, kWindowTileEdge}
                                     : Triple{kWindowBytes / (pixel_bytes * rows_kept), kWindowTileRows, 1};
  for (int axis = 0; axis < 3; ++axis) {
    const i64 least = std::max({liked[axis], kTileToMargin * 2 * radius[axis], axis == 0 ? kFewestColumns : 1});
    tile[axis] = divide_up(length[axis], std::max<i64>(length[axis] / least, 1));
  }
  tile[0] = round_up(tile[0], kBlock);

  for (Core& core : cores) {
    core.offset = row_bytes;
    core.pitch = round_up(round_up(reach(0), kBlock) * core.value_bytes, 2 * kCacheLine) + kCacheLine;
    row_bytes += core.kernels.parts * core.pitch;
    const i64 places = tile[0] + 2 * (radius[0] + kWindowLanes);
    scratch_bytes = std::max(scratch_bytes, places * kWindowLanes * core.kernels.parts * core.value_bytes);
  }
}

i64 WindowLayout::worker_bytes() const {
  const auto items = [&](int axis) { return std::min(2 * radius[axis] + 2, length[axis]) + 2; };
  return ((radius[2] > 0 ? items(2) * reach(1) : 0) + items(1) + batch_rows) * row_bytes + scratch_bytes;
}

Buffer zeroed(i64 bytes) {
  Buffer buffer = Buffer::allocate(bytes);
  std::memset(buffer.data(), 0, bytes);
  return buffer;
}

}  // namespace sumac::cpu
