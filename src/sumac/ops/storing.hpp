// The last step before a result is written in a format.
#pragma once

#include "sumac/graph/graph.hpp"
#include "sumac/io/format.hpp"

namespace sumac::ops {

/// The image in the type that the format stores, with a warning of what that changes. Throws UsageError if the format
/// cannot hold it.
Channels as_stored(const io::Format& format, const Channels& image, const io::TypeRequest& request);

}  // namespace sumac::ops
