#include <fmt/core.h>
#include <fmt/ranges.h>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

std::span<const int, 3> tile_of(const FloodStep& step) { return step.crosses_slices() ? kDeepFloodTile : kFloodTile; }

Kernels compile(Device& device, const FloodStep& step) {
  const std::string_view height = name_of(step.how.type);
  const std::string near =
      fmt::format("{}, Neighbours<{}, {}>", height, step.how.neighbourhood.most_steps(), step.crosses_slices());
  Source source("flood", step.shape);
  const auto add = [&](const char* name, const std::string& function) {
    source.add_kernel(name, kThreads, "FloodLaunch", function);
  };
  add("first_levels", fmt::format("start_levels<{}>", height));
  add("levels", fmt::format("settle_levels<{}, {}, {}>", near, kThreads, fmt::join(tile_of(step), ", ")));
  add("first_links", fmt::format("start_links<{}>", near));
  add("links", fmt::format("settle_links<{}, {}, {}>", near, kThreads, fmt::join(tile_of(step), ", ")));
  add("first_ends", fmt::format("follow_links<true, {}>", kFollowedLinks));
  add("ends", fmt::format("follow_links<false, {}>", kFollowedLinks));
  return source.compile(device);
}

void flood_image(const FloodStep& step, const Kernels& kernels, const Frame& frame) {
  Device& device = kernels.device();
  const Arguments arguments = kernels.bind(frame, step.shape);
  flood::Tiles grid{{}, step.crosses_slices()};
  for (int axis = 0; axis < 3; ++axis) grid.count[axis] = divide_up(step.shape[axis], tile_of(step)[axis]);
  const i64 tiles = grid.count[0] * grid.count[1] * grid.count[2];
  const Buffer levels = device.allocate(step.shape.pixels() * size_of(step.how.type));
  const Buffer links = device.allocate(step.shape.pixels() * sizeof(u64));
  const Buffer lists = device.zeros(3 * tiles * sizeof(u32));
  const Buffer count = device.allocate(sizeof(i64));
  FloodLaunch launch{.heights = frame.slots[step.heights].origin,
                     .seeds = reinterpret_cast<const bool*>(frame.slots[step.seeds].origin),
                     .levels = levels.data(),
                     .links = links.as<u64>(),
                     .ends = reinterpret_cast<u32*>(frame.slots[step.ends].origin),
                     .grid = grid,
                     .tiles = nullptr,
                     .next_tiles = nullptr,
                     .listed_in = lists.as<u32>() + 2 * tiles,
                     .round = 0,
                     .count = count.as<u32>()};
  const auto counted = [&](const char* kernel, i64 blocks) {
    device.fill(count, 0);
    kernels.launch(kernel, blocks, arguments, launch);
    return device.download_number(count);
  };
  const auto settle = [&](const char* kernel) {
    launch.tiles = nullptr;
    for (i64 listed = tiles; listed > 0; launch.tiles = launch.next_tiles) {
      launch.next_tiles = lists.as<u32>() + ++launch.round % 2 * tiles;
      listed = counted(kernel, listed);
    }
  };

  const i64 blocks = divide_up(step.shape.pixels(), i64{2} * kThreads);
  kernels.launch("first_levels", blocks, arguments, launch);
  settle("levels");
  kernels.launch("first_links", blocks, arguments, launch);
  settle("links");
  for (i64 unfinished = counted("first_ends", blocks); unfinished != 0;) unfinished = counted("ends", blocks);
}

}  // namespace

Task prepare_step(Device& device, const FloodStep& step) {
  return {.run = [&step, kernels = compile(device, step)](Frame& frame) { flood_image(step, kernels, frame); },
          .grain = step.shape.layers(),
          .pixel_bytes = step.scratch_bytes()};
}

}  // namespace sumac::gpu
