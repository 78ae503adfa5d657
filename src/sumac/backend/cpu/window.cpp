// Windows, one axis after another within each tile: a queue of slices, then along y and x on batches of rows. Each
// costs three joins a pixel at any radius, and floats are never subtracted. Tiles do not change the results.
#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "sumac/backend/cpu/fed_load.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/cpu/window_queue.hpp"

namespace sumac::cpu {
namespace {

/// The interior store, for boxes that miss no sample: their counts are constants too.
Program with_full_counts(const WindowStep& step, const WindowLayout& layout) {
  Program store = step.interior_store;
  f64 pixels = 1;
  for (const i64 radius : step.radius) pixels *= static_cast<f64>(2 * radius + 1);
  for (Instruction& instruction : store.code) {
    const auto is_read = [&](const auto& core) { return core.counts && core.first_result == instruction.core; };
    if (instruction.kind != Instruction::Kind::Core || std::ranges::none_of(layout.cores, is_read)) continue;
    instruction.kind = Instruction::Kind::Constant;
    instruction.constant = pixels;
  }
  return store;
}

struct Window {
  explicit Window(const WindowStep& step)
      : shape(step.shape),
        load(step, FedLoad::Tallies::Dropped),
        layout(step, load),
        store(step.store),
        interior_store(step.interior_store),
        full_store(with_full_counts(step, layout)) {}

  Shape shape;
  FedLoad load;
  WindowLayout layout;
  Routine store;
  /// For the pixels whose boxes are whole.
  Routine interior_store;
  Routine full_store;
};

/// A band, cut into tiles.
class Tiling {
 public:
  Tiling(const WindowLayout& layout, Band band) : size_(layout.tile) {
    for (int axis = 0; axis < 3; ++axis)
      region_[axis] = axis == layout.layer_axis ? band : Band{0, layout.length[axis]};
    // A thin band is cut further, until the threads can share it evenly. A whole image is likely one of a batch, whose
    // threads have other work, and smaller tiles would only add margins.
    const int axis = layout.layer_axis;
    const i64 least = std::max(kTileToMargin * 2 * layout.radius[axis], kBlock);
    i64 pieces = across(axis);
    const i64 in_piece = count() / pieces;
    const i64 wanted = band.count < layout.length[axis] ? 2L * thread_count() : 1;
    while (pieces * in_piece < wanted && band.count / (pieces + 1) >= least) ++pieces;
    size_[axis] = divide_up(band.count, pieces);
  }

  i64 count() const { return across(0) * across(1) * across(2); }
  std::array<Band, 3> tile(i64 index) const {
    std::array<Band, 3> box;
    for (int axis = 0; axis < 3; index /= across(axis++)) {
      const i64 first = region_[axis].first + index % across(axis) * size_[axis];
      box[axis] = Band::between(first, std::min(first + size_[axis], region_[axis].end()));
    }
    return box;
  }

 private:
  i64 across(int axis) const { return divide_up(region_[axis].count, size_[axis]); }

  std::array<Band, 3> region_;
  Triple size_;
};

/// One thread's memory, and its way through a tile. Most tiles miss no sample, so it first supposes that each count is
/// the size of its box, and goes through the tile again if that proves wrong. Both ways give the same bytes.
class TileWorker {
 public:
  TileWorker(const Window& window, const Frame& frame)
      : window_(window),
        layout_(window.layout),
        load_(window.load.routine, window.shape, frame),
        store_(window.store, window.shape, frame),
        interior_store_(window.interior_store, window.shape, frame),
        full_store_(window.full_store, window.shape, frame),
        slices_(layout_, 2, layout_.radius[2] > 0 ? layout_.reach(1) : 0),
        sums_(layout_, 1, layout_.subtracts ? 1 : 0),
        ring_(zeroed(layout_.subtracts ? 0 : (layout_.ring_rows() + 1) * layout_.row_bytes)),
        batch_(zeroed(layout_.batch_rows * layout_.row_bytes)),
        scratch_(Buffer::allocate(layout_.scratch_bytes)),
        sizes_(layout_.tile[0]) {
    for (Machine* machine : {&load_, &store_, &interior_store_, &full_store_}) machine->look_ahead(layout_.length[0]);
  }

  void run(const std::array<Band, 3>& tile) {
    inner_ = tile;
    for (int axis = 0; axis < 3; ++axis)
      outer_[axis] = widened(inner_[axis], layout_.radius[axis], layout_.length[axis]);
    rows_stored_ = 0;
    // What held for the last tile probably holds for this one.
    counting_ = found_false_;
    while (!run_slices()) counting_ = true;
  }

