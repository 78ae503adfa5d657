// Scans and reductions. With enough lines, one launch does it all. Otherwise each line is cut into chunks, whose
// totals are scanned or totalled in turn.
#include "sumac/backend/gpu/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

int power_of_two_from(i64 count, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<u64>(std::min<i64>(count, most))));
}

int items_across_lines(std::span<const Fold> folds) { return line_items(rounds(folds) ? 1 : state_words(folds)); }

/// Shares whole lines out among threads that take `items` at a time. It depends on the sizes alone, not on the GPU, so
/// that float sums repeat everywhere. If the lines cross layers, a band may begin every `layer` places.
LineLaunch share_out(const Lines& lines, int items, std::optional<i64> layer = {}) {
  const i64 count = lines.outer * lines.inner;
  LineLaunch launch{};
  launch.lines = lines;
  launch.end = lines.length;
  launch.lanes = power_of_two_from(lines.inner, kWarp);
  // A warp reads along the line as far as it does not read across lines.
  const i64 parts = std::max<i64>(divide_up(kEnoughLineThreads, count), kWarp / launch.lanes);
  launch.parts = power_of_two_from(std::min(parts, divide_up(lines.length, items)), kThreads / launch.lanes);

  const i64 round = i64{launch.parts} * items;
  const i64 rounds = divide_up(lines.length, round);
  i64 chunk = lines.length;
  if (count * launch.parts * 2 < kEnoughLineThreads && rounds > kFewRounds) {
    i64 in_chunk = divide_up(rounds, divide_up(4 * kEnoughLineThreads, count * launch.parts));
    // A band is at least a chunk, and the totals of all chunks are carried; this keeps both small.
    if (layer && lines.inner > 1) in_chunk = std::min(in_chunk, std::lround(4 * std::sqrt(lines.length)) / round);
    chunk = round * std::max<i64>(in_chunk, 2);
  }
  launch.cut = Chunks::of(lines.length, layer.value_or(1), chunk);
  launch.chunks = launch.cut.count();
  return launch;
}

i64 blocks_of(const LineLaunch& launch) {
  const i64 chunks = launch.chunks == 1 ? 1 : launch.cut.before(launch.end) - launch.first_chunk;
  return chunks * divide_up(launch.lines.outer * launch.lines.inner, kThreads / launch.parts);
}

/// How the threads of a step take its pixels.
class PixelWalk {
 public:
  PixelWalk(const FoldStep& step, const ScanOrder& order)
      : layers_(step.shape.layers()), crosses_(crosses_layers(step.shape, order.axis)), reverse_(order.reverse) {
    const Lines lines = lines_along(step.shape, order.axis);
    in_layer_ = (crosses_ ? lines.length : lines.outer) / layers_;
    int items = items_across_lines(step.folds);
    int run = 1;
    if (lines.inner == 1) {
      run = std::min(items, kLineRun);
      while (lines.length % run != 0) run /= 2;
      // A thread's items lie side by side, so more than one access of them would scatter the warp's.
      items = std::max(run, 2);
    }
    whole_ = share_out(lines, items, crosses_ ? std::optional(std::lcm<i64>(in_layer_, run)) : std::nullopt);
    const bool stops_after_rounds = whole_.chunks == 1 && lines.inner > 1;
    if (crosses_) grain_ = stops_after_rounds ? i64{whole_.parts} * items : whole_.cut.period / in_layer_;
    // The run, unlike the items, leaves the order as it is.
    while ((uses_coordinates(step.load) || uses_coordinates(step.store)) && step.shape.width % run != 0) run /= 2;
    parameters_ = fmt::format("State, {}, {}, {}, {}", kThreads, items, run, order.reverse);
  }

  /// The arguments that the kernels' templates begin with.
  const std::string& parameters() const { return parameters_; }
  bool is_cut() const { return whole_.chunks > 1; }
  /// The states of the whole image's chunks.
  Lines chunk_lines() const { return {whole_.lines.outer, whole_.chunks, whole_.lines.inner}; }

  LineLaunch launch_of(Band band) const {
    LineLaunch launch = whole_;
    if (crosses_) {
      launch.begin = (reverse_ ? layers_ - band.end() : band.first) * in_layer_;
      launch.end = launch.begin + band.count * in_layer_;
      launch.first_chunk = is_cut() ? launch.cut.before(launch.begin) : 0;
    } else {
      launch.first_outer = band.first * in_layer_;
      launch.lines.outer = band.count * in_layer_;
    }
    return launch;
  }

  /// What goes from band to band: the totals of all chunks if the lines are cut, else a state for each thread.
  std::size_t carried_bytes(std::size_t state_bytes) const {
    if (!crosses_) return 0;
    return state_bytes * (is_cut() ? whole_.chunks * whole_.lines.inner : blocks_of(whole_) * kThreads);
  }

  Task task(const FoldStep& step, std::function<void(Frame&)> run) const {
    const std::size_t state = state_bytes(step.folds);
    const auto states_a_pixel =
        crosses_ ? 0.0 : static_cast<f64>(whole_.chunks) / static_cast<f64>(whole_.lines.length);
    const auto carried = static_cast<f64>(carried_bytes(state));
    return {std::move(run), grain_, grain_, carried, 2 * states_a_pixel * static_cast<f64>(state), carried};
  }

 private:
  i64 layers_;
  bool crosses_;
  bool reverse_;
  /// Places of a line if the lines cross layers, else groups of lines.
  i64 in_layer_ = 1;
  i64 grain_ = 1;
  LineLaunch whole_{};
  std::string parameters_;
};

