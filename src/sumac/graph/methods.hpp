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

}  // namespace sumac::method

namespace sumac {

using Method = std::variant<method::Table, method::Window, method::Scan, method::Reduce, method::Select, method::Pick,
                            method::Merge, method::Mark>;

/// The shape of the planes that a core over `shape` gives.
inline Shape result_shape(const Method& how, const Shape& shape) {
  const auto* reduction = std::get_if<method::Reduce>(&how);
  return reduction == nullptr ? shape : reduced_shape(shape, reduction->axis);
}

}  // namespace sumac
