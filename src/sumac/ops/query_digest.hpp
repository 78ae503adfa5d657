// Reads boxes out of a stored table, in constant time each, from only the layers that hold their corners.
#pragma once

#include <memory>
#include <vector>

#include "sumac/io/reader.hpp"
#include "sumac/ops/product.hpp"

namespace sumac::ops {

struct QueryOptions {
  std::vector<io::Box> boxes;
  /// Counts, means and covariances from a moment table, in place of sums.
  bool stats = false;
  /// For a table whose file does not record them.
  bool pad = false;
  std::vector<f64> origin;
};

/// It gives one row a box. Sums from an integer table are exact, and its statistics are rounded only at the end.
std::unique_ptr<Digest> start_query(const ImageInfo& table, std::shared_ptr<const QueryOptions> options, Warn warn);

}  // namespace sumac::ops
