// The steps that make or take lists of pixels. A list holds i64 raster indices of the whole image.
#pragma once

#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// Finds the pixels where `logic` holds over the bool results of `tests`. No neighbourhood joins the first layer to
/// the last.
struct SelectStep {
  Shape shape;
  Program tests;
  std::vector<BitOp> logic;
  /// If set, `result` is their number in the whole image, as one i64; otherwise the band's list, in order.
  bool counts = false;
  Slot result = kNoSlot;

  /// The layers on each side of a band whose tests it needs too.
  i64 margin() const;
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// For each key, finds the band's pixel of least rank, and of those the first. `load` gives whether the pixel takes
/// part (bool), its key (u64) and its rank (u32 or u64).
struct PickStep {
  Shape shape;
  Program load;
  /// One u64 each: the extremes of the keys that take part. If none does, the lowest is above the highest.
  Slot lowest_key = kNoSlot;
  Slot highest_key = kNoSlot;
  /// Receives those pixels' list, in order of key.
  Slot indices = kNoSlot;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Joins the bands' lists, each sorted by distinct keys, into one. Of the rows with one key it keeps that of least
/// rank, and of those the first.
struct MergeStep {
  struct Column {
    Slot from;
    Slot to;
  };

  Shape shape;
  /// Columns of u64.
  Slot keys = kNoSlot;
  Slot ranks = kNoSlot;
  std::vector<Column> columns;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Makes a bool plane that is true at the pixels of a whole list alone.
struct MarkStep {
  Shape shape;
  Slot indices = kNoSlot;
  Slot plane = kNoSlot;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Lists the entries of a whole list of i64 that are not -1.
struct KeepStep {
  Slot entries = kNoSlot;
  Slot kept = kNoSlot;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

SelectStep make_step(const method::Select& selection, StepParts parts);
PickStep make_step(const method::Pick& pick, StepParts parts);
MergeStep make_step(const method::Merge& merge, StepParts parts);
MarkStep make_step(const method::Mark& mark, StepParts parts);
KeepStep make_step(const method::Keep& keep, const StepParts& parts);

}  // namespace sumac
