// Values read at other pixels.
#pragma once

#include <array>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// What Neighbourhood::connectivity may be.
inline constexpr std::array kConnectivities{4, 8, 6, 18, 26};

/// Where the pixel that `move` leads to exists.
Value lies_inside(Graph& graph, const Shift& move, const Shape& shape);

/// A plane of `shape` that reads `value` as `move` says.
Value shift(Value value, const Shift& move, const Shape& shape);

/// The plane `value` at each neighbour in turn. It must reach fold_neighbours() by pointwise work alone.
Value around(Value value);

enum class NeighbourFold : u8 { Any, All, Count, Sum, Mean, Min, Max };

/// Folds `body` over the neighbours that exist: those within `shape` at which no around() in the body is NaN.
Value fold_neighbours(NeighbourFold fold, Value body, const Neighbourhood& neighbourhood, const Shape& shape);

}  // namespace sumac
