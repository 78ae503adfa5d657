#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/key_order.hpp"

namespace sumac::cpu {

Task task_for(const OrderStep& step, Backend& backend) {
  return {[&step, &backend, load = Routine(step.load)](Frame& frame) {
    KeyOrder& order = *frame.carried([&] { return KeyOrder::start(step, frame, backend); });
    const Band pixels = step.shape.pixels_in(frame.band);
    parallel_ranges(pixels.count, kTaskPixels, [&](i64 begin, i64 end) {
      Machine machine(load, step.shape, frame);
      for (i64 done = begin; done < end; done += load.strip) {
        const i64 count = std::min(load.strip, end - done);
        machine.run(pixels.first + done, count);
        order.add({reinterpret_cast<const u32*>(machine.result(0)), static_cast<std::size_t>(count)},
                  machine.result(1));
      }
    });
    if (frame.band.end() == step.shape.layers()) order.finish(frame);
  }};
}

}  // namespace sumac::cpu
