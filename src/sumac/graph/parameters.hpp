// The small descriptions that nodes and the steps made from them share.
#pragma once

#include <array>
#include <compare>
#include <vector>

#include "sumac/core/dtype.hpp"
#include "sumac/core/shape.hpp"

namespace sumac {

/// Flat is raster order: the whole image as one line.
enum class Axis : u8 { X, Y, Z, Flat };

/// The shape with `axis` of length 1; for Flat, 1x1.
inline Shape reduced_shape(const Shape& shape, Axis axis) {
  if (axis == Axis::Flat) return {};
  return {axis == Axis::X ? 1 : shape.width, axis == Axis::Y ? 1 : shape.height, axis == Axis::Z ? 1 : shape.depth};
}

/// The pixels in a line along `axis`, and the raster indices from one to the next. No line leaves a row of a 2D image
/// along z, so there the lines of each row count as a group of their own.
inline i64 line_length(const Shape& shape, Axis axis) {
  return axis == Axis::Flat ? shape.pixels() : shape[static_cast<int>(axis)];
}
inline i64 line_stride(const Shape& shape, Axis axis) {
  return axis == Axis::Y ? shape.width : axis == Axis::Z ? shape.layer_pixels() : 1;
}

/// Whether lines along `axis` run from one layer of the shape to the next.
inline bool crosses_layers(const Shape& shape, Axis axis) {
  return axis == Axis::Flat || static_cast<int>(axis) == shape.layer_axis();
}

/// How many layers before and after its own a pixel reads.
struct Margin {
  i64 before = 0;
  i64 after = 0;

  Margin operator+(const Margin& other) const { return {before + other.before, after + other.after}; }
  auto operator<=>(const Margin&) const = default;
};

/// For each of x, y and z, whether opposite edges are joined.
using Periodic = std::array<bool, 3>;

/// Reads a plane at the pixel's position plus `offset`. Each coordinate that leaves the plane wraps around if its
/// axis is periodic, and is otherwise clamped; so an axis of length 1 broadcasts. An offset may be of any size, but in
/// a node a periodic one is at most half the axis.
struct Shift {
  Triple offset{};
  Periodic periodic{};

  auto operator<=>(const Shift&) const = default;
};

struct Neighbourhood {
  /// 4 or 8 within a slice; 6, 18 or 26 across slices.
  int connectivity = 8;
  Periodic periodic{};

  /// How many of a neighbour's coordinates may differ from the pixel's.
  int most_steps() const { return connectivity <= 6 ? 1 : connectivity <= 18 ? 2 : 3; }
  int reach_z() const { return connectivity == 4 || connectivity == 8 ? 0 : 1; }
  /// In raster order.
  std::vector<Triple> offsets() const;
  auto operator<=>(const Neighbourhood&) const = default;
};

/// One of the combinations in folds.hpp. A sum is u32 (which wraps), i64 or f64; an extreme is f32, f64, i64 or u64.
/// Each takes one operand of that type and gives one result. Moments are only for windows: they take a bool (is the
/// point present?) and 1 to 3 f64 channels, and give fold::Moments' f64 statistics.
struct Fold {
  enum class Kind : u8 { Sum, Min, Max, Moments };

  Kind kind = Kind::Sum;
  DType type = DType::F64;
  int channels = 1;

  int operands() const { return kind == Kind::Moments ? 1 + channels : 1; }
  int results() const { return kind == Kind::Moments ? 1 + channels + channels * (channels + 1) / 2 : 1; }
  /// Whether its result depends on the order in which it takes its samples.
  bool rounds() const { return kind == Kind::Moments || (kind == Kind::Sum && is_float(type)); }
  auto operator<=>(const Fold&) const = default;
};

struct ScanOrder {
  Axis axis = Axis::X;
  /// Leaves out the pixel's own sample, so that each line starts with the fold's nothing().
  bool exclusive = false;
  bool reverse = false;

  auto operator<=>(const ScanOrder&) const = default;
};

/// No step has more folds or tests than this; the planner makes another step instead.
inline constexpr int kMostFolds = 12;

/// One thing that is added up for each key, into i64 words. accumulators.hpp has the arithmetic.
struct Measure {
  enum class Kind : u8 {
    /// The pixels' number; for each axis the complement of the least coordinate, the greatest, and their sum; and
    /// with `full`, the sum of the products of each pair of coordinates.
    Place,
    /// How often a bool holds.
    Count,
    /// The reverse rank of the least finite sample, and the rank of the greatest. With `full`, then how many samples
    /// are not finite, how many are Inf, and how many are -Inf.
    Extent,
    /// The low and high words of the sum of the product of whole operands.
    WholeSum,
    /// The same in fixed point for floats, each of which is first centred by two columns: a pivot and a scale.
    ScaledSum,
  };

  Kind kind = Kind::Count;
  /// Of its operands: bool for a count, and otherwise f32, f64, i64 or u64.
  DType type = DType::Bool;
  /// How many operands it has; or for a place, axes.
  int size = 1;
  bool full = false;

  int operands() const { return kind == Kind::Place ? 0 : size; }
  int words() const {
    if (kind == Kind::Place) return 1 + 3 * size + (full ? size * (size + 1) / 2 : 0);
    return kind == Kind::Count ? 1 : kind == Kind::Extent && full ? 5 : 2;
  }
  /// Whether the word is a maximum, and not a sum.
  bool raises(int word) const {
    return kind == Kind::Place ? word <= 3 * size && word % 3 != 0 : kind == Kind::Extent && word < 2;
  }
  bool is_wide() const { return kind == Kind::WholeSum || kind == Kind::ScaledSum; }
  auto operator<=>(const Measure&) const = default;
};

/// No step has measures with more words than this, since a GPU's thread keeps about as many in registers.
inline constexpr int kMostMeasureWords = 28;

/// One line of a program over planes of bits. Its result is its last line's.
struct BitOp {
  enum class Kind : u8 {
    Test,          ///< Test `a` at the pixel.
    AnyNeighbour,  ///< Whether test `a` holds at any neighbour that exists.
    And,           ///< Of lines `a` and `b`.
    Or,            ///< Of lines `a` and `b`.
    Not,           ///< Of line `a`.
  };

  Kind kind = Kind::Test;
  int a = 0;
  int b = 0;
  Neighbourhood neighbourhood;

  auto operator<=>(const BitOp&) const = default;
};

/// What a step keeps count of on the side, in a u64 that starts at 0. Neither depends on the order of the pixels.
enum class TallyKind : u8 {
  Sum,      ///< Of a bool, u8, u16 or u32.
  Largest,  ///< The bits of the largest of an f32 or f64, as an f64. It is never negative or NaN.
};

}  // namespace sumac
