#pragma once

#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// Takes squared distances along one axis, as graph/parabolas.hpp says. A band holds whole lines.
struct DistanceStep {
  Shape shape;
  method::Distance how;
  /// Along x, it gives whether each pixel is a site. The later axes take the squares of the one before.
  Program tests;
  Slot given = kNoSlot;
  /// Each may be kNoSlot. The new squares; the i32 steps to the place that each comes from; their roots, in f32.
  Slot squares = kNoSlot;
  Slot steps = kNoSlot;
  Slot lengths = kNoSlot;

  i64 grain() const { return crosses_layers(shape, how.axis) ? shape.layers() : 1; }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

DistanceStep make_step(const method::Distance& distance, StepParts parts);

}  // namespace sumac
