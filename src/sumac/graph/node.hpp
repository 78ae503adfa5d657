#pragma once

#include <compare>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/graph/op.hpp"
#include "sumac/graph/parameters.hpp"

namespace sumac {

using NodeId = int;
inline constexpr NodeId kNoNode = -1;

/// What is known of a node's values from types and sizes alone.
struct Range {
  /// Every value is NaN or a whole number from `low` to `high`.
  bool whole = false;
  bool finite = false;
  f64 low = 0;
  f64 high = 0;

  static Range of(DType type);
  static Range between(f64 low, f64 high) { return {true, true, low, high}; }
  f64 magnitude() const { return -low > high ? -low : high; }
  auto operator<=>(const Range&) const = default;
};

struct Node {
  enum class Kind : u8 {
    // Pointwise: these become instructions.
    Constant,  ///< `constant`, which may hold more digits than `type` does.
    Position,  ///< The coordinate on `order.axis`.
    Scalar,    ///< `op` of the operands.
    Alias,     ///< The first operand, spread over a shape or with less known about its range.
    Shift,     ///< The stored operand, moved by `shift`.
    Gather,    ///< The stored first operand, at the raster index that the second gives.
    // In memory.
    Input,   ///< Input plane number `index`, which was read as `reading` says.
    Stored,  ///< The operand, written out so that it is computed once.
    Result,  ///< Result number `index` of the operand, which is a core.
    // Cores: these become steps.
    Table,
    Window,
    Scan,
    Reduce,
    Select,
    Pick,
    /// Counts its first operand; within the step of the second, if there is one.
    Tally,
    /// The operand at each neighbour in turn. Folding replaces it, so no plan holds one.
    Around,
  };

  Kind kind = Kind::Constant;
  DType type = DType::F32;
  std::vector<NodeId> operands;
  Shape shape;
  /// It does not vary with position, and so goes with any shape.
  bool is_number = false;
  /// If it is a column of a list: the Result of the Select or Pick that gives its length.
  NodeId rows = kNoNode;
  Range range;
  /// It is computed from an Around that has not been folded.
  bool awaits_fold = false;

  Op op = Op::Add;
  u64 constant_bits = 0;
  int index = 0;
  Reading reading;
  Shift shift;
  Fold fold;
  Triple radius{};
  ScanOrder order;
  std::vector<BitOp> logic;
  TallyKind tally = TallyKind::Sum;
  /// If it is "any neighbour passes a test": that test, with `logic` naming the neighbours. Select uses bits for it.
  NodeId neighbour_test = kNoNode;

  f64 constant() const { return bits_as<f64>(constant_bits); }
  bool is_pointwise() const { return kind <= Kind::Gather || kind == Kind::Around; }
  bool is_core() const { return kind >= Kind::Table && kind <= Kind::Pick; }
  auto operator<=>(const Node&) const = default;
};

}  // namespace sumac
