// A window on both axes of a slice in one pass. Each thread slides down one column into shared memory, and then along
// a few pixels of one row.
#pragma once

#include "sumac/backend/gpu/kernels/window.cuh"

namespace sumac::gpu {

/// `WholeStore` serves where all of a tile's boxes lie within the image.
template <class State, WindowLayout kLayout, class Load, class Store, class WholeStore>
class WindowTile {
 public:
  static SUMAC_INLINE void run(const Args& args, const TileLaunch& launch) {
    __shared__ Memory memory;
    const WindowTile tile(args, launch, memory);
    State sums[kDown];
    tile.slide_down(sums);
    if (!scalar::kSame<Store, WholeStore> && tile.has_whole_columns() && tile.has_whole_rows())
      tile.slide_across(sums, end_of<State, WholeStore>(args, launch.sink));
    else
      tile.slide_across(sums, end_of<State, Store>(args, launch.sink));
  }

 private:
  static constexpr int kThreads = kLayout.threads;
  static constexpr int kDown = kLayout.down;
  static constexpr int kRows = kLayout.shared_rows;
  static constexpr int kAcross = kLayout.across;
  static constexpr int kSegments = kLayout.segments();
  static constexpr int kChunks = kThreads / kAcross;

  struct NoTotals {};
  template <bool kWanted, class = void>
  struct Totals : NoTotals {};
  template <class Unused>
  struct Totals<true, Unused> : SharedRows<State, kRows, kChunks, 1, kSegments> {};

  struct Memory {
    SharedRows<State, kRows, kThreads, kAcross, kSegments> columns;
    Totals<kLayout.totals_x> totals;
  };

  SUMAC_INLINE WindowTile(const Args& args, const TileLaunch& launch, Memory& memory)
      : args_(args), launch_(launch), memory_(memory) {
    const u32 tile_row = blockIdx.x / static_cast<u32>(launch.tiles_across);
    slice_ = tile_row / static_cast<u32>(launch.tiles_down);
    down_ = tile_row - slice_ * static_cast<u32>(launch.tiles_down);
    left_ = static_cast<Coordinate>(blockIdx.x - tile_row * static_cast<u32>(launch.tiles_across)) * kLayout.width();
    top_ = static_cast<Coordinate>(launch.first_y) + static_cast<Coordinate>(down_) * kDown;
  }

  SUMAC_INLINE Coordinate width() const { return static_cast<Coordinate>(args_.width); }
  SUMAC_INLINE Coordinate height() const { return static_cast<Coordinate>(args_.height); }
  SUMAC_INLINE Site site_at(Coordinate x, Coordinate y) const {
    const i64 z = launch_.first_z + slice_;
    return {z * args_.height * args_.width + x + static_cast<i64>(y) * width(), x, y, static_cast<Coordinate>(z)};
  }
  SUMAC_INLINE bool has_whole_columns() const {
    return top_ >= kLayout.radius_y && top_ + kDown + kLayout.radius_y <= height();
  }
  SUMAC_INLINE bool has_whole_rows() const {
    return left_ >= kLayout.radius_x && left_ + kLayout.width() + kLayout.radius_x <= width();
  }

  SUMAC_INLINE void slide_down(State (&sums)[kDown]) const {
    Load load;
    const Coordinate own = left_ - kLayout.radius_x + thread_in_block();
    const Coordinate x = clamped(own, width());
    const Coordinate first_row = top_ - kLayout.radius_y;
    const auto sample = [&](const Site& at) {
      State one[1];
      load.run(args_, at, one, true);
      return one[0];
    };
    const Site first = site_at(x, first_row);
    const auto inner_sample = [&](int i) {
      return OfSample<State>{sample({first.index + i * args_.width, x, first_row + i, first.z})};
    };
    const auto any_sample = [&](int i) {
      const Coordinate y = clamped(first_row + i, height());
      return OfSample<State>{only_if(y == first_row + i, sample(site_at(x, y)))};
    };
    const auto slide = [&](const auto& item) {
      if constexpr (kLayout.totals_y) {
        const auto total = [&](int chunk) {
          State one[1];
          PlanarStates<State>{launch_.source}.get((slice_ * launch_.rows_of_totals + down_ + chunk) * args_.width + x,
                                                  one, true);
          return one[0];
        };
        slide_by_chunks<2 * kLayout.radius_y + 1>(item, total, sums);
      } else {
        slide_short<2 * kLayout.radius_y + 1>(item, sums);
      }
    };
    // The tests for the edge are much of the work, so tiles away from it get code without them.
    if (has_whole_columns())
      slide(inner_sample);
    else
      slide(any_sample);
    if (own == x) return;
#pragma unroll
    for (State& sum : sums) sum = State::nothing();
  }

  template <class Sink>
  SUMAC_INLINE void slide_across(State (&sums)[kDown], Sink sink) const {
#pragma unroll 1
    for (int first = 0; first < kDown; first += kRows) {
      if (first > 0) __syncthreads();
#pragma unroll
      for (int row = 0; row < kRows; ++row) memory_.columns.set(row, thread_in_block(), sums[row]);
      // Registers cannot be indexed, so the later rows move up.
#pragma unroll
      for (int row = kRows; row < kDown; ++row) sums[row - kRows] = sums[row];
      __syncthreads();
      if constexpr (kLayout.totals_x) {
        total_chunks();
        __syncthreads();
      }
#pragma unroll 1
      for (int job = thread_in_block(); job < kSegments * kRows; job += kThreads)
        make_segment(job / kSegments, job % kSegments, top_ + first + job / kSegments, sink);
    }
    sink.finish();
  }

  SUMAC_INLINE void total_chunks() const {
#pragma unroll 1
    for (int job = thread_in_block(); job < kChunks * kRows; job += kThreads) {
      State total = memory_.columns.get(job / kChunks, job % kChunks, 0);
#pragma unroll
      for (int i = 1; i < kAcross; ++i) total = total.then(memory_.columns.get(job / kChunks, job % kChunks, i));
      memory_.totals.set(job / kChunks, job % kChunks, total);
    }
  }

  template <class Sink>
  SUMAC_INLINE void make_segment(int row, int segment, Coordinate y, Sink& sink) const {
    const Coordinate x = left_ + segment * kAcross;
    if (x >= width() || y >= height()) return;
    const auto item = [&](int i) { return memory_.columns.get(row, segment, i); };
    State sums[kAcross];
    if constexpr (kLayout.totals_x) {
      const auto total = [&](int chunk) { return memory_.totals.get(row, segment, chunk); };
      slide_by_chunks<2 * kLayout.radius_x + 1>(item, total, sums);
    } else {
      slide_short<2 * kLayout.radius_x + 1>(item, sums);
    }
    put_in_row<kLayout.run>(args_, sink, site_at(x, y), sums);
  }

  const Args& args_;
  const TileLaunch& launch_;
  Memory& memory_;
  u32 slice_;
  /// The number of its row of tiles within the band's slice.
  u32 down_;
  Coordinate left_;
  Coordinate top_;
};

}  // namespace sumac::gpu