/// Empty if the band holds whole lines.
Buffer carry_of(const PixelWalk& walk, const LineLaunch& launch, const FoldStep& step, const Frame& frame,
                Device& device) {
  if (launch.begin == 0 && launch.end == launch.lines.length) return {};
  return frame.carried([&] { return device.zeros(walk.carried_bytes(state_bytes(step.folds))); });
}

Source source_of(const FoldStep& step) {
  Source source("lines", step.shape);
  source.add_state(step.folds);
  source.add_load(step);
  source.add_store(step);
  return source;
}

void add_total_kernel(Source& source, const PixelWalk& walk) {
  source.add_kernel("total", kThreads, "LineLaunch", fmt::format("total_pixels<{}, Load>", walk.parameters()));
}

}  // namespace

Lines lines_along(const Shape& shape, Axis axis) {
  const i64 length = line_length(shape, axis);
  const i64 stride = line_stride(shape, axis);
  return {shape.pixels() / (length * stride), length, stride};
}

StateLines::StateLines(Device& device, std::span<const Fold> folds)
    : state_bytes_(state_bytes(folds)), items_(items_across_lines(folds)) {
  Source source("lines", {});
  source.add_state(folds);
  const std::string parameters = fmt::format("State, {}, {}", kThreads, items_);
  source.add_kernel("total", kThreads, "LineLaunch", fmt::format("total_states<{}>", parameters));
  source.add_kernel("scan", kThreads, "LineLaunch", fmt::format("scan_states<{}>", parameters));
  kernels_ = source.compile(device);
  arguments_ = kernels_.bind({}, {});
}

Buffer StateLines::allocate_chunks(const LineLaunch& launch) const {
  return kernels_.device().allocate(launch.lines.outer * launch.chunks * launch.lines.inner * state_bytes_);
}

void StateLines::scan(const Buffer& states, const Lines& lines, i64 outer) const {
  LineLaunch launch = share_out(lines, items_);
  launch.lines.outer = outer;
  launch.states = states.data();
  Buffer carries;
  if (launch.chunks > 1) {
    carries = allocate_chunks(launch);
    launch.chunk_states = carries.data();
    kernels_.launch("total", blocks_of(launch), arguments_, launch);
    scan(carries, {lines.outer, launch.chunks, lines.inner}, outer);
  }
  kernels_.launch("scan", blocks_of(launch), arguments_, launch);
}

Buffer StateLines::total(Buffer states, Lines lines, i64 outer) const {
  while (lines.length > 1) {
    LineLaunch launch = share_out(lines, items_);
    launch.lines.outer = outer;
    const Buffer totals = allocate_chunks(launch);
    launch.states = states.data();
    launch.chunk_states = totals.data();
    kernels_.launch("total", blocks_of(launch), arguments_, launch);
    states = totals;
    lines.length = launch.chunks;
  }
  return states;
}

Task prepare_step(Device& device, const ScanStep& step) {
  const PixelWalk walk(step, step.order);
  Source source = source_of(step);
  source.add_kernel("scan", kThreads, "LineLaunch",
                    fmt::format("scan_pixels<{}, {}, Load, Store>", walk.parameters(), step.order.exclusive));
  add_total_kernel(source, walk);
  std::optional<StateLines> chunks;
  if (walk.is_cut()) chunks.emplace(device, step.folds);

  return walk.task(step, [&device, &step, walk, chunks, kernels = source.compile(device)](Frame& frame) {
    const Arguments arguments = kernels.bind(frame, step.shape);
    LineLaunch launch = walk.launch_of(frame.band);
    const Buffer carry = carry_of(walk, launch, step, frame, device);
    Buffer before;
    if (chunks) {
      before = carry.size() > 0 ? carry : chunks->allocate_chunks(launch);
      launch.chunk_states = before.data();
      kernels.launch("total", blocks_of(launch), arguments, launch);
      // The totals of later bands are still zeros, and reach no chunk of this one.
      if (carry.size() > 0) before = device.copy_of(carry);
      launch.chunk_states = before.data();
      chunks->scan(before, walk.chunk_lines(), launch.lines.outer);
    } else {
      launch.carried = carry.data();
    }
    kernels.launch("scan", blocks_of(launch), arguments, launch);
  });
}

Task prepare_step(Device& device, const ReduceStep& step) {
  const PixelWalk walk(step, {step.axis, false, false});
  Source source = source_of(step);
  add_total_kernel(source, walk);
  source.add_kernel("store", kThreads, "CountLaunch", "store_states<State, Store>");

  return walk.task(step, [&device, &step, walk, chunks = StateLines(device, step.folds),
                          kernels = source.compile(device)](Frame& frame) {
    LineLaunch launch = walk.launch_of(frame.band);
    const Buffer carry = carry_of(walk, launch, step, frame, device);
    Buffer totals = walk.is_cut() && carry.size() > 0 ? carry : chunks.allocate_chunks(launch);
    launch.chunk_states = totals.data();
    if (!walk.is_cut()) launch.carried = carry.data();
    kernels.launch("total", blocks_of(launch), kernels.bind(frame, step.shape), launch);
    if (launch.end < launch.lines.length) return;

    totals = chunks.total(totals, walk.chunk_lines(), launch.lines.outer);
    const Band lines{launch.first_outer * launch.lines.inner, launch.lines.outer * launch.lines.inner};
    kernels.launch("store", divide_up(lines.count, kThreads), kernels.bind(frame, reduced_shape(step.shape, step.axis)),
                   CountLaunch{lines.first, lines.count, totals.data()});
  });
}

}  // namespace sumac::gpu
