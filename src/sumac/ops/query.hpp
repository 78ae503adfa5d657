// Reads boxes out of a stored table, in constant time each.
#pragma once

#include <vector>

#include "sumac/core/list.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::ops {

struct QueryOptions {
  std::vector<io::Box> boxes;
  /// Counts, means and covariances from a moment table, in place of sums.
  bool stats = false;
  /// For a table whose file does not record them.
  bool pad = false;
  std::vector<f64> origin;
};

/// One row a box. Sums from an integer table are exact, and its statistics are rounded only at the end.
List query(const Image& table, const QueryOptions& options, const Warn& warn);

}  // namespace sumac::ops
