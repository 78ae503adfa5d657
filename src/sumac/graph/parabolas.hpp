// One axis of a distance transform, on both back ends. Each place on a line has a squared distance, and gets the least
// of the parabolas that rise from them all; of equals, the first. NVRTC reads this file too.
#pragma once

#include "sumac/graph/scalar.hpp"

namespace sumac {

/// The squared distance where there is no site. In u32, a rise can still be added to it.
template <class Square>
inline constexpr Square kFar = static_cast<Square>(scalar::kFloat<Square> ? 0x1p1000 : 0x1p31);

/// No side is as long as this. Along x, these stand for the sites of a row that has none before a pixel, or after it.
inline constexpr i32 kBeyondAnySide = 1 << 30;
inline constexpr i32 kNoSiteBefore = -kBeyondAnySide;
inline constexpr i32 kNoSiteAfter = scalar::kHighest<i32>;

/// A place first looks this far on each side, which settles it within any ordinary object. If one is left unsettled,
/// its whole line is swept.
inline constexpr int kNearPlaces = 48;

template <class Square>
struct Parabolas {
  Square weight;
  f64 unit;

  SUMAC_INLINE Square rise(i32 steps) const {
    return weight * (static_cast<Square>(steps) * static_cast<Square>(steps));
  }

  struct Found {
    Square square;
    i32 steps;
  };

  /// On the first axis, whose squares are only 0 or far: for the place between two sites.
  SUMAC_INLINE Found between(i32 before, i32 place, i32 after) const {
    const i32 steps = after - place < place - before ? after - place : before - place;
    const bool has_site = steps > -kBeyondAnySide && steps < kBeyondAnySide;
    return {has_site ? rise(steps) : kFar<Square>, has_site ? steps : 0};
  }

  /// Where f32 holds the square, its root rounds as that of f64 does, and is far cheaper.
  SUMAC_INLINE bool is_small(Square square) const {
    return !scalar::kFloat<Square> && unit == 1 && square <= 1U << 24U;
  }
  SUMAC_INLINE f32 small_length(Square square) const {
    return scalar::sqrt(static_cast<f32>(static_cast<i32>(square)));
  }
  SUMAC_INLINE f32 any_length(Square square) const {
    const auto length = static_cast<f32>(scalar::sqrt(static_cast<f64>(square)) * unit);
    return square < kFar<Square> ? length : bits_as<f32>(0x7f800000U);
  }

  /// Finds the lower envelope, as Maurer and Felzenszwalb do, and calls `put(place, square, steps to its site)`.
  /// `stack(i)` is room for a u32 for each place.
  template <class Get, class Stack, class Put>
  SUMAC_INLINE void sweep(i64 length, const Get& get, const Stack& stack, const Put& put) const {
    const auto stacked = [&](i64 level) { return Site{stack(level), get(stack(level))}; };
    i64 sites = 0;
    Site top{};
    Site under{};
    Square ahead = get(0);
    for (i64 place = 0; place < length; ++place) {
      // Reading one place ahead hides a GPU's wait behind the work.
      const Site next{place, ahead};
      ahead = get(place + 1 < length ? place + 1 : place);
      if (next.square >= kFar<Square>) continue;
      while (sites >= 2 && is_hidden(under, top, next)) {
        top = under;
        if (--sites >= 2) under = stacked(sites - 2);
      }
      stack(sites++) = static_cast<u32>(place);
      under = top;
      top = next;
    }
    if (sites == 0) {
      for (i64 place = 0; place < length; ++place) put(place, kFar<Square>, 0);
      return;
    }
    Site own = stacked(0);
    i64 level = sites > 1 ? 1 : 0;
    Site next = stacked(level);
    for (i64 place = 0; place < length; ++place) {
      while (height(next, place) < height(own, place)) {
        own = next;
        if (level + 1 < sites) next = stacked(++level);
      }
      put(place, height(own, place), static_cast<i32>(own.place - place));
    }
  }

 private:
  struct Site {
    i64 place;
    Square square;
  };

  SUMAC_INLINE Square height(const Site& site, i64 place) const {
    return site.square + rise(static_cast<i32>(place - site.place));
  }

  /// Whether the middle parabola is nowhere below both the others.
  SUMAC_INLINE bool is_hidden(const Site& first, const Site& middle, const Site& last) const {
    const auto wide = [](auto number) { return static_cast<decltype(Square{} * i64{})>(number); };
    const auto a = wide(middle.place - first.place);
    const auto b = wide(last.place - middle.place);
    return b * (wide(middle.square) - wide(first.square)) - a * (wide(last.square) - wide(middle.square)) >=
           wide(weight) * a * b * (a + b);
  }
};

}  // namespace sumac
