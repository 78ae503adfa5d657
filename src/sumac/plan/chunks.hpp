// How a line is cut into chunks that are totalled apart. No includes beyond the samples: NVRTC reads this file too.
#pragma once

#include "sumac/core/samples.hpp"

namespace sumac {

/// Chunks decide the order of float sums, so they follow from the shape alone. One begins at each multiple of `period`,
/// which is whole layers; a band may therefore begin there too.
struct Chunks {
  i64 length;
  i64 period;
  i64 longest;

  /// Chunks of about `wanted` places, on a line with `layer` places in each layer.
  static constexpr Chunks of(i64 length, i64 layer, i64 wanted) {
    if (wanted >= length) return {length, length, length};
    const i64 period = (wanted + layer - 1) / layer * layer;
    return {length, period, layer > 2 * wanted ? wanted : period};
  }

  constexpr i64 in_period() const { return (period + longest - 1) / longest; }
  /// How many come before `place`, which is the start of a period or the end of the line.
  constexpr i64 before(i64 place) const {
    return place / period * in_period() + (place % period + longest - 1) / longest;
  }
  constexpr i64 count() const { return before(length); }
  constexpr i64 begin(i64 chunk) const {
    const i64 place = chunk / in_period() * period + chunk % in_period() * longest;
    return place < length ? place : length;
  }
};

}  // namespace sumac
