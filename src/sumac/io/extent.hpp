// Several inputs that say where they lie: --extent, and the warning without it.
#pragma once

#include <span>

#include "sumac/io/reader.hpp"

namespace sumac::io {

/// In the order of the option's choices.
enum class Extent : u8 { First, Common, All };

/// Makes each reader give the same box of the first one's grid. `crop` counts from that box's corner. Throws Error if
/// they cannot be aligned.
void lay_on_one_grid(std::span<Reader> readers, Extent extent, const std::optional<Box>& crop);

/// At most once for each input.
void warn_of_misplaced(std::span<const ImageInfo> inputs, const Warn& warn);

}  // namespace sumac::io
