// Maps: the image is one line, cut into strips.
#include <algorithm>

#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {

Task task_for(const MapStep& step) {
  return [&step, routine = Routine(step.program)](Frame& frame) {
    const Shape shape = frame.shape_of(step);
    parallel_ranges(shape.pixels(), kTaskPixels, [&](i64 begin, i64 end) {
      Machine machine(routine, shape, frame);
      for (i64 first = begin; first < end; first += routine.strip) {
        machine.run(first, std::min(routine.strip, end - first));
      }
    });
  };
}

}  // namespace sumac::cpu
