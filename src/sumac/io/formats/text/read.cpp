// Reads grids of numbers in CSV, TSV and TXT.
#include <array>
#include <cmath>

#include "sumac/io/array.hpp"
#include "sumac/io/cursor.hpp"
#include "sumac/io/number_table.hpp"
#include "sumac/io/source_builder.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Watches the first column. Data frames save an empty corner above a column of row numbers.
class RowNumbers {
 public:
  void add(f64 value) {
    if (rows_ < std::ssize(first_)) {
      first_.at(rows_) = value;
    } else {
      counts_up_ &= value == first_[1] + static_cast<f64>(rows_ - 1);
    }
    ++rows_;
  }

  bool are_in(const TableOutline& table) const {
    const bool under_header = std::ssize(table.header) == table.columns && table.header.front().empty();
    const i64 top = under_header ? 0 : 1;
    if (table.columns < 2 || rows_ < top + 2 || !counts_up_) return false;
    if (under_header ? first_[1] != first_[0] + 1 : !std::isnan(first_[0])) return false;
    return first_.at(top) == 0 || first_.at(top) == 1;
  }

 private:
  std::array<f64, 2> first_{};
  i64 rows_ = 0;
  /// From the second row on.
  bool counts_up_ = true;
};

/// Watches the first row and column. Under and beside an empty corner, labels count up from 0 or 1.
class EdgeLabels {
 public:
  void add(const NumberRow& row) {
    const i64 below = rows_++ - 1;
    if (below == 0) first_ = row.values.front();
    if (below >= 0) {
      are_there_ &= is_label(row.values.front(), first_, below);
      return;
    }
    are_there_ = row.first_cell.empty();
    while (across_ + 1 < std::ssize(row.values) && is_label(row.values[across_ + 1], row.values[1], across_)) ++across_;
  }

  /// One label on each edge could as well be data.
  bool are_in(const TableOutline& table) const {
    return are_there_ && across_ + 1 == table.columns && across_ > 0 && rows_ > 1 && across_ + rows_ > 3;
  }

 private:
  static bool is_label(f64 value, f64 first, i64 place) {
    return (first == 0 || first == 1) && value == first + static_cast<f64>(place);
  }

  bool are_there_ = false;
  i64 rows_ = 0;
  i64 across_ = 0;
  f64 first_ = 0;
};

/// Only the last line settles a grid's size and how to read it, so it is parsed here, once, and its numbers kept.
Decoder open_grid(const Source& source, const ReadOptions& options) {
  SourceBuilder builder(options.max_memory);
  Trail trail(source);
  RowNumbers row_numbers;
  EdgeLabels labels;
  i64 rows = 0;
  i64 cells = 0;
  const TableOutline table = scan_number_table(source.text(), options.warn, 0, [&](const NumberRow& row) {
    trail.reach(row.first_cell);
    builder.append(std::as_bytes(row.values));
    row_numbers.add(row.values.front());
    labels.add(row);
    cells = std::ssize(row.values);
    ++rows;
  });
  if (rows == 0) throw Error("it is neither an image of a known format nor a grid: no line holds only numbers");
  if (table.title_lines > 0)
    options.warn(fmt::format("the text above line {} is taken as a title, and left out", table.first_line));
  const i64 edge = labels.are_in(table) && !options.raw ? 1 : 0;
  if (edge > 0)
    options.warn("the first row and column are taken as labels, and left out. --raw reads them as data");
  else if (row_numbers.are_in(table) && !options.raw)
    options.warn("the first column looks like row numbers, but is read as data. --crop leaves it out");
  Decoder decoder;
  decoder.info = checked_info({table.columns - edge, rows - edge}, 1, DType::F64, numbered_channel_names);
  Layout layout = Layout::interleaved({cells, rows}, 1, DType::F64);
  layout.offset = layout.offset_of({edge, edge, 0});
  decoder.start = std::bind_front(decode_stored, std::move(builder).finish(), layout);
  return decoder;
}

}  // namespace

const ReadCodec kGridReader = {.open = open_grid};

}  // namespace sumac::io
