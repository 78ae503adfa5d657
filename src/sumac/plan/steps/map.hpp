#pragma once

#include "sumac/plan/flow.hpp"

namespace sumac {

/// Runs `program` at every pixel.
struct MapStep {
  Shape shape;
  /// If set, it runs instead on one row, as long as the band's list of i64 in this slot. That may be empty.
  Slot rows = kNoSlot;
  Program program;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

}  // namespace sumac
