// Rows of numbers in text, as spreadsheets and instruments save them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::io {

struct TableOutline {
  /// Without any at the end that are empty throughout.
  i64 columns = 0;
  /// The cells of the last line above the numbers, if there is one.
  std::vector<std::string> header;
  /// Likewise of the last comment above them, where NumPy's savetxt puts its header.
  std::vector<std::string> comment;
  /// How many lines of text, other than comments, lie above the numbers.
  i64 title_lines = 0;
  /// The line of the file that the numbers start on, from 1.
  i64 first_line = 0;
};

struct NumberTable : TableOutline {
  /// Row by row. An empty cell is NaN.
  std::vector<f64> values;
  /// The line of the file that each row is on, from 1.
  std::vector<i64> lines;
  /// Where rows may hold labels: the first cell of each, as a part of the text.
  std::vector<std::string_view> labels;

  i64 rows() const { return std::ssize(lines); }
};

struct NumberRow {
  i64 line;
  /// A part of the text.
  std::string_view first_cell;
  /// As many in every row, though the last may turn out to be no columns.
  std::span<const f64> values;
};

/// Text that holds no numbers gives no rows. Where two readings are possible, this either throws an Error or warns,
/// and names the line but not the file.
/// With `least_numbers`, rows may hold labels, which become NaN, and start at the first line with that many numbers.
NumberTable parse_number_table(std::string_view text, const Warn& warn, i64 least_numbers = 0);
/// The same, but it hands on each row and keeps none.
TableOutline scan_number_table(std::string_view text, const Warn& warn, i64 least_numbers,
                               const std::function<void(const NumberRow&)>& take);

}  // namespace sumac::io
