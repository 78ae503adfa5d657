#include <cstring>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {

Task task_for(const MarkStep& step) {
  return {[&step](Frame& frame) {
    const Band pixels = step.shape.pixels_in(frame.band);
    auto* const plane = reinterpret_cast<u8*>(frame.slots[step.plane].origin);
    parallel_ranges(pixels.count, kCopiedBytes,
                    [&](i64 begin, i64 end) { std::memset(plane + pixels.first + begin, 0, end - begin); });
    const View& list = frame.slots[step.indices];
    for (const i64 index : std::span(list.memory.as<i64>(), list.list_rows())) {
      if (index >= pixels.first && index < pixels.end()) plane[index] = 1;
    }
  }};
}

}  // namespace sumac::cpu
