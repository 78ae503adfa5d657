// A window is one pass over tiles if its radii on x and y are small, and otherwise one pass for each axis.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "sumac/codegen/lines.hpp"
#include "sumac/codegen/steps.hpp"
#include "sumac/codegen/tuning.hpp"

namespace sumac::gpu {
namespace {

struct TileShape {
  int threads;
  int down;
  int across;
};

/// The largest tile whose states fit the 48 KB of shared memory that every GPU gives a block.
TileShape tile_for(int words) {
  if (words <= 2) return {256, tuned("T_WIN_DOWN", 16), tuned("T_WIN_ACROSS", 8)};
  if (words <= 4) return {tuned("T_WIN_THREADS", 256), tuned("T_WIN_DOWN", 8), tuned("T_WIN_ACROSS", 8)};
  if (words <= 9) return {256, 4, 4};
  return {words <= 16 ? 256 : tuned("T_WIN_THREADS", 128), tuned("T_WIN_DOWN", 3), tuned("T_WIN_ACROSS", 3)};
}

int group_for(int words) { return words <= 4 ? 8 : words <= 16 ? 4 : 2; }

struct Pass {
  /// Without one, it is the pass over tiles.
  std::optional<Axis> axis;
  std::string name;
  int group = 0;
};

class WindowTask {
 public:
  WindowTask(Device& device, const WindowStep& step)
      : step_(&step), words_(state_words(step.folds)), tile_(tile_for(words_)) {
    const auto [rx, ry, rz] = step.radius;
    // A tile's cost a pixel grows with the radius, until the passes through memory are the cheaper.
    const bool tiled = std::max(rx, ry) <= i64{4} * tile_.across && (rx > 0 || ry > 0 || rz == 0);
    if (tiled) passes_.push_back({std::nullopt, "tiles", 0});
    for (int axis = tiled ? 2 : 0; axis < 3; ++axis) {
      const i64 span = 2 * step.radius.at(axis) + 1;
      const int group = axis == 0 ? tuned("T_WIN_GX", group_for(words_)) : tuned("T_WIN_GY", group_for(words_));
      if (span > 1)
        passes_.push_back(
            {static_cast<Axis>(axis), std::string(1, "xyz"[axis]), static_cast<int>(std::min<i64>(group, span))});
    }

    Source source("window", step.shape);
    source.add_state(step.folds);
    source.add_load(step);
    source.add_store(step);
    for (const Pass& pass : passes_) add_kernels(source, pass);
    if (std::ranges::any_of(passes_,
                            [&](const Pass& pass) { return pass.axis && slides_totals(pass.group, span_of(pass)); })) {
      add_line_kernels(source, "coarse", group_for(words_), 1, "NoState", "NoState");
    }
    kernels_ = source.compile(device);
  }

  void operator()(Frame& frame) const {
    const Arguments arguments = kernels_.bind(frame, step_->shape);
    Planes source;
    for (const Pass& pass : passes_) {
      const Planes sink = &pass == &passes_.back() ? Planes{} : allocate(step_->shape.pixels());
      if (pass.axis) {
        SlideLaunch launch{};
        launch.lines = lines_along(step_->shape, *pass.axis);
        launch.outputs = launch.lines.length;
        launch.span = span_of(pass);
        launch.offset = -(launch.span / 2);
        launch.source = source.view;
        launch.sink = sink.view;
        slide(pass.name, pass.group, arguments, launch);
      } else {
        const i64 tile_width = (tile_.threads - 2 * step_->radius[0]) / tile_.across * tile_.across;
        const TileLaunch launch{divide_up(step_->shape.width, tile_width), divide_up(step_->shape.height, tile_.down),
                                sink.view};
        kernels_.launch("tiles", launch.tiles_across * launch.tiles_down * step_->shape.depth, arguments, launch);
      }
      source = sink;
    }
  }

 private:
  struct Planes {
    Buffer memory;
    WordPlanes view{};
  };

