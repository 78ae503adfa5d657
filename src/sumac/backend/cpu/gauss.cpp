// Gaussians, tile by tile: down a ring of loaded rows, then along x. How much weight a box holds is summed in the same
// way, but only once for all the rows of a tile that miss nothing. Tiles do not change the results.
#include <cstring>

#include "sumac/backend/cpu/kernels/weights.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/regions.hpp"

namespace sumac::cpu {
namespace {

/// A worker's rows, beside its two rings.
enum Row : u8 {
  kZeros,
  kOnes,
  kWholeShares,
  kSums,
  kShares,
  kColumnSums,
  kColumnShares = kColumnSums + kWeighedRows,
  kRings = kColumnShares + kWeighedRows
};

template <class T>
struct Gauss {
  explicit Gauss(const GaussStep& gauss)
      : step(gauss),
        load(step.load),
        store(step.store),
        kernels(weight_kernels(step.type())),
        across(step.across_weights.begin(), step.across_weights.end()),
        down(step.down_weights.begin(), step.down_weights.end()),
        axis(static_cast<int>(step.down)),
        ring_rows(std::ssize(down) + kWeighedRows - 1) {
    const auto fitting = kWindowBytes / (ring_rows * static_cast<i64>(sizeof(T)));
    const i64 width = std::max(std::clamp(fitting, kNarrowestGaussTile, kWidestGaussTile), 8 * step.across_radius());
    tile[0] = round_up(divide_up(step.shape.width, divide_up(step.shape.width, width)), kPiece);
    tile[axis] = std::max(kGaussTileRows, 4 * step.down_radius());
    // An odd number of cache lines spreads a column over all of the cache's sets.
    pitch = round_up(tile[0] + 2 * step.across_radius(), kPiece) + kCacheLine / static_cast<i64>(sizeof(T));
  }

  static constexpr i64 kPiece = kWeighedBytes / sizeof(T);

  i64 worker_bytes() const { return (kRings + 2 * ring_rows) * pitch * static_cast<i64>(sizeof(T)); }

  const GaussStep& step;
  Routine load;
  Routine store;
  WeightKernels kernels;
  std::vector<T> across;
  std::vector<T> down;
  int axis;
  i64 ring_rows;
  Triple tile{1, 1, 1};
  i64 pitch = 0;
};

template <class T>
class GaussWorker {
 public:
  GaussWorker(const Gauss<T>& gauss, const Frame& frame)
      : gauss_(gauss),
        shape_(gauss.step.shape),
        load_(gauss.load, shape_, frame),
        store_(gauss.store, shape_, frame),
        memory_(Buffer::allocate(gauss.worker_bytes())),
        samples_(gauss.ring_rows),
        shares_(gauss.ring_rows) {
    std::memset(memory_.data(), 0, memory_.size());
    load_.look_ahead(line_stride(shape_, gauss.step.down));
    std::fill_n(typed(row(kOnes)), gauss.pitch, 1);
    weigh_ones(gauss.tile[0] + 2 * gauss.step.across_radius());
    whole_ = *typed(row(kWholeShares));
  }

  void run(const Region& tile) {
    tile_ = tile;
    const i64 reach = gauss_.step.across_radius();
    columns_ = widened(tile[0], reach, shape_.width);
    skipped_ = columns_.first - (tile[0].first - reach);
    const i64 width = tile[0].count + 2 * reach;
    std::fill_n(typed(row(kOnes)) + skipped_, columns_.count, 1);
    clear_outside(row(kOnes));
    weigh_ones(width);
    gauss_.kernels.divide(row(kWholeShares), whole_, tile[0].count);

    const Band places = tile[gauss_.axis];
    const Band wanted = widened(places, gauss_.step.down_radius(), shape_[gauss_.axis]);
    i64 next = places.first - gauss_.step.down_radius();
    for (i64 place = places.first; place < places.end(); place += kWeighedRows) {
      for (i64 fresh = place == places.first ? gauss_.ring_rows : kWeighedRows; fresh > 0; --fresh, ++next)
        load_row(next, next >= wanted.first && next < wanted.end(), gauss_.ring_rows - fresh);
      const bool is_whole = std::ranges::count(shares_, row(kOnes)) == gauss_.ring_rows;
      weigh_down(kColumnSums, samples_, width);
      if (!is_whole) weigh_down(kColumnShares, shares_, width);
      for (i64 i = 0; i < std::min(kWeighedRows, places.end() - place); ++i) store_row(place + i, i, is_whole);
      for (auto* ring : {&samples_, &shares_}) std::shift_left(ring->begin(), ring->end(), kWeighedRows);
    }
  }

 private:
  using Rows = std::vector<const std::byte*>;

