// Scans and reductions. With enough lines, one launch does it all. Otherwise each line is cut into chunks, whose
// totals are scanned or totalled in turn.
#include "sumac/backend/gpu/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

int power_of_two_from(i64 count, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<u64>(std::min<i64>(count, most))));
}

/// Shares the lines out among threads that take `items` at a time. It depends on the sizes alone, not on the GPU, so
/// that float sums repeat everywhere.
LineLaunch share_out(const Lines& lines, int items) {
  const i64 count = lines.outer * lines.inner;
  LineLaunch launch{lines, lines.length, 1, power_of_two_from(lines.inner, kWarp), 1, nullptr, nullptr};
  // A warp reads along the line as far as it does not read across lines.
  const i64 parts = std::max<i64>(divide_up(kEnoughLineThreads, count), kWarp / launch.lanes);
  launch.parts = power_of_two_from(std::min(parts, divide_up(lines.length, items)), kThreads / launch.lanes);

  const i64 round = i64{launch.parts} * items;
  const i64 rounds = divide_up(lines.length, round);
  if (count * launch.parts * 2 < kEnoughLineThreads && rounds > kFewRounds) {
    launch.chunk_length =
        round * std::max<i64>(divide_up(rounds, divide_up(4 * kEnoughLineThreads, count * launch.parts)), 2);
    launch.chunks = divide_up(lines.length, launch.chunk_length);
  }
  return launch;
}

i64 blocks_of(const LineLaunch& launch) {
  return launch.chunks * divide_up(launch.lines.outer * launch.lines.inner, kThreads / launch.parts);
}

Lines chunks_of(const LineLaunch& launch) { return {launch.lines.outer, launch.chunks, launch.lines.inner}; }

/// How the threads of a step take its pixels.
struct PixelWalk {
  LineLaunch launch;
  /// The arguments that the kernels' templates begin with.
  std::string parameters;
};

PixelWalk walk_pixels(const FoldStep& step, const ScanOrder& order) {
  const Lines lines = lines_along(step.shape, order.axis);
  int items = line_items(state_words(step.folds));
  int run = 1;
  if (lines.inner == 1) {
    const bool by_rows = uses_coordinates(step.load) || uses_coordinates(step.store);
    run = std::min(items, kLineRun);
    while (lines.length % run != 0 || (by_rows && step.shape.width % run != 0)) run /= 2;
    // A thread's items lie side by side, so more than one access of them would scatter the warp's.
    items = std::max(run, 2);
  }
  return {share_out(lines, items), fmt::format("State, {}, {}, {}, {}", kThreads, items, run, order.reverse)};
}

Source source_of(const FoldStep& step) {
  Source source("lines", step.shape);
  source.add_state(step.folds);
  source.add_load(step);
  source.add_store(step);
  return source;
}

void add_total_kernel(Source& source, const PixelWalk& walk) {
  source.add_kernel("total", kThreads, "LineLaunch", fmt::format("total_pixels<{}, Load>", walk.parameters));
}

}  // namespace

Lines lines_along(const Shape& shape, Axis axis) {
  switch (axis) {
    case Axis::X: return {shape.height * shape.depth, shape.width, 1};
    case Axis::Y: return {shape.depth, shape.height, shape.width};
    case Axis::Z: return {1, shape.depth, shape.width * shape.height};
    default: return {1, shape.pixels(), 1};
  }
}

StateLines::StateLines(Device& device, std::span<const Fold> folds)
    : state_bytes_(state_bytes(folds)), items_(line_items(state_words(folds))) {
  Source source("lines", {});
  source.add_state(folds);
  const std::string parameters = fmt::format("State, {}, {}", kThreads, items_);
  source.add_kernel("total", kThreads, "LineLaunch", fmt::format("total_states<{}>", parameters));
  source.add_kernel("scan", kThreads, "LineLaunch", fmt::format("scan_states<{}>", parameters));
  kernels_ = source.compile(device);
  Frame no_planes;
  arguments_ = kernels_.bind(no_planes, {});
}

Buffer StateLines::allocate_chunks(const LineLaunch& launch) const {
  return kernels_.device().allocate(launch.lines.outer * launch.chunks * launch.lines.inner * state_bytes_);
}

void StateLines::scan(const Buffer& states, const Lines& lines) const {
  LineLaunch launch = share_out(lines, items_);
  launch.states = states.data();
  Buffer carries;
  if (launch.chunks > 1) {
    carries = allocate_chunks(launch);
    launch.chunk_states = carries.data();
    kernels_.launch("total", blocks_of(launch), arguments_, launch);
    scan(carries, chunks_of(launch));
  }
  kernels_.launch("scan", blocks_of(launch), arguments_, launch);
}

Buffer StateLines::total(Buffer states, Lines lines) const {
  while (lines.length > 1) {
    LineLaunch launch = share_out(lines, items_);
    const Buffer totals = allocate_chunks(launch);
    launch.states = states.data();
    launch.chunk_states = totals.data();
    kernels_.launch("total", blocks_of(launch), arguments_, launch);
    states = totals;
    lines = chunks_of(launch);
  }
  return states;
}

Task prepare_step(Device& device, const ScanStep& step) {
  const PixelWalk walk = walk_pixels(step, step.order);
  Source source = source_of(step);
  source.add_kernel("scan", kThreads, "LineLaunch",
                    fmt::format("scan_pixels<{}, {}, Load, Store>", walk.parameters, step.order.exclusive));
  add_total_kernel(source, walk);
  std::optional<StateLines> chunks;
  if (walk.launch.chunks > 1) chunks.emplace(device, step.folds);

  return [&step, planned = walk.launch, chunks, kernels = source.compile(device)](Frame& frame) {
    const Arguments arguments = kernels.bind(frame, step.shape);
    LineLaunch launch = planned;
    Buffer carries;
    if (chunks) {
      carries = chunks->allocate_chunks(launch);
      launch.chunk_states = carries.data();
      kernels.launch("total", blocks_of(launch), arguments, launch);
      chunks->scan(carries, chunks_of(launch));
    }
    kernels.launch("scan", blocks_of(launch), arguments, launch);
  };
}

Task prepare_step(Device& device, const ReduceStep& step) {
  const PixelWalk walk = walk_pixels(step, {step.axis, false, false});
  Source source = source_of(step);
  add_total_kernel(source, walk);
  source.add_kernel("store", kThreads, "CountLaunch", "store_states<State, Store>");

  return [&step, planned = walk.launch, chunks = StateLines(device, step.folds),
          kernels = source.compile(device)](Frame& frame) {
    LineLaunch launch = planned;
    Buffer totals = chunks.allocate_chunks(launch);
    launch.chunk_states = totals.data();
    kernels.launch("total", blocks_of(launch), kernels.bind(frame, step.shape), launch);
    totals = chunks.total(totals, chunks_of(launch));
    const Shape lines = reduced_shape(step.shape, step.axis);
    kernels.launch("store", divide_up(lines.pixels(), kThreads), kernels.bind(frame, lines),
                   CountLaunch{lines.pixels(), totals.data()});
  };
}

}  // namespace sumac::gpu
