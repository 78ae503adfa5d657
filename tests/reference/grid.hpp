// A plane of numbers in the plainest form, for the references and for comparing results.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::test {

/// Wide enough for every sample of every type.
using Real = long double;

struct Grid {
  Shape shape;
  DType type = DType::F64;
  std::vector<Real> samples;

  /// Calls `sample` at each position in raster order, and rounds what it gives to `type`.
  static Grid make(const Shape& shape, DType type, const std::function<Real(const Triple&)>& sample);
  /// From text such as "1 2 nan; 4 5 6".
  static Grid parse(DType type, const std::string& rows);
  static Grid from_buffer(const Shape& shape, DType type, const Buffer& buffer);

  Real operator[](const Triple& at) const { return samples[(at[2] * shape.height + at[1]) * shape.width + at[0]]; }
  bool contains(const Triple& at) const;
  Buffer to_buffer() const;
};

using Planes = std::vector<Grid>;

Triple position_of(i64 index, const Shape& shape);

/// Integers over the type's whole range, or floats around 0. A share `missing` of floats is NaN or infinite.
Grid random_grid(std::mt19937_64& random, const Shape& shape, DType type, f64 missing = 0);

/// Sizes that leave ragged vectors, words and tiles, and that span several of each.
std::vector<Shape> awkward_shapes();
std::vector<Shape> awkward_volumes();

}  // namespace sumac::test
