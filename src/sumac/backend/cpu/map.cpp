// Maps: the band is one line, cut into strips.
#include <algorithm>

#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {

Task task_for(const MapStep& step) {
  return {[&step, routine = Routine(step.program)](Frame& frame) {
    const Shape shape = step.rows == kNoSlot ? step.shape : Shape{frame.slots[step.rows].list_rows()};
    const Band pixels = step.rows == kNoSlot ? shape.pixels_in(frame.band) : Band{0, shape.width};
    parallel_ranges(pixels.count, kTaskPixels, [&](i64 begin, i64 end) {
      Machine machine(routine, shape, frame);
      for (i64 done = begin; done < end; done += routine.strip)
        machine.run(pixels.first + done, std::min(routine.strip, end - done));
    });
  }};
}

}  // namespace sumac::cpu
