// The kinds of step: all that a back end has to do. Types, borders and missing data are already settled in the
// programs. The order in which floats are added must follow from the step alone, never from threads or timing; in
// tables and windows, not from the programs either, since `run` fuses work into them.
#pragma once

#include <variant>
#include <vector>

#include "sumac/plan/program.hpp"

namespace sumac {

/// No step has more folds or tests than this; the planner makes another step instead.
inline constexpr int kMostFolds = 12;

/// Runs `program` at every pixel.
struct MapStep {
  Shape shape;
  /// If set, the shape is instead one row, as long as the list of i64 in this slot. It is never empty.
  Slot rows = kNoSlot;
  Program program;
};

/// `load` gives the operands of each fold in turn, for each pixel of `shape`; `store` takes the folds' results.
struct FoldStep {
  Shape shape;
  Program load;
  std::vector<Fold> folds;
  Program store;
};

/// Within each slice, the sum of all samples at or before x and y. The folds are sums of one type.
struct TableStep : FoldStep {};

/// The fold of the box around each pixel, clipped to the image, in a time that does not grow with the radius. Floats
/// must never be subtracted; u32 sums may be. Each radius is less than the length of its axis.
struct WindowStep : FoldStep {
  Triple radius{};
};

/// The running fold along each line. A fold's plain result may be written over the plane that it alone loads.
struct ScanStep : FoldStep {
  ScanOrder order;
};

/// The fold of each whole line. `store` runs over reduced_shape().
struct ReduceStep : FoldStep {
  Axis axis = Axis::Flat;
};

/// Finds the pixels where `logic` holds over the bool results of `tests`. The back end allocates the slots itself.
struct SelectStep {
  Shape shape;
  Program tests;
  std::vector<BitOp> logic;
  /// If set, receives their i64 raster indices in order, in a buffer of exactly that size.
  Slot indices = kNoSlot;
  /// If set, receives their number as one i64.
  Slot count = kNoSlot;
};

/// For each key, finds the pixel of least rank, and of those the first. `load` gives whether the pixel takes part
/// (bool), its key (u64) and its rank (u32 or u64). The back end allocates the slots that it fills.
struct PickStep {
  Shape shape;
  Program load;
  /// One u64 each: the extremes of the keys that take part. If none does, the lowest is above the highest.
  Slot lowest_key = kNoSlot;
  Slot highest_key = kNoSlot;
  /// Receives those pixels' i64 raster indices in order of key, in a buffer of exactly that size.
  Slot indices = kNoSlot;
  /// If set, receives a bool plane that is true at those pixels alone.
  Slot chosen = kNoSlot;
};

using Step = std::variant<MapStep, TableStep, WindowStep, ScanStep, ReduceStep, SelectStep, PickStep>;

}  // namespace sumac
