// Windows, one axis after another within each tile: a queue of slices, a queue of rows, then along x on batches of
// rows. Each costs three joins a pixel at any radius, and none subtracts. Tiles follow from the step alone.
#include <algorithm>
#include <cstring>

#include "sumac/cpu/kernels/windows.hpp"
#include "sumac/cpu/lines.hpp"
#include "sumac/cpu/machine.hpp"
#include "sumac/cpu/parallel.hpp"
#include "sumac/cpu/steps.hpp"
#include "sumac/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

/// `inner` with `radius` more on each side, as far as `length` allows.
Interval with_margins(Interval inner, i64 radius, i64 length) {
  const i64 begin = std::max<i64>(inner.begin - radius, 0);
  return {begin, std::min(inner.begin + inner.count + radius, length) - begin};
}

/// A step's folds and tiles, and how a row of a tile lies in memory.
struct Layout {
  struct Core {
    Fold fold;
    WindowKernels kernels;
    i64 value_bytes;
    /// Where its first part starts in a row.
    i64 offset;
    /// The bytes from one of its parts to the next.
    i64 pitch;
  };

  explicit Layout(const WindowStep& step);

  i64 tiles(int axis) const { return divide_up(length[axis], tile[axis]); }
  /// The most places on an axis that the windows of one tile cover.
  i64 reach(int axis) const { return std::min(tile[axis] + 2 * radius[axis], length[axis]); }

  void join(std::byte* out, const std::byte* first, const std::byte* next, i64 count) const {
    for (const Core& core : cores) {
      core.kernels.join(out + core.offset, first + core.offset, next + core.offset, core.pitch, count);
    }
  }

  /// Without the axes of length 1, which changes no raster index, and makes a single column a row.
  Triple length{1, 1, 1};
  Triple radius{};
  Triple tile{};
  std::vector<Core> cores;
  i64 row_bytes = 0;
  i64 scratch_bytes = 0;
};

