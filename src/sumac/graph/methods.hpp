// The kinds of work that are not pointwise, with their parameters. Each becomes the step of its name in plan/steps.
#pragma once

#include <variant>
#include <vector>

#include "sumac/graph/parameters.hpp"

namespace sumac::method {

// These fold their operands.

struct Table {
  DType type = DType::F64;
  auto operator<=>(const Table&) const = default;
};
struct Window {
  Triple radius{};
  auto operator<=>(const Window&) const = default;
};
struct Scan {
  ScanOrder order;
  auto operator<=>(const Scan&) const = default;
};
struct Reduce {
  Axis axis = Axis::Flat;
  auto operator<=>(const Reduce&) const = default;
};

// These filter. Their folds only give the types of their operands and results, and each has a step to itself.

struct Gauss {
  /// A wider radius on x has a core of its own, with 0 on the other axis.
  static constexpr i64 kWidestJointRadius = 96;

  /// Y or Z: the second axis, beside x.
  Axis down = Axis::Y;
  /// On x, and on that axis.
  std::array<f64, 2> sigma{};
  std::array<i64, 2> radius{};
  auto operator<=>(const Gauss&) const = default;
};
struct Rank {
  Triple radius{};
  f64 percent = 50;
  /// Whether the greatest ordinal stands for a missing sample.
  bool may_miss = false;
  auto operator<=>(const Rank&) const = default;
};

// These make or take lists.

struct Select {
  std::vector<BitOp> logic;
  /// Its result is the number of pixels, and not their list.
  bool counts = false;
  auto operator<=>(const Select&) const = default;
};
struct Pick {
  auto operator<=>(const Pick&) const = default;
};
struct Merge {
  auto operator<=>(const Merge&) const = default;
};
struct Mark {
  auto operator<=>(const Mark&) const = default;
};

struct Keep {
  auto operator<=>(const Keep&) const = default;
};

// These find objects.

struct Label {
  Neighbourhood neighbourhood;
  DType type = DType::U32;
  /// The type of the values that neighbours must share; Bool if all may join.
  DType values = DType::Bool;
  auto operator<=>(const Label&) const = default;
};
struct Renumber {
  DType type = DType::U32;
  auto operator<=>(const Renumber&) const = default;
};

// These spread outwards from some pixels.

struct Distance {
  Axis axis = Axis::Y;
  /// Of the squared distances: u32 or f64.
  DType type = DType::U32;
  /// The square of one step along the axis; and the length that a squared distance of 1 stands for.
  f64 weight = 1;
  f64 unit = 1;
  auto operator<=>(const Distance&) const = default;
};
struct Flood {
  Neighbourhood neighbourhood;
  /// Of the heights: u32 or u64.
  DType type = DType::U32;
  auto operator<=>(const Flood&) const = default;
};

// These count and sort samples.

struct Histogram {
  i64 bins = 1;
  int shift = 0;
  auto operator<=>(const Histogram&) const = default;
};
struct Rows {
  auto operator<=>(const Rows&) const = default;
};
struct Measures {
  auto operator<=>(const Measures&) const = default;
};
struct Order {
  auto operator<=>(const Order&) const = default;
};

}  // namespace sumac::method

namespace sumac {

using Method = std::variant<method::Table, method::Window, method::Scan, method::Reduce, method::Select, method::Pick,
                            method::Merge, method::Mark, method::Keep, method::Label, method::Renumber,
                            method::Histogram, method::Rows, method::Measures, method::Order, method::Gauss,
                            method::Rank, method::Distance, method::Flood>;

inline bool is_filter(const Method& how) {
  return std::holds_alternative<method::Gauss>(how) || std::holds_alternative<method::Rank>(how);
}

/// The shape of the planes that a core over `shape` gives.
inline Shape result_shape(const Method& how, const Shape& shape) {
  if (const auto* histogram = std::get_if<method::Histogram>(&how)) return {histogram->bins};
  const auto* reduction = std::get_if<method::Reduce>(&how);
  return reduction == nullptr ? shape : reduced_shape(shape, reduction->axis);
}

}  // namespace sumac
