// Running and total sums and extremes, along lines or over the whole image.
#pragma once

#include <optional>

#include "sumac/graph/graph.hpp"

namespace sumac {

struct ScanOptions {
  /// Sum, Min or Max.
  Fold::Kind op = Fold::Kind::Sum;
  ScanOrder order;
  std::optional<f64> init;
  /// Keeps only each line's total. That of the flat line is a number.
  bool last = false;
};

Channels scan(const Channels& image, const ScanOptions& options);

struct Statistic {
  enum class Kind : u8 { Mean, Deviation, Percentile };

  Kind kind = Kind::Mean;
  f64 percent = 50;
};

/// One figure for each line along `axis`, in the type that arithmetic gives. That of the flat line is a number.
Value line_statistic(Value value, const Statistic& statistic, Axis axis);

/// Numbers that describe a whole plane. The extremes keep its type.
Value image_sum(Value value);
Value image_mean(Value value);
Value image_deviation(Value value);
Value image_min(Value value);
Value image_max(Value value);
/// The mean in f64 whatever the plane's type.
Value image_mean_f64(Value value);
/// How many samples are NaN or infinite, in i64.
Value image_missing(Value value);

}  // namespace sumac
