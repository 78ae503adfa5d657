// A table with a row of figures for each key.
#pragma once

#include <functional>
#include <optional>

#include "sumac/core/placement.hpp"
#include "sumac/graph/lists.hpp"

namespace sumac {

/// Columns that are added only if asked for.
struct Extra {
  enum class Kind : u8 { Percentile, Covariance, Shape, Perimeter, Edge };

  Kind kind;
  /// As it was asked for; a percentile's columns are named by it.
  std::string word;
  f64 percent = 0;

  /// Throws UsageError for an unknown word.
  static Extra named(const std::string& word);
};

struct StatsKey {
  /// Empty for the usual one.
  std::string name;
  Channels image;
  /// 0 is no key, and a bool image is labelled first.
  bool of_objects = false;
};

using RowFormula = std::function<Channels(const Columns&)>;

struct StatsOptions {
  std::vector<StatsKey> keys;
  /// A name may be empty.
  std::vector<Emit> values;
  Neighbourhood neighbourhood = {};
  std::optional<Channels> where = {};
  std::optional<Channels> weight = {};
  std::vector<Extra> extras = {};
  /// Without it, positions are in pixels.
  std::optional<Placement> placement = {};
  /// More columns, by name. Each is made from those before it.
  std::vector<std::pair<std::string, RowFormula>> emitted = {};
  /// A row is kept if it passes all of these.
  std::vector<RowFormula> having = {};
};

Columns stats(const StatsOptions& options, const Shape& shape);

/// What an expression can ask of a pixel's own key.
enum class KeyFigure : u8 { Count, Sum, Mean, Deviation, Min, Max, Median };
/// Where the key is NaN, a count is 0 and any other figure NaN.
Value key_figure(KeyFigure figure, Value samples, Value key, const std::string& source);

}  // namespace sumac
