// The work of one graph, copied into another for other planes: for many images at once, or for one block of an image.
// `planes` are the new graph's, and stand for the input planes of the old one in turn.
#pragma once

#include <span>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// Whether this work on a 2D image can be done on each slice of a volume, by the same steps.
bool can_stack(const Channels& image);
/// That work. All the planes have a slice for each image.
Channels stacked(const Channels& image, std::span<const Value> planes);

/// How far from a pixel the work reads, on each axis. Throws UsageError, which names the cause, if it may read
/// anywhere.
Triple reach_of(const Channels& image);
/// The work on the block that starts at `origin`. Its result is the whole image's, except within reach of a cut.
Channels on_block(const Channels& image, std::span<const Value> planes, const Triple& origin);

}  // namespace sumac
