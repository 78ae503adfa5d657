#include "sumac/backend/key_rows.hpp"

#include "sumac/core/memory_limit.hpp"
#include "sumac/graph/accumulators.hpp"

namespace sumac {

void require_room_for_columns(const Frame& frame, i64 rows, std::size_t columns) {
  constexpr f64 kCopies = 3;
  const f64 bytes = kCopies * static_cast<f64>(rows) * static_cast<f64>(columns * sizeof(i64));
  if (bytes <= static_cast<f64>(frame.spare_bytes)) return;
  throw MemoryLimitError("a table of {} keys needs {} of memory; raise --max-memory, or take a part with --crop", rows,
                         bytes_text(bytes));
}

Task start_rows(const RowsStep& step, Backend& backend) {
  return {[&step, &backend](Frame& frame) {
    Buffer keys;
    i64 first = 0;
    i64 count = 0;
    if (const i64 listed = step.listed == kNoSlot ? 0 : frame.slots[step.listed].list_rows(); listed > 0) {
      const Buffer& list = frame.slots[step.listed].memory;
      first = backend.download_number(list);
      const i64 last = backend.download_number(list.slice((listed - 1) * sizeof(i64), sizeof(i64)));
      // Without gaps a key's row is found by subtracting.
      const auto span = static_cast<u64>(scalar::subtract(last, first));
      count = span < 2 * static_cast<u64>(listed) ? static_cast<i64>(span) + 1 : listed;
      if (count == listed) keys = list;
    } else {
      first = backend.download_number(frame.slots[step.first].memory);
      count = std::max<i64>(backend.download_number(frame.slots[step.span].memory), 1);
    }
    if (count >= measure::kNoRow) throw Error("there are {} keys, but a table holds under 2^32", count);
    require_room_for_columns(frame, count, 1);
    if (step.numbers != kNoSlot) frame.fill(step.numbers, backend.sequence(0, count));
    if (step.keys != kNoSlot) frame.fill(step.keys, keys.size() > 0 ? keys : backend.sequence(first, count));
    if (step.count != kNoSlot) frame.fill(step.count, backend.sequence(count, 1));
  }};
}

void fill_columns(Frame& frame, const MeasureStep& step, const Buffer& table, i64 rows) {
  for (std::size_t word = 0; word < step.words.size(); ++word)
    frame.fill(step.words[word], table.slice(word * column_pitch(rows) * sizeof(i64), rows * sizeof(i64)));
}

}  // namespace sumac
