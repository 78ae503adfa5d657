// The steps that make a table with a row for each key. Its columns are whole lists of i64. A pixel's row is a u32, or
// measure::kNoRow.
#pragma once

#include "sumac/plan/steps/parts.hpp"

namespace sumac {

/// Starts a table, with at least one row. Its keys are `span` numbers from `first` on; but if `listed` is set and not
/// empty, they are those, perhaps with the gaps between them filled.
struct RowsStep {
  Slot first = kNoSlot;
  Slot span = kNoSlot;
  Slot listed = kNoSlot;
  /// The rows' own numbers, their keys, and how many they are.
  Slot numbers = kNoSlot;
  Slot keys = kNoSlot;
  Slot count = kNoSlot;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Adds up measures for each row. The first result of `load` is the pixel's row.
struct MeasureStep {
  /// Columns of f64.
  struct Centre {
    Slot pivots;
    Slot scales;
  };
  struct Part {
    Measure measure;
    /// The place of its first word among all, and of its first operand among the results of `load`.
    int word;
    int operand;
    /// For each operand of a scaled sum.
    std::vector<Centre> centres;
  };

  Shape shape;
  Program load;
  /// A list with an entry for each row.
  Slot rows = kNoSlot;
  std::vector<Part> parts;
  /// A column for each word; kNoSlot for one that nothing needs.
  std::vector<Slot> words;

  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Finds the samples of given ranks among each row's own. `load` gives a pixel's row, and its u32 or u64 code.
struct OrderStep {
  Shape shape;
  Program load;
  /// How many pixels each row has.
  Slot counts = kNoSlot;
  /// Columns of ranks from 0, and for each the column that gets their codes.
  std::vector<Slot> ranks;
  std::vector<Slot> codes;

  DType code_type() const { return load.code[load.results[1]].type; }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

RowsStep make_step(const method::Rows& rows, const StepParts& parts);
MeasureStep make_step(const method::Measures& measures, StepParts parts);
OrderStep make_step(const method::Order& order, StepParts parts);

}  // namespace sumac
