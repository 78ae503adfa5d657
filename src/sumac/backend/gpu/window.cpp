// A window is one pass over tiles unless its radius on x or y is very large, and then one pass for each axis.
#include <fmt/core.h>

#include <algorithm>

#include "sumac/backend/gpu/lines.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

struct Pass {
  enum class Kind : u8 { Tiles, Rows, Lines };

  Kind kind;
  Axis axis;
  std::string name;
};

std::vector<Pass> passes_for(const Triple& radius, int words) {
  const auto [rx, ry, rz] = radius;
  std::vector<Pass> passes;
  if (std::max(rx, ry) <= widest_tiled_radius(words) && (rx > 0 || ry > 0 || rz == 0)) {
    passes.push_back({Pass::Kind::Tiles, Axis::X, "tiles"});
  } else {
    const WindowTile row = window_row(words);
    const bool fits_row = 2 * rx >= row.across && 4 * rx <= i64{row.threads} * row.across;
    if (ry > 0) passes.push_back({Pass::Kind::Lines, Axis::Y, "y"});
    if (rx > 0) passes.push_back({fits_row ? Pass::Kind::Rows : Pass::Kind::Lines, Axis::X, "x"});
  }
  if (rz > 0) passes.push_back({Pass::Kind::Lines, Axis::Z, "z"});
  return passes;
}

/// `words` decides the order of sums, and the state's own size only how many rows fit shared memory.
WindowLayout layout_of(const WindowStep& step, int words) {
  const auto [rx, ry, rz] = step.radius;
  const auto [threads, down, across] = window_tile(words, rx, ry, widest_run(step.store));
  WindowLayout layout{.threads = threads,
                      .down = down,
                      .shared_rows = down,
                      .across = across,
                      .run = 1,
                      .radius_x = static_cast<int>(rx),
                      .radius_y = static_cast<int>(ry),
                      .totals_x = rx > kWidestPlainRadius,
                      .totals_y = ry > kWidestPlainRadius};
  const int states = shared_pitch(layout.threads, layout.across, layout.segments()) +
                     (layout.totals_x ? shared_pitch(layout.threads / layout.across, 1, layout.segments()) : 0);
  const int row_bytes = states * state_words(step.folds) * int{sizeof(u32)};
  while (layout.shared_rows * row_bytes >= kMostSharedBytes || layout.down % layout.shared_rows != 0)
    --layout.shared_rows;
  return layout;
}

class WindowTask {
 public:
  WindowTask(Device& device, const WindowStep& step)
      : step_(&step),
        words_(std::max(state_words(step.folds), rounds(step.folds) ? kRoundingWindowWords : 0)),
        passes_(passes_for(step.radius, words_)) {
    if (passes_.front().kind == Pass::Kind::Tiles) tiles_ = layout_of(step, words_);
    Source source("window_tiles", step.shape);
    source.add_state(step.folds);
    source.add_load(step);
    source.add_store(step);
    for (const Pass& pass : passes_) add_kernels(source, pass);
    if (std::ranges::any_of(passes_, [&](const Pass& pass) {
          return pass.kind == Pass::Kind::Lines && slides_totals(group_of(pass), span_of(pass));
        })) {
      add_line_kernels(source, "coarse", window_group(words_), "NoState", "NoState");
    }
    kernels_ = source.compile(device);
  }

  void operator()(Frame& frame) const {
    const Arguments arguments = kernels_.bind(frame, step_->shape);
    const Shape& shape = step_->shape;
    // The pass across the layers takes the margins away: it comes first in a 2D image, and last in a volume.
    const Band with_margins = widened(frame.band, step_->margin(), shape.layers());
    Planes source;
    for (const Pass& pass : passes_) {
      const Band made = shape.is_volume() && pass.axis != Axis::Z ? with_margins : frame.band;
      const Planes sink = &pass == &passes_.back() ? Planes{} : allocate(shape.pixels_in(made));
      if (pass.kind == Pass::Kind::Lines) {
        SlideLaunch launch = lines_of(pass, crosses_layers(shape, pass.axis) ? with_margins : made, made);
        launch.source = source.view;
        launch.sink = sink.view;
        slide(pass.name, group_of(pass), arguments, launch);
      } else {
        slide_tiles(pass, arguments, with_margins, made, source, sink);
      }
      source = sink;
    }
  }