  static T* typed(std::byte* bytes) { return reinterpret_cast<T*>(bytes); }
  static const std::byte* bytes_of(const std::vector<T>& weights) {
    return reinterpret_cast<const std::byte*>(weights.data());
  }
  std::byte* row(i64 number) const { return memory_.data() + number * gauss_.pitch * sizeof(T); }

  i64 raster_index(i64 x, i64 place) const {
    return gauss_.axis == 1 ? Layout::of(shape_)(x, place, tile_[2].first)
                            : Layout::of(shape_)(x, tile_[1].first, place);
  }

  void clear_outside(std::byte* loaded) const {
    std::fill_n(typed(loaded), skipped_, 0);
    std::fill(typed(loaded) + skipped_ + columns_.count,
              typed(loaded) + tile_[0].count + 2 * gauss_.step.across_radius(), 0);
  }

  void weigh_down(i64 first_out, const Rows& rows, i64 width) const {
    std::array<std::byte*, kWeighedRows> out{};
    for (i64 i = 0; i < kWeighedRows; ++i) out[i] = row(first_out + i);
    gauss_.kernels.down(out.data(), rows.data(), bytes_of(gauss_.down), std::ssize(gauss_.down), width);
  }

  void weigh_across(i64 out, i64 in, i64 width) const {
    gauss_.kernels.across(row(out), row(in), bytes_of(gauss_.across), std::ssize(gauss_.across), width);
  }

  void weigh_ones(i64 width) {
    std::ranges::fill(shares_, row(kOnes));
    weigh_down(kColumnShares, shares_, width);
    weigh_across(kWholeShares, kColumnShares, width - 2 * gauss_.step.across_radius());
  }

  void load_row(i64 place, bool exists, i64 position) {
    samples_[position] = shares_[position] = row(kZeros);
    if (!exists) return;
    std::byte* const samples = row(kRings + place % gauss_.ring_rows);
    std::byte* const shares = row(kRings + gauss_.ring_rows + place % gauss_.ring_rows);
    bool is_whole = true;
    for (i64 done = 0; done < columns_.count; done += load_.strip()) {
      const i64 count = std::min(load_.strip(), columns_.count - done);
      const std::size_t offset = (skipped_ + done) * sizeof(T);
      load_.run(raster_index(columns_.first + done, place), count);
      std::memcpy(samples + offset, load_.result(0), count * sizeof(T));
      if (is_whole && gauss_.kernels.are_ones(load_.result(1), count)) continue;
      if (std::exchange(is_whole, false)) std::memcpy(shares, row(kOnes), gauss_.pitch * sizeof(T));
      std::memcpy(shares + offset, load_.result(1), count * sizeof(T));
    }
    clear_outside(samples);
    samples_[position] = samples;
    shares_[position] = is_whole ? row(kOnes) : shares;
  }

  void store_row(i64 place, i64 in_batch, bool is_whole) {
    const i64 width = tile_[0].count;
    weigh_across(kSums, kColumnSums + in_batch, width);
    if (!is_whole) {
      weigh_across(kShares, kColumnShares + in_batch, width);
      gauss_.kernels.divide(row(kShares), whole_, width);
    }
    for (i64 done = 0; done < width; done += store_.strip()) {
      const std::array<const std::byte*, 2> results{row(kSums) + done * sizeof(T),
                                                    row(is_whole ? kWholeShares : kShares) + done * sizeof(T)};
      store_.run(raster_index(tile_[0].first + done, place), std::min(store_.strip(), width - done), results);
    }
  }

  const Gauss<T>& gauss_;
  Shape shape_;
  Machine load_;
  Machine store_;
  Buffer memory_;
  /// The rows under the next outputs, in order.
  Rows samples_;
  Rows shares_;
  /// What the weights of a whole box add up to.
  T whole_ = 1;
  Region tile_{};
  /// Those of the tile and its margins that lie in the image, and how many before them do not.
  Band columns_;
  i64 skipped_ = 0;
};

template <class T>
Task gauss_task(const GaussStep& step) {
  const Gauss<T> gauss(step);
  const auto run = [gauss](Frame& frame) {
    const Partition tiles{region_of(gauss.step.shape, frame.band), gauss.tile};
    parallel_ranges(tiles.count(), 1, [&](i64 begin, i64 end) {
      GaussWorker worker(gauss, frame);
      for (i64 tile = begin; tile < end; ++tile) worker.run(tiles[tile]);
    });
  };
  return {.run = run,
          .liked_layers = 8 * step.margin(),
          .fixed_bytes = static_cast<f64>(gauss.worker_bytes() * thread_count())};
}

}  // namespace

Task task_for(const GaussStep& step) {
  return step.type() == DType::F32 ? gauss_task<f32>(step) : gauss_task<f64>(step);
}

}  // namespace sumac::cpu