  i64 span_of(const Pass& pass) const { return 2 * step_->radius.at(static_cast<std::size_t>(*pass.axis)) + 1; }

  /// The chunks that lie wholly within what a group shares.
  static i64 whole_chunks(int group, i64 span) { return span / group - 1; }
  /// Beyond this many chunks, their totals are themselves slid over, which keeps the cost a pixel bounded.
  static bool slides_totals(int group, i64 span) {
    return whole_chunks(group, span) > tuned("T_WIN_DIRECT", 4) * i64{group};
  }

  /// How many consecutive outputs of `count` a thread writes in one access.
  int run_of(int count, bool is_last) const {
    int run = is_last ? std::min(widest_run(step_->store), 8) : 4;
    while (count % run != 0 || step_->shape.width % run != 0) run /= 2;
    return run;
  }

  void add_kernels(Source& source, const Pass& pass) const {
    const bool is_last = &pass == &passes_.back();
    const char* load = &pass == &passes_.front() ? "Load" : "NoState";
    const char* store = is_last ? "Store" : "NoState";
    if (pass.axis) {
      add_line_kernels(source, pass.name, pass.group, pass.axis == Axis::X ? run_of(pass.group, is_last) : 1, load,
                       store);
      return;
    }
    source.add_kernel(
        "tiles", tile_.threads, "TileLaunch",
        fmt::format("slide_tiles<State, {}, {}, {}, {}, {}, {}, Load, {}>", tile_.threads, step_->radius[0],
                    step_->radius[1], tile_.down, tile_.across, run_of(tile_.across, is_last), store));
  }

  static void add_line_kernels(Source& source, const std::string& name, int group, int run, const char* load,
                               const char* store) {
    source.add_kernel("total_" + name, kThreads, "SlideLaunch",
                      fmt::format("total_chunks<State, {}, {}>", group, load));
    source.add_kernel("slide_" + name, kThreads, "SlideLaunch",
                      fmt::format("slide_lines<State, {}, {}, {}, {}>", group, run, load, store));
  }

  Planes allocate(i64 states) const {
    const i64 stride = divide_up(states, kWarp) * kWarp;
    const Buffer memory = kernels_.device().allocate(stride * words_ * sizeof(u32));
    return {memory, {memory.as<u32>(), stride}};
  }

  void slide(const std::string& name, int group, const Arguments& arguments, SlideLaunch launch) const {
    const i64 lines = launch.lines.outer * launch.lines.inner;
    const i64 groups = divide_up(launch.outputs, group);
    const i64 chunks = whole_chunks(group, launch.span);
    Planes coarse;
    if (chunks > 2) {
      launch.covered = chunks * group;
      launch.coarse_offset = 1;
      launch.coarse_count = chunks;
      launch.coarse_length = divide_up(launch.lines.length - launch.offset, group);
      coarse = allocate(lines * launch.coarse_length);
      launch.coarse = coarse.view;
      kernels_.launch(("total_" + name).c_str(), divide_up(lines * launch.coarse_length, kThreads), arguments, launch);
    }
    if (slides_totals(group, launch.span)) {
      const Planes slid = allocate(lines * groups);
      const Lines totals{launch.lines.outer, launch.coarse_length, launch.lines.inner};
      slide("coarse", group_for(words_), arguments,
            {totals, groups, 1, chunks, 0, 0, 0, 0, {}, coarse.view, slid.view});
      coarse = slid;
      launch.coarse = coarse.view;
      launch.coarse_offset = 0;
      launch.coarse_count = 1;
      launch.coarse_length = groups;
    }
    kernels_.launch(("slide_" + name).c_str(), divide_up(lines * groups, kThreads), arguments, launch);
  }

  const WindowStep* step_;
  int words_;
  TileShape tile_;
  std::vector<Pass> passes_;
  Kernels kernels_;
};

}  // namespace

Task prepare_step(Device& device, const WindowStep& step) { return WindowTask(device, step); }

}  // namespace sumac::gpu