  /// A band must not cut a group of outputs, at any level of totals.
  i64 grain() const {
    const Pass& pass = step_->shape.is_volume() ? passes_.back() : passes_.front();
    if (pass.kind == Pass::Kind::Tiles && !step_->shape.is_volume()) return tiles_.down;
    if (!crosses_layers(step_->shape, pass.axis)) return 1;
    int group = group_of(pass);
    i64 grain = group;
    for (i64 span = span_of(pass); slides_totals(group, span); grain *= group) {
      span = whole_chunks(group, span);
      group = window_group(words_);
    }
    return grain;
  }

  /// For each pixel of a band and its margins.
  f64 scratch_bytes() const {
    const bool has_totals = std::ranges::count(passes_, Pass::Kind::Lines, &Pass::kind) > 0;
    const f64 tile_totals = tiles_.totals_y ? 1.0 / tiles_.down : 0;
    const auto planes = std::min<std::size_t>(passes_.size() - 1, 2) + (has_totals ? 1 : 0);
    return (static_cast<f64>(planes) + tile_totals) * static_cast<f64>(state_words(step_->folds) * sizeof(u32));
  }

 private:
  struct Planes {
    Buffer memory;
    WordPlanes view{};
  };

  /// For tiles, or for stretches of single rows.
  void slide_tiles(const Pass& pass, const Arguments& arguments, Band with_margins, Band made, Planes source,
                   const Planes& sink) const {
    const Shape& shape = step_->shape;
    const bool is_tiled = pass.kind == Pass::Kind::Tiles;
    const WindowTile row = window_row(words_);
    const i64 width =
        is_tiled ? tiles_.width() : (row.threads - divide_up(2 * step_->radius[0], row.across)) * row.across;
    const Band rows = shape.is_volume() ? Band{0, shape.height} : made;
    const Band slices = shape.is_volume() ? made : Band{0, 1};
    const i64 down = divide_up(rows.count, is_tiled ? tiles_.down : 1);
    i64 rows_of_totals = 0;
    if (is_tiled && tiles_.totals_y) {
      SlideLaunch totals = lines_of({Pass::Kind::Lines, Axis::Y, ""}, shape.is_volume() ? made : with_margins, made);
      rows_of_totals = totals.coarse_length = down + whole_chunks(tiles_.down, totals.span);
      const i64 count = slices.count * rows_of_totals * shape.width;
      source = allocate({0, count});
      totals.coarse = source.view;
      kernels_.launch("total_tiles", divide_up(count, kThreads), arguments, totals);
    }
    const TileLaunch launch{
        divide_up(shape.width, width), down, rows.first, slices.first, source.view, rows_of_totals, sink.view};
    kernels_.launch(pass.name.c_str(), launch.tiles_across * down * slices.count, arguments, launch);
  }

  /// The layers `read` are taken for an image of their own, of which the layers `made` are wanted.
  SlideLaunch lines_of(const Pass& pass, Band read, Band made) const {
    const Shape& shape = step_->shape;
    SlideLaunch launch{};
    launch.lines = lines_along(shape, pass.axis);
    launch.outputs = launch.lines.length;
    if (crosses_layers(shape, pass.axis)) {
      launch.lines.length = read.count;
      launch.outputs = made.count;
    } else {
      launch.lines.outer = launch.lines.outer / shape.layers() * made.count;
    }
    launch.span = span_of(pass);
    launch.offset = made.first - read.first - launch.span / 2;
    launch.first_item = shape.pixels_in(read).first;
    launch.first_output = shape.pixels_in(made).first;
    return launch;
  }

  i64 span_of(const Pass& pass) const { return 2 * step_->radius.at(static_cast<std::size_t>(pass.axis)) + 1; }

  int group_of(const Pass& pass) const { return static_cast<int>(std::min<i64>(window_group(words_), span_of(pass))); }

