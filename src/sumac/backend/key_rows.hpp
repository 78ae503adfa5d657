// The rows of a table of keys, and the memory that its columns may take.
#pragma once

#include "sumac/backend/backend.hpp"

namespace sumac {

Task start_rows(const RowsStep& step, Backend& backend);

/// Throws MemoryLimitError unless the host has room for these columns of i64, and for the figures made from them.
void require_room_for_columns(const Frame& frame, i64 rows, std::size_t columns);
/// Hands each word's column, a part of `table`, to its slot.
void fill_columns(Frame& frame, const MeasureStep& step, const Buffer& table, i64 rows);
/// The i64 from one word's column to the next. Columns start on cache lines, and not all in the same set.
inline i64 column_pitch(i64 rows) { return round_up(rows, 16) + 8; }

}  // namespace sumac