Layout::Layout(const WindowStep& step) {
  for (int axis = 0, kept = 0; axis < 3; ++axis) {
    if (step.shape[axis] == 1) continue;
    length[kept] = step.shape[axis];
    radius[kept++] = step.radius[axis];
  }
  i64 pixel_bytes = 0;
  for (const Fold& fold : step.folds) {
    const i64 value_bytes = static_cast<i64>(size_of(fold.kind == Fold::Kind::Moments ? DType::F64 : fold.type));
    cores.push_back({fold, window_kernels(fold), value_bytes, 0, 0});
    pixel_bytes += cores.back().kernels.parts * value_bytes;
  }

  const i64 rows_kept = 2 * radius[1] + 1 + 2 * kWindowLanes;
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

/// Zeroed, because kernels run on into the padding, where a stray subnormal would slow them.
Buffer zeroed(i64 bytes) {
  Buffer buffer = Buffer::allocate(bytes);
  std::memset(buffer.data(), 0, bytes);
  return buffer;
}

/// The fold of a window that slides over items, each of which is some rows. The older items hold the fold from
/// themselves to the newest of them, and one running fold covers the newer ones; when the older run out, the newer
/// take their place.
class Queue {
 public:
  Queue(const Layout& layout, int axis, i64 rows)
      : layout_(layout),
        radius_(layout.radius[axis]),
        length_(layout.length[axis]),
        capacity_(std::min(2 * radius_ + 1, length_)),
        item_bytes_(rows * layout.row_bytes),
        items_(zeroed((capacity_ + 1) * item_bytes_)) {}

  /// Empties it, before the window around `centre`. Items will have this many rows and columns.
  void restart(i64 centre, i64 rows, i64 columns) {
    first_newer_ = end_ = std::max<i64>(centre - radius_, 0);
    rows_ = rows;
    columns_ = columns;
  }

  /// Moves to the window around `centre`. `fetch(index, item)` fills each item that enters.
  template <class Fetch>
  void move_to(i64 centre, Fetch fetch) {
    begin_ = std::max<i64>(centre - radius_, 0);
    const bool older_left = begin_ < first_newer_;
    for (; end_ < std::min(centre + radius_ + 1, length_); ++end_) {
      fetch(end_, item(end_));
      if (older_left && end_ > first_newer_) join(running(), newer(end_), item(end_));
    }
    if (older_left) return;
    for (i64 index = end_ - 2; index >= begin_; --index) join(item(index), item(index), item(index + 1));
    first_newer_ = end_;
  }

  /// Writes one row of the window's fold.
  void read(i64 row, std::byte* out) const {
    const i64 offset = row * layout_.row_bytes;
    if (first_newer_ == end_) {
      std::memcpy(out, item(begin_) + offset, layout_.row_bytes);
    } else {
      layout_.join(out, item(begin_) + offset, newer(end_) + offset, columns_);
    }
  }

 private:
  std::byte* item(i64 index) const { return items_.data() + index % capacity_ * item_bytes_; }
  std::byte* running() const { return items_.data() + capacity_ * item_bytes_; }
  /// The fold of the newer items before `end`.
  const std::byte* newer(i64 end) const { return end == first_newer_ + 1 ? item(first_newer_) : running(); }

  void join(std::byte* out, const std::byte* first, const std::byte* next) const {
    for (i64 offset = 0; offset < rows_ * layout_.row_bytes; offset += layout_.row_bytes) {
      layout_.join(out + offset, first + offset, next + offset, columns_);
    }
  }

  const Layout& layout_;
  i64 radius_;
  i64 length_;
  i64 capacity_;
  i64 item_bytes_;
  Buffer items_;
  i64 rows_ = 0;
  i64 columns_ = 0;
  i64 begin_ = 0;
  i64 first_newer_ = 0;
  i64 end_ = 0;
};

struct Window {
  const WindowStep& step;
  Layout layout;
  Routine load;
  Routine store;
};

/// One task's memory, and its way through a tile.
class TileWorker {
 public:
  TileWorker(const Window& window, const Frame& frame)
      : window_(window),
        layout_(window.layout),
        load_(window.load, window.step.shape, frame),
        store_(window.store, window.step.shape, frame),
        slices_(layout_, 2, layout_.radius[2] > 0 ? layout_.reach(1) : 0),
        rows_(layout_, 1, 1),
        batch_(zeroed(kWindowLanes * layout_.row_bytes)),
        scratch_(zeroed(layout_.scratch_bytes)) {}

  void run(i64 index) {
    for (int axis = 0; axis < 3; ++axis) {
      const i64 begin = index % layout_.tiles(axis) * layout_.tile[axis];
      inner_[axis] = {begin, std::min(layout_.tile[axis], layout_.length[axis] - begin)};
      outer_[axis] = with_margins(inner_[axis], layout_.radius[axis], layout_.length[axis]);
      index /= layout_.tiles(axis);
    }
    slices_.restart(inner_[2].begin, outer_[1].count, outer_[0].count);
    for (i64 z = inner_[2].begin; z < inner_[2].begin + inner_[2].count; ++z) run_slice(z);
  }

 private:
  i64 raster_index(i64 x, i64 y, i64 z) const { return (z * layout_.length[1] + y) * layout_.length[0] + x; }

  void run_slice(i64 z) {
    const bool across_slices = layout_.radius[2] > 0;
    if (across_slices) {
      slices_.move_to(z, [&](i64 slice, std::byte* item) {
        for (i64 i = 0; i < outer_[1].count; ++i) load_row(outer_[1].begin + i, slice, item + i * layout_.row_bytes);
      });
    }
    const auto fetch_row = [&](i64 y, std::byte* row) {
      across_slices ? slices_.read(y - outer_[1].begin, row) : load_row(y, z, row);
    };
    rows_.restart(inner_[1].begin, 1, outer_[0].count);
    for (i64 done = 0; done < inner_[1].count; done += kWindowLanes) {
      const i64 y = inner_[1].begin + done;
      const i64 rows = std::min(kWindowLanes, inner_[1].count - done);
      for (i64 i = 0; i < rows; ++i) {
        rows_.move_to(y + i, fetch_row);
        rows_.read(0, batch_row(i));
      }
      if (layout_.radius[0] > 0) slide_batch();
      for (i64 i = 0; i < rows; ++i) store_row(y + i, z, batch_row(i));
    }
  }

  std::byte* batch_row(i64 index) const { return batch_.data() + index * layout_.row_bytes; }

  void load_row(i64 y, i64 z, std::byte* row) {
    for (i64 done = 0; done < outer_[0].count; done += window_.load.strip) {
      const i64 count = std::min(window_.load.strip, outer_[0].count - done);
      load_.prefetch(raster_index(outer_[0].begin + done, y + 1, z), count);
      load_.run(raster_index(outer_[0].begin + done, y, z), count);
      std::size_t result = 0;
      for (const Layout::Core& core : layout_.cores) {
        std::array<const std::byte*, 4> operands{};
        for (int i = 0; i < core.fold.operands(); ++i) operands[i] = load_.result(result++);
        core.kernels.enter(row + core.offset + done * core.value_bytes, operands.data(), core.pitch, count);
      }
    }
  }

  void slide_batch() {
    for (const Layout::Core& core : layout_.cores) {
      core.kernels.slide({.rows = batch_.data() + core.offset,
                          .pitch = core.pitch,
                          .row_bytes = layout_.row_bytes,
                          .count = outer_[0].count,
                          .radius = layout_.radius[0],
                          .first = inner_[0].begin - outer_[0].begin,
                          .windows = inner_[0].count,
                          .scratch = scratch_.data()});
    }
  }

  void store_row(i64 y, i64 z, std::byte* row) {
    for (i64 done = 0; done < inner_[0].count; done += window_.store.strip) {
      const i64 count = std::min(window_.store.strip, inner_[0].count - done);
      results_.clear();
      for (const Layout::Core& core : layout_.cores) {
        std::byte* parts = row + core.offset + done * core.value_bytes;
        core.kernels.leave(parts, core.pitch, count);
        for (int i = 0; i < core.fold.results(); ++i) results_.push_back(parts + i * core.pitch);
      }
      store_.run(raster_index(inner_[0].begin + done, y, z), count, results_);
    }
  }

  const Window& window_;
  const Layout& layout_;
  Machine load_;
  Machine store_;
  Queue slices_;
  Queue rows_;
  Buffer batch_;
  Buffer scratch_;
  /// The tile, and the tile with its margins.
  std::array<Interval, 3> inner_;
  std::array<Interval, 3> outer_;
  std::vector<const std::byte*> results_;
};

}  // namespace

Task task_for(const WindowStep& step) {
  return [window = Window{step, Layout(step), Routine(step.load), Routine(step.store)}](Frame& frame) {
    const Layout& layout = window.layout;
    const i64 tiles = layout.tiles(0) * layout.tiles(1) * layout.tiles(2);
    parallel_ranges(tiles, divide_up(kTaskPixels * tiles, window.step.shape.pixels()), [&](i64 begin, i64 end) {
      TileWorker worker(window, frame);
      for (i64 tile = begin; tile < end; ++tile) worker.run(tile);
    });
  };
}

}  // namespace sumac::cpu
