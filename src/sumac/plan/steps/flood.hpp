#pragma once

#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// A watershed, as backend/flooding.hpp defines it. Its one band is the whole image.
struct FloodStep {
  Shape shape;
  method::Flood how;
  /// Ordinals, of which the greatest is a wall; and bools.
  Slot heights = kNoSlot;
  Slot seeds = kNoSlot;
  /// In u32, the raster index of each pixel's seed; or its own, if none reaches it.
  Slot ends = kNoSlot;

  bool crosses_slices() const { return shape.is_volume() && how.neighbourhood.reach_z() > 0; }
  /// For each pixel's level and link.
  f64 scratch_bytes() const { return static_cast<f64>(size_of(how.type) + sizeof(u64)); }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

FloodStep make_step(const method::Flood& flood, const StepParts& parts);

}  // namespace sumac
