// What a key's measures add up, on both back ends. It includes nothing outside the project: NVRTC reads it.
//
// An accumulator takes some pixels of one key, and then flushes into the key's words, which start as zeros. A sink can
// add() to a word, raise() it to a maximum, and add_wide() to a pair. All are integer operations whose order does not
// matter, so no thread, band or device changes a result.
#pragma once

#include "sumac/graph/scalar.hpp"

namespace sumac::measure {

/// The row of a pixel that belongs to no key.
inline constexpr u32 kNoRow = ~0U;
/// An accumulator takes at most so many pixels.
inline constexpr int kLongestLine = 1024;

/// Some pixels of a line, by their steps from its start.
struct Line {
  u32 count = 0;
  u32 first = 0;
  u32 last = 0;
  u32 sum = 0;
  u32 squares = 0;

  /// The first `count` pixels.
  static SUMAC_INLINE Line run(u32 count) {
    return {count, 0, count - 1, count * (count - 1) / 2, count * (count - 1) / 2 * (2 * count - 1) / 3};
  }

  /// In rising order.
  SUMAC_INLINE void add(u32 step) {
    first = count++ == 0 ? step : first;
    last = step;
    sum += step;
    squares += step * step;
  }

  /// Gives the words of Measure::Kind::Place, for a line that starts at `start` and runs along kAlong. Sums wrap.
  template <int kAxes, bool kProducts, int kAlong, class Sink>
  SUMAC_INLINE void flush(Sink& sink, int word, const u64 (&start)[3]) const {
    sink.add(word++, count);
    u64 sums[kAxes];
    for (int axis = 0; axis < kAxes; ++axis) {
      const bool along = axis == kAlong;
      sums[axis] = start[axis] * count + (along ? sum : 0);
      sink.raise(word++, ~(start[axis] + (along ? first : 0)));
      sink.raise(word++, start[axis] + (along ? last : 0));
      sink.add(word++, sums[axis]);
    }
    for (int a = 0; kProducts && a < kAxes; ++a) {
      for (int b = a; b < kAxes; ++b) {
        const bool both = a == kAlong && b == kAlong;
        sink.add(word++, both          ? start[a] * (sums[a] + sum) + squares
                         : a == kAlong ? sums[a] * start[b]
                                       : start[a] * sums[b]);
      }
    }
  }
};

struct Count {
  u32 count = 0;

  SUMAC_INLINE void add(bool holds) { count += holds ? 1 : 0; }
  template <class Sink>
  SUMAC_INLINE void flush(Sink& sink, int word) const {
    sink.add(word, count);
  }
};

template <class T, bool kMayMiss>
struct Extent {
  using Rank = decltype(scalar::rank(T{}));

  Rank reversed_low = 0;
  Rank high = 0;
  u32 missing = 0;
  u32 above_all = 0;
  u32 below_all = 0;

  SUMAC_INLINE void add(T sample) {
    if constexpr (kMayMiss) {
      if (!scalar::is_finite(sample)) {
        ++missing;
        above_all += sample > 0 ? 1 : 0;
        below_all += sample < 0 ? 1 : 0;
        return;
      }
    }
    const Rank rank = scalar::rank(sample);
    reversed_low = ~rank > reversed_low ? ~rank : reversed_low;
    high = rank > high ? rank : high;
  }
  template <class Sink>
  SUMAC_INLINE void flush(Sink& sink, int word) const {
    sink.raise(word, reversed_low);
    sink.raise(word + 1, high);
    if (!kMayMiss) return;
    sink.add(word + 2, missing);
    sink.add(word + 3, above_all);
    sink.add(word + 4, below_all);
  }
};

/// 128 bits, in two's complement.
struct WideSum {
  u64 low = 0;
  u64 high = 0;

  SUMAC_INLINE void add(u64 more_low, u64 more_high = 0) {
    low += more_low;
    high += more_high + (low < more_low ? 1 : 0);
  }
  SUMAC_INLINE void add(i64 term) { add(static_cast<u64>(term), static_cast<u64>(term >> 63U)); }
  template <class Sink>
  SUMAC_INLINE void flush(Sink& sink, int word) const {
    sink.add_wide(word, *this);
  }
};

/// A term of Measure::Kind::WholeSum.
template <class... T>
SUMAC_INLINE auto whole_product(T... factors) {
  if constexpr ((scalar::kSame<T, u64> && ...))
    return (factors * ...);
  else
    return (static_cast<i64>(factors) * ...);
}

/// Brings a key's samples to magnitudes below 2.
struct Centre {
  f64 pivot;
  f64 scale;

  SUMAC_INLINE f64 of(f64 sample) const { return (sample - pivot) * scale; }
};

/// What 1 is worth in a sum of products of so many centred samples.
constexpr f64 fixed_one(int factors) { return static_cast<f64>(u64{1} << (62 - factors)); }

/// A term of Measure::Kind::ScaledSum; 0 if a sample is missing.
template <class... T>
SUMAC_INLINE i64 fixed_product(T... centred) {
  constexpr f64 kOne = fixed_one(sizeof...(T));
  const f64 product = (centred * ...) * kOne;
  return static_cast<i64>(scalar::abs(product) <= 0x1p62 ? product : 0);
}

}  // namespace sumac::measure
