#pragma once

#include <compare>
#include <optional>
#include <variant>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/graph/methods.hpp"
#include "sumac/graph/op.hpp"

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
  /// They name objects, and so must not be rounded or clipped.
  bool labels = false;

  static Range of(DType type);
  static Range between(f64 low, f64 high) { return {true, true, low, high}; }
  f64 magnitude() const { return -low > high ? -low : high; }
  auto operator<=>(const Range&) const = default;
};

/// The kinds of node.
namespace node {

// Pointwise: these become instructions.

/// It may hold more digits than the node's type does.
struct Constant {
  u64 bits = 0;
  /// As in Literal. Only comparisons with integers take it into account.
  i64 excess = 0;

  f64 value() const { return bits_as<f64>(bits); }
  auto operator<=>(const Constant&) const = default;
};
struct Position {
  Axis axis = Axis::X;
  auto operator<=>(const Position&) const = default;
};
struct Scalar {
  Op op = Op::Add;
  auto operator<=>(const Scalar&) const = default;
};
/// The first operand, spread over a shape or with less known about its range.
struct Alias {
  /// If the operand is "any neighbour passes a test": that test. A selection then works on bits instead.
  NodeId neighbour_test = kNoNode;
  Neighbourhood neighbourhood = {};
  auto operator<=>(const Alias&) const = default;
};
/// The stored operand, moved.
struct Shifted {
  Shift shift;
  auto operator<=>(const Shifted&) const = default;
};
/// The stored first operand, at the raster index that the second gives. That lies within `margin` of the pixel's own
/// layer, plus the i64 number in the third operand if there is one.
struct Gather {
  Margin margin;
  auto operator<=>(const Gather&) const = default;
};
/// As a u32, the row of the first operand, a whole list of sorted i64, that holds the second.
struct Find {
  auto operator<=>(const Find&) const = default;
};
/// The operand at each neighbour in turn. Folding replaces it, so no plan holds one.
struct Around {
  auto operator<=>(const Around&) const = default;
};

// In memory.

struct Input {
  int plane = 0;
  Reading reading;
  auto operator<=>(const Input&) const = default;
};
/// The operand, written out so that it is computed once.
struct Stored {
  auto operator<=>(const Stored&) const = default;
};
/// One result of the operand, which is a core.
struct Result {
  int index = 0;
  /// Whether it is a list, whose length the core decides.
  bool is_list = false;
  /// Whether that list is one for the whole image, and not one for each band.
  bool is_whole = false;
  auto operator<=>(const Result&) const = default;
};

/// Work across pixels, which becomes a step.
struct Core {
  Method method;
  /// They take the operands in turn. A core with folds has a store program, and may share its step with others.
  std::vector<Fold> folds = {};
  /// How many of the last operands it reads from memory by itself. Its load program gives the others.
  std::size_t stored_operands = 0;
  /// It may share its step with others whose first operand, each pixel's row, is the same.
  std::optional<Measure> measure = {};
  auto operator<=>(const Core&) const = default;
};
/// Counts its first operand; within the step of the second, if there is one.
struct Tally {
  TallyKind kind = TallyKind::Sum;
  auto operator<=>(const Tally&) const = default;
};

}  // namespace node

struct Node {
  using Kind = std::variant<node::Constant, node::Position, node::Scalar, node::Alias, node::Shifted, node::Gather,
                            node::Find, node::Around, node::Input, node::Stored, node::Result, node::Core, node::Tally>;

  Kind kind;
  DType type = DType::F32;
  std::vector<NodeId> operands = {};
  Shape shape = {};
  /// It does not vary with position, and so goes with any shape.
  bool is_number = false;
  /// If it is a column computed from a list of pixels: that list.
  NodeId rows = kNoNode;
  Range range = {};
  /// It is computed from an Around that has not been folded.
  bool awaits_fold = false;

  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(kind) || ...);
  }
  template <class One>
  const One& as() const {
    return std::get<One>(kind);
  }
  bool is_op(Op op) const { return is<node::Scalar>() && as<node::Scalar>().op == op; }
  bool is_pointwise() const { return !is<node::Input, node::Stored, node::Result, node::Core, node::Tally>(); }
  bool is_list() const { return rows != kNoNode || (is<node::Result>() && as<node::Result>().is_list); }
  /// For anything but an input, nothing was changed in reading it.
  Reading reading() const { return is<node::Input>() ? as<node::Input>().reading : Reading{}; }
  auto operator<=>(const Node&) const = default;
};

}  // namespace sumac
