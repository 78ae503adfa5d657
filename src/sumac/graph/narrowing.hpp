// The last things done to an image before it is written or handed on.
#pragma once

#include "sumac/graph/graph.hpp"

namespace sumac {

enum class Narrowing : u8 {
  Requested,  ///< The user asked for the type: changes pass in silence.
  Imposed,    ///< The format did: one warning gives how many values changed, and the largest change.
};

/// The image in `type`: rounded to nearest, saturated, and with NaN as 0 in integers. A table is never saturated: the
/// run fails if it does not fit, and it is rounded only to a requested f32.
Channels narrow(const Channels& image, DType type, Narrowing why);

/// A number repeated over `shape`, or a 2D image over its slices.
Channels spread(const Channels& image, const Shape& shape);

/// The image as the next command in a pipe would read it, with nothing known of its values but their type. A number
/// becomes a 1x1 image.
Channels as_input(const Channels& image);

}  // namespace sumac
