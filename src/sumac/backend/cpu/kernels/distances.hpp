#pragma once

#include <cstddef>

#include "sumac/graph/methods.hpp"

namespace sumac::cpu {

/// Some lines of a DistanceStep that lie side by side. Each array is given at the first line's first place, and the
/// outputs may be null.
struct DistanceLines {
  const method::Distance& how;
  i64 count;
  i64 length;
  i64 stride;
  const std::byte* given;
  std::byte* squares;
  i32* steps;
  f32* lengths;
};

/// The most that it takes for each place of one line.
inline constexpr i64 kDistanceBytes = 320;

void find_distances(const DistanceLines& lines);
/// Along x, from a row of bools. `steps` may be null.
void find_row_distances(const method::Distance& how, const u8* sites, i64 width, std::byte* squares, i32* steps);

}  // namespace sumac::cpu
