#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cases.hpp"
#include "sumac/backend/backend.hpp"

namespace sumac::bench {

struct Measurement {
  f64 ms = 0;
  /// The inputs and the outputs together.
  f64 bytes = 0;
  /// The time of each baseline that can do the same work.
  std::vector<std::pair<std::string, f64>> baselines;
};

struct MeasureOptions {
  bool baselines = false;
  bool explain = false;
};

/// The bytes that a large copy reads and writes in a millisecond.
f64 copy_bytes_per_ms(Backend& backend);
/// The bytes that the CPU can write in a millisecond without reading any.
f64 fill_bytes_per_ms(Backend& backend);

/// Throws Error if the case's result is wrong.
Measurement measure(const Case& benchmark, const Shape& shape, Backend& backend, const MeasureOptions& options);

}  // namespace sumac::bench
