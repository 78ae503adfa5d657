// What Gaussians and ranks share: a block loads a tile, a column for each thread, and stores it in runs along x.
#pragma once

#include "sumac/backend/gpu/kernels/window.cuh"

namespace sumac::gpu {

/// Its rows lie along y, or with kDownZ along z.
template <int kThreads, int kRadiusX, int kRadiusDown, int kDown, bool kDownZ>
struct FilterBlock {
  static constexpr int kWidth = filter_tile_width(kThreads, kRadiusX);

  const Args& args;
  const FilterLaunch& launch;
  Coordinate left;
  Coordinate top;
  Coordinate plane;

  SUMAC_INLINE FilterBlock(const Args& image, const FilterLaunch& band) : args(image), launch(band) {
    const u32 row = blockIdx.x / launch.tiles_across;
    left = static_cast<Coordinate>(blockIdx.x - row * launch.tiles_across) * kWidth;
    top = static_cast<Coordinate>(launch.first + i64{row % launch.tiles_down} * kDown);
    plane = static_cast<Coordinate>(launch.first_plane + row / launch.tiles_down);
  }

  SUMAC_INLINE Site site(i64 x, i64 row, i64 in_plane) const {
    return kDownZ ? site_at(args, x, in_plane, row) : site_at(args, x, row, in_plane);
  }

  /// Whether these of its columns, counted from the margin's left, lie in the image.
  SUMAC_INLINE bool has_columns(int first, int count) const {
    return left + first >= kRadiusX && left + first + count - kRadiusX <= args.width;
  }
  /// Whether all its rows may be read, with their margins.
  SUMAC_INLINE bool has_all_rows() const {
    return top - kRadiusDown >= launch.first_read && top + kDown + kRadiusDown <= launch.end_read;
  }

  /// The thread's column, from the top of the margin.
  template <class Load>
  struct Column {
    const FilterBlock& tile;
    Site start;

    template <class State>
    SUMAC_INLINE State inner(int row) const {
      const i64 stride = kDownZ ? tile.args.width * tile.args.height : static_cast<Coordinate>(tile.args.width);
      return at<State>(
          {start.index + row * stride, start.x, start.y + (kDownZ ? 0 : row), start.z + (kDownZ ? row : 0)});
    }
    template <class State>
    SUMAC_INLINE State any(int row, const State& outside) const {
      const Coordinate wanted = (kDownZ ? start.z : start.y) + row;
      const auto first = static_cast<Coordinate>(tile.launch.first_read);
      const Coordinate place =
          first + clamped<Coordinate>(wanted - first, static_cast<Coordinate>(tile.launch.end_read) - first);
      const Coordinate x = clamped(start.x, static_cast<Coordinate>(tile.args.width));
      const State state = at<State>(tile.site(x, place, kDownZ ? start.y : start.z));
      return place == wanted && x == start.x ? state : outside;
    }
    template <class State>
    SUMAC_INLINE State at(const Site& site) const {
      State one[1];
      Load().run(tile.args, site, one, true);
      return one[0];
    }
  };

  template <class Load>
  SUMAC_INLINE Column<Load> column(i64 in_plane) const {
    return {*this, site(left - kRadiusX + thread_in_block(), top - kRadiusDown, in_plane)};
  }

  template <int kRun, class Sink, class State, int kCount>
  SUMAC_INLINE void put(Sink& sink, int x, int row, const State (&states)[kCount]) const {
    if (top + row < launch.end) put_in_row<kRun>(args, sink, site(left + x, top + row, plane), states);
  }
};

}  // namespace sumac::gpu
