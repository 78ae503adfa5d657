#pragma once

#include <vector>

#include "sumac/graph/methods.hpp"
#include "sumac/plan/flow.hpp"

namespace sumac {

/// What the planner has gathered for one step. Each kind has a make_step() that takes what it needs.
struct StepParts {
  Shape shape;
  Program load;
  std::vector<Fold> folds;
  Program store;
  /// The operands that it reads from memory by itself.
  std::vector<Slot> operands;
  /// If it has no store: where each result goes, or kNoSlot for one that nothing needs.
  std::vector<Slot> results;
  std::vector<Measure> measures;

  Slot result(std::size_t index) const { return index < results.size() ? results[index] : kNoSlot; }
};

}  // namespace sumac
