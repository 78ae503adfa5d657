// What the tasks of Gaussians and ranks share.
#pragma once

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/tuning.hpp"
#include "sumac/backend/regions.hpp"

namespace sumac::gpu {

/// How many of the four outputs that a thread makes side by side it writes in one access.
inline int stored_run(const FoldStep& step) {
  int run = std::min(widest_run(step.store), 4);
  while (step.shape.width % run != 0) run /= 2;
  return run;
}

/// Launches the kernel "tiles" on a band. `radius` is on x, and on the axis that the tiles go down.
inline void launch_tiles(const Kernels& kernels, const Frame& frame, const Shape& shape, const FilterTile& tile,
                         Axis down, const std::array<i64, 2>& radius, f64 percent = 0) {
  const Region band = region_of(shape, frame.band);
  const auto axis = static_cast<int>(down);
  const Band read = widened(band.at(axis), radius[1], shape[axis]);
  const Band planes = band.at(3 - axis);
  const i64 across = divide_up(shape.width, filter_tile_width(tile.threads, static_cast<int>(radius[0])));
  const i64 tiles_down = divide_up(band.at(axis).count, tile.down);
  kernels.launch("tiles", across * tiles_down * planes.count, kernels.bind(frame, shape),
                 FilterLaunch{static_cast<u32>(across), static_cast<u32>(tiles_down), band.at(axis).first,
                              band.at(axis).end(), read.first, read.end(), planes.first, percent});
}

}  // namespace sumac::gpu
