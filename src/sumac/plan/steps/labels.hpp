// The steps that number connected objects. The first numbers each band's pieces, and the second joins them.
#pragma once

#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// Numbers the pieces of objects in each band in the raster order of their first pixels, going on from the band before.
/// `tests` gives whether a pixel is in an object; and if there are `values`, whether it differs from that on its left.
struct LabelStep {
  Shape shape;
  Program tests;
  method::Label how;
  /// A dense plane, in which neighbours must have the same bytes to join.
  Slot values = kNoSlot;
  Slot band_labels = kNoSlot;
  /// The rest come with the last band. The number of objects, in i64.
  Slot count = kNoSlot;
  /// Lists of u64: in order, each piece that is not the first of its object; and that object's number.
  Slot merged = kNoSlot;
  Slot numbers = kNoSlot;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Gives each pixel its object's number. The two planes may be the same.
struct RenumberStep {
  Shape shape;
  DType type = DType::U32;
  Slot band_labels = kNoSlot;
  Slot merged = kNoSlot;
  Slot numbers = kNoSlot;
  Slot labels = kNoSlot;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

LabelStep make_step(const method::Label& label, StepParts parts);
RenumberStep make_step(const method::Renumber& renumber, const StepParts& parts);

}  // namespace sumac