  /// The chunks that lie wholly within what a group shares.
  static i64 whole_chunks(int group, i64 span) { return span / group - 1; }
  static bool slides_totals(int group, i64 span) { return whole_chunks(group, span) > kMostTotalsForOutput * group; }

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
    if (pass.kind == Pass::Kind::Lines) {
      add_line_kernels(source, pass.name, group_of(pass), load, store);
    } else if (pass.kind == Pass::Kind::Rows) {
      const auto [threads, down, across] = window_row(words_);
      source.add_kernel(pass.name, threads, "TileLaunch",
                        fmt::format("slide_rows<State, {}, {}, {}, {}, {}, {}>", threads, step_->radius[0], across,
                                    run_of(across, is_last), load, store));
    } else {
      add_tile_kernels(source, is_last);
    }
  }

  void add_tile_kernels(Source& source, bool is_last) const {
    const bool is_simpler_inside = is_last && !std::ranges::equal(step_->store.code, step_->interior_store.code, {},
                                                                  &Instruction::kind, &Instruction::kind);
    if (is_simpler_inside) source.add_store("WholeStore", step_->interior_store, step_->folds);
    const char* store = is_last ? "Store" : "NoState";
    const WindowLayout& tiles = tiles_;
    source.add_kernel(
        "tiles", tiles.threads, "TileLaunch",
        fmt::format("WindowTile<State, WindowLayout{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}, Load, {}, {}>::run",
                    tiles.threads, tiles.down, tiles.shared_rows, tiles.across, run_of(tiles.across, is_last),
                    tiles.radius_x, tiles.radius_y, tiles.totals_x, tiles.totals_y, store,
                    is_simpler_inside ? "WholeStore" : store),
        resident_window_threads(state_words(step_->folds), step_->load.code.size(), step_->store.code.size()) /
            tiles.threads);
    if (tiles.totals_y)
      source.add_kernel("total_tiles", kThreads, "SlideLaunch",
                        fmt::format("total_chunks<State, {}, Load>", tiles.down));
  }

  static void add_line_kernels(Source& source, const std::string& name, int group, const char* load,
                               const char* store) {
    source.add_kernel("total_" + name, kThreads, "SlideLaunch",
                      fmt::format("total_chunks<State, {}, {}>", group, load));
    source.add_kernel("slide_" + name, kThreads, "SlideLaunch",
                      fmt::format("slide_lines<State, {}, {}, {}>", group, load, store));
  }

  Planes allocate(Band states) const {
    const i64 stride = round_up(states.count, kWarp);
    const Buffer memory = kernels_.device().allocate(stride * state_words(step_->folds) * sizeof(u32));
    return {memory, {reinterpret_cast<u32*>(View::dense(memory, states, sizeof(u32)).origin), stride}};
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
      coarse = allocate({0, lines * launch.coarse_length});
      launch.coarse = coarse.view;
      kernels_.launch(("total_" + name).c_str(), divide_up(lines * launch.coarse_length, kThreads), arguments, launch);
    }
    if (slides_totals(group, launch.span)) {
      const Planes slid = allocate({0, lines * groups});
      const Lines totals{launch.lines.outer, launch.coarse_length, launch.lines.inner};
      slide("coarse", window_group(words_), arguments,
            {totals, groups, 1, chunks, 0, 0, 0, 0, {}, coarse.view, slid.view, 0, 0});
      coarse = slid;
      launch.coarse = coarse.view;
      launch.coarse_offset = 0;
      launch.coarse_count = 1;
      launch.coarse_length = groups;
    }
    kernels_.launch(("slide_" + name).c_str(), divide_up(lines * groups, kThreads), arguments, launch);
  }

  const WindowStep* step_;
  /// What its tiles are chosen for.
  int words_;
  std::vector<Pass> passes_;
  WindowLayout tiles_{};
  Kernels kernels_;
};

}  // namespace

Task prepare_step(Device& device, const WindowStep& step) {
  const WindowTask window(device, step);
  const auto margins = static_cast<f64>(2 * step.margin() * step.shape.layer_pixels());
  return {window, window.grain(), 8 * step.margin(), margins * window.scratch_bytes(), window.scratch_bytes()};
}

}  // namespace sumac::gpu
