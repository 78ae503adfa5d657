// Summed-area tables and moment tables.
#pragma once

#include <optional>

#include "sumac/graph/graph.hpp"

namespace sumac {

struct TableOptions {
  bool pad = false;
  /// u32, i32, i64, f32 or f64. A run whose table does not fit fails.
  std::optional<DType> dtype;
  /// For moments: subtracted from each channel first.
  std::vector<f64> origin;
};

/// These warn of the samples that they skip.
Channels sat(const Channels& image, const TableOptions& options = {});
Channels moments(const Channels& image, const TableOptions& options = {});

/// One plane's table, with no warning.
Value table_of(Value value);
/// The sum and the mean of the box around each pixel, read from a table. The radius may differ for each pixel.
Value table_sum(Value value, Value radius);
Value table_mean(Value value, Value radius);

}  // namespace sumac
