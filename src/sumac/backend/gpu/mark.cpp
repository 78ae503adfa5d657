#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const MarkStep& step) {
  Source source("pick", step.shape);
  source.add_kernel("mark", kThreads, "MarkLaunch", "mark_pixels");
  return {[&device, &step, kernels = source.compile(device)](Frame& frame) {
    const View& plane = frame.slots[step.plane];
    const View& list = frame.slots[step.indices];
    const Band pixels = step.shape.pixels_in(frame.band);
    device.fill(plane.part(frame.band, step.shape.layer_pixels()), 0);
    const MarkLaunch launch{list.list_rows(), list.memory.as<i64>(), reinterpret_cast<bool*>(plane.origin),
                            pixels.first, pixels.end()};
    if (launch.count > 0)
      kernels.launch("mark", divide_up(launch.count, kThreads), kernels.bind(frame, step.shape), launch);
  }};
}

}  // namespace sumac::gpu
