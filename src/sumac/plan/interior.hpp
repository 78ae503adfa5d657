#pragma once

#include "sumac/plan/program.hpp"

namespace sumac {

/// The same program, for pixels that are at least `margin` from each edge of `shape`. There the sizes of clipped
/// boxes, which a window's store computes from positions, are constants.
Program for_interior(Program program, const Shape& shape, const Triple& margin);

}  // namespace sumac
