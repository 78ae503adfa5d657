// Rows of numbers in text, as spreadsheets and instruments save them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::io {

struct NumberTable {
  i64 columns = 0;
  /// Row by row. An empty cell is NaN.
  std::vector<f64> values;
  /// The line of the file that each row is on, from 1.
  std::vector<i64> lines;
  /// Where rows may hold labels: the first cell of each, as a part of the text.
  std::vector<std::string_view> labels;
  /// The cells of the last line above the numbers, if there is one.
  std::vector<std::string> header;
  /// How many lines of text, other than comments, lie above the numbers.
  i64 title_lines = 0;

  i64 rows() const { return std::ssize(lines); }
};

/// Text that holds no numbers gives no rows. Where two readings are possible, this either throws an Error or warns,
/// and names the line but not the file.
/// With `least_numbers`, rows may hold labels, which become NaN, and start at the first line with that many numbers.
NumberTable parse_number_table(std::string_view text, const Warn& warn, i64 least_numbers = 0);

}  // namespace sumac::io
