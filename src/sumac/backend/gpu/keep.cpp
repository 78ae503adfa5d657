#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/steps.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const KeepStep& step) {
  return {[&device, &step](Frame& frame) {
    frame.fill(step.kept, device.compact(frame.slots[step.entries].memory, kNobody));
  }};
}

}  // namespace sumac::gpu
