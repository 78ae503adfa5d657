// Gives each distinct key a row of a table, and each pixel the number of its key's row.
#pragma once

#include <optional>
#include <string>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// Rows are in order of key. Some may have no pixel, and there is always at least one.
struct Grouping {
  /// A u32 plane, with measure::kNoRow where a pixel takes no part.
  Value row;
  /// The rows' own numbers, as a column of i64.
  Value rows;
  /// How many they are, as an i64 number.
  Value count;
  /// False where the pixel takes no part.
  Value takes_part;

  /// The same rows, without the pixels where `condition` fails.
  Grouping where(Value condition) const;
  /// Each pixel's entry in a column. One that takes no part gets the first.
  Value at_pixels(Value column) const;
};

struct Keyed {
  Grouping grouping;
  /// A column of i64, or of u64 for keys of that type.
  Value keys;
};

struct KeyOptions {
  /// The pixels that take part. A NaN key never does.
  std::optional<Value> where = {};
  bool leaves_out_zero = false;
};

/// A key that is not whole fails the run, with a message that names `source`.
Keyed group_by(Value key, const std::string& source, const KeyOptions& options = {});
/// A row for each pair of rows that share a pixel.
struct Crossed {
  Grouping grouping;
  /// Columns of i64: the row that each came from.
  Value first_rows;
  Value second_rows;
};
Crossed cross(const Grouping& first, const Grouping& second);
/// A row for each line along `axis`, in the order of the pixels of reduced_shape().
Grouping group_lines(Graph& graph, const Shape& shape, Axis axis);

}  // namespace sumac