 private:
  i64 raster_index(i64 x, i64 y, i64 z) const { return (z * layout_.length[1] + y) * layout_.length[0] + x; }
  WindowLine line(int axis, Band centres) const { return {centres, layout_.radius[axis], layout_.length[axis]}; }
  i64 box_length(int axis, i64 at) const { return line(axis, {}).size_at(at); }
  const WindowKernels& kernels_of(const WindowLayout::Core& core) const {
    return counting_ ? core.kernels : core.full_kernels;
  }

  /// Fails if it is not counting, and should be.
  bool run_slices() {
    found_false_ = false;
    rows_reached_ = 0;
    sizes_factor_ = 0;
    slices_.restart(inner_[2].first, outer_[1].count, outer_[0].count, counting_);
    for (i64 z = inner_[2].first; z < inner_[2].first + inner_[2].count; ++z) {
      if (!run_slice(z)) return false;
    }
    return true;
  }

  bool run_slice(i64 z) {
    const bool across_slices = layout_.radius[2] > 0;
    if (across_slices) {
      slices_.move_to(z, [&](i64 slice, std::byte* item) {
        for (i64 i = 0; i < outer_[1].count; ++i) load_row(outer_[1].first + i, slice, item + i * layout_.row_bytes);
      });
    }
    const auto fetch_row = [&](i64 y, std::byte* row) {
      across_slices ? slices_.read(y - outer_[1].first, row) : load_row(y, z, row);
    };
    sums_.restart(inner_[1].first, 1, outer_[0].count, counting_);
    i64 fetched = outer_[1].first;
    bool resumes = false;
    for (i64 y = inner_[1].first; y < inner_[1].end(); y += layout_.batch_rows) {
      const WindowLine rows = line(1, {y, std::min(layout_.batch_rows, inner_[1].end() - y)});
      if (layout_.subtracts) {
        sums_.move_to(y, fetch_row);
      } else {
        for (; fetched < rows.reach().end(); ++fetched) fetch_row(fetched, ring_row(fetched));
      }
      if (found_false_ && !counting_) return false;
      rows_reached_ += rows.centres.count;
      if (rows_reached_ <= rows_stored_) continue;
      layout_.subtracts ? slide_sums() : fold_batch(rows, std::exchange(resumes, true), upcoming(fetched, z));
      for (i64 i = 0; i < rows.centres.count; ++i) store_row(y + i, z, batch_.data() + i * layout_.row_bytes);
      rows_stored_ = rows_reached_;
    }
    return true;
  }

  /// The number of pixels in each box of a row of the tile.
  const u32* box_sizes(i64 y, i64 z) {
    const i64 factor = box_length(1, y) * box_length(2, z);
    if (std::exchange(sizes_factor_, factor) != factor) {
      for (i64 i = 0; i < inner_[0].count; ++i)
        sizes_[i] = static_cast<u32>(factor * box_length(0, inner_[0].first + i));
    }
    return sizes_.data();
  }

  /// The running row comes before these.
  std::byte* ring_row(i64 y) const { return ring_.data() + (1 + y % layout_.ring_rows()) * layout_.row_bytes; }

  void load_row(i64 y, i64 z, std::byte* row) {
    for (i64 done = 0; done < outer_[0].count; done += window_.load.routine.strip) {
      const i64 count = std::min(window_.load.routine.strip, outer_[0].count - done);
      load_.run(raster_index(outer_[0].first + done, y, z), count);
      for (std::size_t fold = 0; fold < layout_.cores.size(); ++fold) {
        const WindowLayout::Core& core = layout_.cores[fold];
        const FedLoad::Source& source = window_.load.sources[fold];
        if (core.likes_full) found_false_ |= std::memchr(load_.result(source.result), 0, count) != nullptr;
        if (core.counts && !counting_) continue;
        std::array<const std::byte*, 4> operands{nullptr, source.in(load_).factors};
        for (int i = 0; i < core.fold.operands(); ++i) operands[i] = load_.result(source.result + i);
        kernels_of(core).enter(row + core.offset + done * core.value_bytes, operands.data(), core.pitch, count);
      }
    }
  }

  void slide_sums() {
    for (const WindowLayout::Core& core : layout_.cores) {
      if (core.counts && !counting_) continue;
      core.kernels.slide(batch_.data() + core.offset, sums_.running() + core.offset, line(0, inner_[0]));
    }
  }

  /// The next batch's samples, from row `y` on, if they come straight from a plane.
  Upcoming upcoming(i64 y, i64 z) const {
    const FedLoad::Source& source = window_.load.sources.front();
    if (source.plane == kNoSlot || layout_.radius[2] > 0 || y == outer_[1].end()) return {};
    return {load_.frame().slots[source.plane].origin + raster_index(outer_[0].first, y, z) * source.sample_bytes,
            source.sample_bytes, layout_.length[0], std::min(layout_.batch_rows, outer_[1].end() - y)};
  }

