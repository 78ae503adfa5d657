// Lists of pixels: those where a predicate holds, and the extreme for each key.
#pragma once

#include <optional>

#include "sumac/core/list.hpp"
#include "sumac/graph/graph.hpp"

namespace sumac {

/// A list in a graph: named values of one length and of any types.
struct Columns {
  std::vector<Value> values;
  std::vector<std::string> names;

  /// The list that evaluating this gives, without its rows.
  List header() const;
};

/// An image to be read at each listed pixel. It gives the column NAME, or NAME.R, NAME.G... for several channels.
struct Emit {
  std::string name;
  Channels image;
};

/// Throws a UsageError with the `remedy` if the image, which plays this `role`, has several.
Value only_channel(const Channels& image, const char* role, const char* remedy = "pick one, as in a[0]");
Value predicate_of(const Channels& image, const Shape& shape);

/// Fails the run if a key that takes part is not a whole number that its type tells from the next.
void require_whole_keys(Value key, Value takes_part, const std::string& source, Value beside);
/// A whole list of the i64 `keys` that take part, sorted and each once. It is empty, and costs nothing, if the number
/// `lowest` is above `highest`; otherwise those must enclose the keys.
Value distinct_keys(Value keys, Value takes_part, Value lowest, Value highest);
/// The rows of whole columns where `keep` holds. `rows` is the column of the rows' numbers.
Columns rows_where(Columns columns, Value rows, Value keep);

/// The one-channel `predicate` as a bool image of `shape`.
Channels mask_image(const Channels& predicate, const Shape& shape);
/// Where it holds, in raster order: x, y, (z,) then the emitted columns.
Columns mask(const Channels& predicate, const Shape& shape, const std::vector<Emit>& emits);
/// The same pixels as one i64 column of raster indices.
Value mask_indices(const Channels& predicate, const Shape& shape);
/// How many they are, as an i64 number.
Value mask_count(const Channels& predicate, const Shape& shape);

struct SplitOptions {
  Channels key;
  Channels value;
  bool greatest = false;
  std::optional<Channels> where;
  std::vector<Emit> emits;
};

/// Both have the columns key, x, y, (z,) value, then the emitted ones. One that is not planned costs nothing.
struct Split {
  Columns extremes;
  Columns rest;
};

Split split(const SplitOptions& options, const Shape& shape);

}  // namespace sumac
