#pragma once

#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// Counts the pixels in each bin. `load` gives a u32 or u64 code, whose bin is (code >> shift) - first, if that exists.
struct HistogramStep {
  Shape shape;
  Program load;
  method::Histogram how;
  /// An i64 number for each histogram. With none there is one, whose first is 0.
  std::vector<Slot> firsts;
  /// A row of i64 for each.
  std::vector<Slot> counts;

  DType code_type() const { return load.code[load.results.front()].type; }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

HistogramStep make_step(const method::Histogram& histogram, StepParts parts);

}  // namespace sumac
