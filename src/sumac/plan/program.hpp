#pragma once

#include <array>
#include <string>
#include <vector>

#include "sumac/graph/op.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac {

/// Names a plane in a back end's memory.
using Slot = int;
inline constexpr Slot kNoSlot = -1;

/// Computes one value of `type` for each pixel. Operands are earlier instructions.
struct Instruction {
  enum class Kind : u8 {
    Constant,     ///< scalar::convert of `constant`.
    Position,     ///< The pixel's coordinate on `axis`, or for Flat its raster index; f32 or f64, and exact.
    Load,         ///< The dense `slot` at the pixel's own raster index.
    LoadNumber,   ///< The only sample of `slot`.
    LoadShifted,  ///< `slot`, whose shape is `source`, as `shift` says.
    Gather,       ///< `slot` at the raster index in operand 0, an i64 that is always within the plane.
    Find,         ///< The row of the sorted list `slot` that holds operand 0; any row, if none does.
    Core,         ///< In a store program: result number `core` of the step's folds, counted across all of them.
    Scalar,       ///< `op` of the operands.
  };

  Kind kind = Kind::Constant;
  DType type = DType::F32;
  Op op = Op::Add;
  std::array<int, 3> operands{-1, -1, -1};
  f64 constant = 0;
  Axis axis = Axis::X;
  Slot slot = kNoSlot;
  Shape source;
  Shift shift;
  /// Whether the slot's samples lie as its view's strides say.
  bool strided = false;
  /// For a gather: how far it reads from the pixel's layer, and a slot with an i64 that adds to both sides.
  Margin margin;
  Slot wider = kNoSlot;
  int core = 0;

  bool operator==(const Instruction&) const = default;
};

/// Pointwise work in single-assignment form, with no dead or repeated instruction.
struct Program {
  struct Write {
    int value;
    Slot slot;
    bool strided = false;
  };
  struct Tally {
    int value;
    TallyKind kind;
    /// Its place in Frame::tallies.
    int counter;
  };

  std::vector<Instruction> code;
  /// What a load program hands to the core.
  std::vector<int> results;
  /// What a map or a store program writes, each at the pixel's own raster index.
  std::vector<Write> writes;
  /// Each pixel must be counted exactly once, however often the program runs for it. Among load programs, only
  /// those of tables and reductions have tallies.
  std::vector<Tally> tallies;

  /// About how long one CPU core takes for a pixel, in nanoseconds.
  f64 cost() const;
  /// For people: a line for each instruction, under the title if there is one.
  std::string describe(const char* title = nullptr) const;
};

enum class Effort : u8 { Simple, DivisionOrRoot, LibraryFunction, SlowLibraryFunction };
Effort effort_of(Op op);

const char* axis_name(Axis axis);

}  // namespace sumac
