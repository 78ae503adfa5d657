// The last things done to an image before it is written or handed on.
#pragma once

#include "sumac/graph/graph.hpp"

namespace sumac {

enum class Narrowing : u8 {
  Requested,  ///< The user asked for the type: changes pass in silence.
  Imposed,    ///< The format did: one warning gives how many values changed, and the largest change.
};

/// The image in `type`: rounded to nearest and saturated. In integers NaN becomes the image's nodata value if that
/// fits, and else 0. A table is never saturated: the run fails if it does not fit, and it is rounded only to a
/// requested f32. `remedy` ends the warning in place of the usual advice.
Channels narrow(const Channels& image, DType type, Narrowing why, std::string_view remedy = {});

/// NaN as the image's nodata value, which must fit its type. One warning counts the samples that had that value.
Channels with_nodata_stored(const Channels& image);
/// The reverse, as a reader does it. An image whose nodata value is not stored stays as it is.
Channels with_nodata_replaced(const Channels& image);

/// A number repeated over `shape`, or a 2D image over its slices.
Channels spread(const Channels& image, const Shape& shape);

/// The image as the next command in a pipe would read it, with nothing known of its values but their type. A number
/// becomes a 1x1 image.
Channels as_input(const Channels& image);

}  // namespace sumac
