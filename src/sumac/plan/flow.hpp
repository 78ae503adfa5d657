// What a step tells the engine, which derives passes, bands and buffers from this alone.
#pragma once

#include <span>
#include <vector>

#include "sumac/plan/program.hpp"

namespace sumac {

/// What a band of a step needs of one plane.
struct Read {
  Slot slot = kNoSlot;
  /// All of it, whatever the band; so it must be finished first. Otherwise the band's own layers and the margin.
  bool whole = false;
  Margin margin = {};
  /// The margin continues from the other end of the plane.
  bool wraps = false;
  /// If set, the i64 in this slot adds to both sides of the margin.
  Slot wider = kNoSlot;
};

struct Flow {
  /// Its bands are layers of this.
  Shape shape;
  std::vector<Read> reads = {};
  /// Planes, or columns as long as the list `rows`, that have their memory before the step runs.
  std::vector<Slot> writes = {};
  Slot rows = kNoSlot;
  /// Lists and numbers that the step allocates. Each band has its own list, unless others read it whole.
  std::vector<Slot> fills = {};
  /// Its bands come from the last to the first. Otherwise they come in order, so it may carry results along.
  bool backward = false;
  /// Only the last band writes and fills, and all of the result.
  bool ends_last = false;

  /// Adds what a program reads and writes, if it runs on the band and `margin` more.
  void add(const Program& program, const Margin& margin = {});
  /// Likewise if it runs once, over the whole of its own shape.
  void add_whole(const Program& program);
  /// Adds those of the results that something needs.
  void fill(std::span<const Slot> results);
  std::vector<Slot> outputs() const;
};

}  // namespace sumac