  void fold_batch(const WindowLine& rows, bool resumes, Upcoming next) {
    reached_.clear();
    for (i64 y = rows.reach().first; y < rows.reach().end(); ++y) reached_.push_back(ring_row(y));
    for (const WindowLayout::Core& core : layout_.cores) {
      if (core.counts && !counting_) continue;
      kernels_of(core).fold({.x = line(0, inner_[0]),
                             .y = rows,
                             .rows = reached_.data(),
                             .offset = core.offset,
                             .pitch = core.pitch,
                             .running = ring_.data(),
                             .resumes = resumes,
                             .results = batch_.data(),
                             .row_bytes = layout_.row_bytes,
                             .wanted = core.wanted,
                             .scratch = scratch_.data(),
                             .upcoming = std::exchange(next, {})});
    }
  }

  void store_row(i64 y, i64 z, std::byte* row) {
    const auto [left, width] = inner_[0];
    const bool is_inner_row =
        box_length(1, y) * box_length(2, z) == (2 * layout_.radius[1] + 1) * (2 * layout_.radius[2] + 1);
    // In whole blocks, since kernels run on to the end of one.
    const i64 begin = is_inner_row ? std::clamp(round_up(layout_.radius[0], kBlock) - left, i64{0}, width) : width;
    const i64 end = std::clamp((layout_.length[0] - layout_.radius[0]) / kBlock * kBlock - left, begin, width);
    store_part(store_, {0, begin}, y, z, row);
    store_part(counting_ ? interior_store_ : full_store_, {begin, end - begin}, y, z, row);
    store_part(store_, {end, width - end}, y, z, row);
  }

  void store_part(Machine& store, Band part, i64 y, i64 z, std::byte* row) {
    for (i64 done = part.first; done < part.first + part.count; done += store.strip()) {
      const i64 count = std::min(store.strip(), part.first + part.count - done);
      results_.clear();
      for (const WindowLayout::Core& core : layout_.cores) {
        if (core.counts && !counting_) {
          results_.push_back(reinterpret_cast<const std::byte*>(box_sizes(y, z) + done));
          continue;
        }
        std::byte* parts = row + core.offset + done * core.value_bytes;
        for (int i = 0; i < core.fold.results(); ++i) results_.push_back(parts + i * core.pitch);
      }
      store.run(raster_index(inner_[0].first + done, y, z), count, results_);
    }
  }

  const Window& window_;
  const WindowLayout& layout_;
  Machine load_;
  Machine store_;
  Machine interior_store_;
  Machine full_store_;
  WindowQueue slices_;
  /// The rows that the windows cover: in a queue if the layout subtracts, and otherwise in a ring.
  WindowQueue sums_;
  Buffer ring_;
  std::vector<std::byte*> reached_;
  /// The results.
  Buffer batch_;
  Buffer scratch_;
  std::vector<u32> sizes_;
  i64 sizes_factor_ = 0;
  /// The tile, and the tile with its margins.
  std::array<Band, 3> inner_;
  std::array<Band, 3> outer_;
  std::vector<const std::byte*> results_;
  bool counting_ = false;
  bool found_false_ = false;
  /// A second try stores only the rows that the first did not, so that tallies count each pixel once.
  i64 rows_reached_ = 0;
  i64 rows_stored_ = 0;
};

}  // namespace

Task task_for(const WindowStep& step) {
  Window window(step);
  const auto scratch = static_cast<f64>(window.layout.worker_bytes()) * thread_count();
  const auto run = [window = std::move(window)](Frame& frame) {
    const Tiling tiling(window.layout, frame.band);
    const i64 grain = divide_up(kTaskPixels * tiling.count(), window.shape.pixels_in(frame.band).count);
    // Making a worker can take a tenth as long as a tile.
    tbb::enumerable_thread_specific<TileWorker> workers(std::cref(window), std::cref(frame));
    parallel_ranges(tiling.count(), grain, [&](i64 begin, i64 end) {
      TileWorker& worker = workers.local();
      for (i64 index = begin; index < end; ++index) worker.run(tiling.tile(index));
      finish_streaming();  // Another thread destroys the worker.
    });
  };
  const i64 margins = kTileToMargin * (step.shape.is_volume() ? 1 : 2);
  return {.run = run, .liked_layers = margins * 2 * step.margin(), .fixed_bytes = scratch};
}

}  // namespace sumac::cpu
