// Windows, one axis after another within each tile: a queue of slices, a queue of rows, then along x on batches of
// rows. Each costs three joins a pixel at any radius, and none subtracts. Tiles follow from the step alone.
#include <algorithm>
#include <cstring>
#include <utility>

#include "sumac/cpu/fed_load.hpp"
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
    /// It sums a bool, as the count of the samples that are not missing does.
    bool counts;
  };

  Layout(const WindowStep& step, const FedLoad& load);

  i64 tiles(int axis) const { return divide_up(length[axis], tile[axis]); }
  /// The most places on an axis that the windows of one tile cover.
  i64 reach(int axis) const { return std::min(tile[axis] + 2 * radius[axis], length[axis]); }

  void join(std::byte* out, const std::byte* first, const std::byte* next, i64 count, bool with_counts) const {
    for (const Core& core : cores) {
      if (core.counts && !with_counts) continue;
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

Layout::Layout(const WindowStep& step, const FedLoad& load) {
  for (int axis = 0, kept = 0; axis < 3; ++axis) {
    if (step.shape[axis] == 1) continue;
    length[kept] = step.shape[axis];
    radius[kept++] = step.radius[axis];
  }
  i64 pixel_bytes = 0;
  for (const Fold& fold : step.folds) {
    const i64 value_bytes = static_cast<i64>(size_of(fold.kind == Fold::Kind::Moments ? DType::F64 : fold.type));
    const Feed feed = load.sources[cores.size()].feed;
    const bool counts = fold == Fold{Fold::Kind::Sum, DType::U32} && feed.type == DType::Bool;
    cores.push_back({fold, window_kernels(fold, feed), value_bytes, 0, 0, counts});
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
  void restart(i64 centre, i64 rows, i64 columns, bool with_counts) {
    first_newer_ = end_ = std::max<i64>(centre - radius_, 0);
    rows_ = rows;
    columns_ = columns;
    with_counts_ = with_counts;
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
      layout_.join(out, item(begin_) + offset, newer(end_) + offset, columns_, with_counts_);
    }
  }

 private:
  std::byte* item(i64 index) const { return items_.data() + index % capacity_ * item_bytes_; }
  std::byte* running() const { return items_.data() + capacity_ * item_bytes_; }
  /// The fold of the newer items before `end`.
  const std::byte* newer(i64 end) const { return end == first_newer_ + 1 ? item(first_newer_) : running(); }

  void join(std::byte* out, const std::byte* first, const std::byte* next) const {
    for (i64 offset = 0; offset < rows_ * layout_.row_bytes; offset += layout_.row_bytes) {
      layout_.join(out + offset, first + offset, next + offset, columns_, with_counts_);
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
  bool with_counts_ = true;
  i64 begin_ = 0;
  i64 first_newer_ = 0;
  i64 end_ = 0;
};

struct Window {
  explicit Window(const WindowStep& step)
      : shape(step.shape), load(step, FedLoad::Tallies::Dropped), layout(step, load), store(step.store) {}

  Shape shape;
  FedLoad load;
  Layout layout;
  Routine store;
};

/// One task's memory, and its way through a tile. Most tiles miss no sample, so it first supposes that each count is
/// the size of its box, and goes through the tile again if that proves wrong. Both ways give the same bytes.
class TileWorker {
 public:
  TileWorker(const Window& window, const Frame& frame)
      : window_(window),
        layout_(window.layout),
        load_(window.load.routine, window.shape, frame),
        store_(window.store, window.shape, frame),
        slices_(layout_, 2, layout_.radius[2] > 0 ? layout_.reach(1) : 0),
        rows_(layout_, 1, 1),
        batch_(zeroed(kWindowLanes * layout_.row_bytes)),
        scratch_(zeroed(layout_.scratch_bytes)),
        sizes_(layout_.tile[0]) {
    load_.look_ahead(layout_.length[0]);
    store_.look_ahead(layout_.length[0]);
  }

  void run(i64 index) {
    for (int axis = 0; axis < 3; ++axis) {
      const i64 begin = index % layout_.tiles(axis) * layout_.tile[axis];
      inner_[axis] = {begin, std::min(layout_.tile[axis], layout_.length[axis] - begin)};
      outer_[axis] = with_margins(inner_[axis], layout_.radius[axis], layout_.length[axis]);
      index /= layout_.tiles(axis);
    }
    rows_stored_ = 0;
    // What held for the last tile probably holds for this one.
    counting_ = found_false_;
    while (!run_slices()) counting_ = true;
  }

 private:
  i64 raster_index(i64 x, i64 y, i64 z) const { return (z * layout_.length[1] + y) * layout_.length[0] + x; }
  i64 box_length(int axis, i64 at) const {
    return with_margins({at, 1}, layout_.radius[axis], layout_.length[axis]).count;
  }

  /// Fails if it is not counting, and should be.
  bool run_slices() {
    found_false_ = false;
    rows_reached_ = 0;
    sizes_factor_ = 0;
    slices_.restart(inner_[2].begin, outer_[1].count, outer_[0].count, counting_);
    for (i64 z = inner_[2].begin; z < inner_[2].begin + inner_[2].count; ++z) {
      if (!run_slice(z)) return false;
    }
    return true;
  }

  bool run_slice(i64 z) {
    const bool across_slices = layout_.radius[2] > 0;
    if (across_slices) {
      slices_.move_to(z, [&](i64 slice, std::byte* item) {
        for (i64 i = 0; i < outer_[1].count; ++i) load_row(outer_[1].begin + i, slice, item + i * layout_.row_bytes);
      });
    }
    const auto fetch_row = [&](i64 y, std::byte* row) {
      across_slices ? slices_.read(y - outer_[1].begin, row) : load_row(y, z, row);
    };
    rows_.restart(inner_[1].begin, 1, outer_[0].count, counting_);
    for (i64 done = 0; done < inner_[1].count; done += kWindowLanes) {
      const i64 y = inner_[1].begin + done;
      const i64 rows = std::min(kWindowLanes, inner_[1].count - done);
      for (i64 i = 0; i < rows; ++i) {
        rows_.move_to(y + i, fetch_row);
        rows_.read(0, batch_row(i));
      }
      if (found_false_ && !counting_) return false;
      rows_reached_ += rows;
      if (rows_reached_ <= rows_stored_) continue;
      if (layout_.radius[0] > 0) slide_batch();
      for (i64 i = 0; i < rows; ++i) store_row(y + i, z, batch_row(i));
      rows_stored_ = rows_reached_;
    }
    return true;
  }

  /// The number of pixels in each box of a row of the tile.
  const u32* box_sizes(i64 y, i64 z) {
    const i64 factor = box_length(1, y) * box_length(2, z);
    if (std::exchange(sizes_factor_, factor) != factor) {
      for (i64 i = 0; i < inner_[0].count; ++i)
        sizes_[i] = static_cast<u32>(factor * box_length(0, inner_[0].begin + i));
    }
    return sizes_.data();
  }

  std::byte* batch_row(i64 index) const { return batch_.data() + index * layout_.row_bytes; }

  void load_row(i64 y, i64 z, std::byte* row) {
    for (i64 done = 0; done < outer_[0].count; done += window_.load.routine.strip) {
      const i64 count = std::min(window_.load.routine.strip, outer_[0].count - done);
      load_.run(raster_index(outer_[0].begin + done, y, z), count);
      for (std::size_t fold = 0; fold < layout_.cores.size(); ++fold) {
        const Layout::Core& core = layout_.cores[fold];
        const FedLoad::Source& source = window_.load.sources[fold];
        if (core.counts) found_false_ |= std::memchr(load_.result(source.result), 0, count) != nullptr;
        if (core.counts && !counting_) continue;
        std::array<const std::byte*, 4> operands{nullptr, source.in(load_).factors};
        for (int i = 0; i < core.fold.operands(); ++i) operands[i] = load_.result(source.result + i);
        core.kernels.enter(row + core.offset + done * core.value_bytes, operands.data(), core.pitch, count);
      }
    }
  }

  void slide_batch() {
    for (const Layout::Core& core : layout_.cores) {
      if (core.counts && !counting_) continue;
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
        if (core.counts && !counting_) {
          results_.push_back(reinterpret_cast<const std::byte*>(box_sizes(y, z) + done));
          continue;
        }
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
  std::vector<u32> sizes_;
  i64 sizes_factor_ = 0;
  /// The tile, and the tile with its margins.
  std::array<Interval, 3> inner_;
  std::array<Interval, 3> outer_;
  std::vector<const std::byte*> results_;
  bool counting_ = false;
  bool found_false_ = false;
  /// A second try stores only the rows that the first did not, so that tallies count each pixel once.
  i64 rows_reached_ = 0;
  i64 rows_stored_ = 0;
};

}  // namespace

Task task_for(const WindowStep& step) {
  return [window = Window(step)](Frame& frame) {
    const Layout& layout = window.layout;
    const i64 tiles = layout.tiles(0) * layout.tiles(1) * layout.tiles(2);
    parallel_ranges(tiles, divide_up(kTaskPixels * tiles, window.shape.pixels()), [&](i64 begin, i64 end) {
      TileWorker worker(window, frame);
      for (i64 tile = begin; tile < end; ++tile) worker.run(tile);
    });
  };
}

}  // namespace sumac::cpu
