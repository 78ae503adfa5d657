#include <fmt/core.h>

#include <algorithm>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const MapStep& step) {
  const Program& program = step.program;
  const int run = unrolled_run(program, step.shape);

  Source source("map", step.shape);
  source.add_program("Program", program);
  source.add_kernel("map_pixels", kThreads, "CountLaunch", fmt::format("map<Program, {}>", run));
  return {[&step, run, kernels = source.compile(device)](Frame& frame) {
    const Shape shape = step.rows == kNoSlot ? step.shape : Shape{frame.slots[step.rows].list_rows()};
    const Band pixels = step.rows == kNoSlot ? shape.pixels_in(frame.band) : Band{0, shape.width};
    if (pixels.count == 0) return;
    const i64 most_blocks = step.program.tallies.empty() ? i64{1} << 30 : kMostTallyingBlocks;
    const i64 blocks = std::min(divide_up(pixels.count, i64{kThreads} * run), most_blocks);
    kernels.launch("map_pixels", blocks, kernels.bind(frame, shape), CountLaunch{pixels.first, pixels.count, nullptr});
  }};
}

}  // namespace sumac::gpu
