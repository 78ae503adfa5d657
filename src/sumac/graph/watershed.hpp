#pragma once

#include <string>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// Floods the heights upwards from the seeds that are not 0 or NaN, where the mask is true and the height is not NaN.
/// Each pixel gets the seed that reaches it first, or 0. `source` names the seeds in errors.
Value watershed(Value heights, Value seeds, Value mask, const Neighbourhood& neighbourhood, const std::string& source);

}  // namespace sumac
