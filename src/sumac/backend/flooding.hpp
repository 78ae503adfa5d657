// The watershed, on both back ends. NVRTC reads this file too.
//
// A pixel's level is the least height to which the water must rise for a seed to reach it. Each pixel is then linked to
// its lowest neighbour; or on a plateau of one level, to wherever the nearest way off it leads. The links end at seeds.
// Levels and links are the least values that their rules allow, so they do not depend on the order in which the tiles
// of the image, or their pixels, are visited.
#pragma once

#include "sumac/graph/scalar.hpp"

namespace sumac::flood {

/// As a height or level, a pixel that water cannot reach. As a link, one that is not yet known.
template <class T>
inline constexpr T kNone = scalar::kHighest<T>;

/// A rule says what a neighbour offers to a pixel. It has a ground that is fixed, and values that only fall.
template <class Height>
struct Levels {
  using Ground = Height;
  using Value = Height;
  static constexpr Value kAtWall = kNone<Height>;

  static SUMAC_INLINE Value offer(Ground own, Ground /*near*/, Value level) { return level > own ? level : own; }
  static SUMAC_INLINE bool is_final(Ground own, Value level) { return level == own; }
};

/// The high half of a link counts the steps across the plateau, and the low half is a raster index.
template <class Height>
struct Links {
  using Ground = Height;
  using Value = u64;
  static constexpr u64 kStep = u64{1} << 32U;
  static constexpr Value kAtWall = 0;

  static SUMAC_INLINE Value offer(Ground own, Ground near, Value link) {
    return near == own && link != kNone<u64> ? link + kStep : kNone<u64>;
  }
  static SUMAC_INLINE bool is_final(Ground /*own*/, Value link) { return link < kStep; }
};

template <class Height>
SUMAC_INLINE Height first_level(Height height, bool is_seed) {
  return is_seed ? height : kNone<Height>;
}

/// `neighbours(visit)` calls `visit` with the raster index of each, in raster order.
template <class Height, class Neighbours>
SUMAC_INLINE u64 first_link(const Height* levels, const bool* seeds, i64 index, const Neighbours& neighbours) {
  Height lowest = levels[index];
  if (lowest == kNone<Height> || seeds[index]) return index;
  u64 link = kNone<u64>;
  neighbours([&](i64 near) {
    const Height level = levels[near];
    link = level < lowest ? near : link;
    lowest = level < lowest ? level : lowest;
  });
  return link;
}

/// A bit for each face of its tile that a pixel lies on: the first and the last on x, then on y and z.
SUMAC_INLINE u32 faces_at(int axis, i64 at, i64 length) {
  return ((at == 0 ? 1U : 0U) | (at == length - 1 ? 2U : 0U)) << (2 * axis);
}

/// Tiles are numbered in raster order.
struct Tiles {
  static constexpr int kDirections = 27;

  i64 count[3];
  bool cross_slices;

  /// The tile in that direction, if a change on these faces may reach it; or else -1.
  SUMAC_INLINE i64 beyond(i64 tile, u32 faces, int direction) const {
    if (direction == kDirections / 2 || (!cross_slices && direction / 9 != 1)) return -1;
    i64 stride = 1;
    for (int axis = 0; axis < 3; stride *= count[axis++], direction /= 3) {
      const int step = direction % 3 - 1;
      const i64 at = tile / stride % count[axis] + step;
      if (step != 0 && ((faces >> (2 * axis + (step > 0 ? 1 : 0)) & 1U) == 0 || at < 0 || at >= count[axis])) return -1;
      tile += step * stride;
    }
    return tile;
  }
};

}  // namespace sumac::flood
