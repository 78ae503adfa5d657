#include "sumac/backend/cpu/steps.hpp"

namespace sumac::cpu {

Task task_for(const KeepStep& step) {
  return {[&step](Frame& frame) {
    const View& entries = frame.slots[step.entries];
    const Buffer kept = Buffer::allocate(entries.memory.size());
    const i64* end =
        std::ranges::remove_copy(std::span(entries.memory.as<i64>(), entries.list_rows()), kept.as<i64>(), -1).out;
    frame.fill(step.kept, kept.slice(0, (end - kept.as<i64>()) * sizeof(i64)));
  }};
}

}  // namespace sumac::cpu
