// Totals and running sums over the lanes of a warp, of several sums at once. Shuffles are what bounds a table of many
// sums, so at each distance the two lanes of a pair share out the sums, and each goes on with only half of them.
// Whatever the number of sums, each is added up in the same order.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

/// The lower lane of a pair takes the even sums and the upper lane the odd ones. Both take a last, unpaired one.
template <int kDistance, class T, int kCount>
struct SharedOut {
  static constexpr int kPairs = kCount / 2;
  static constexpr int kTaken = kCount - kPairs;

  bool is_upper = (lane() & kDistance) != 0;
  /// For each sum that this lane takes: the other lane's part of it, and the total of both parts.
  T others[kTaken];
  T totals[kTaken];

  SUMAC_INLINE explicit SharedOut(const T (&sums)[kCount]) {
#pragma unroll
    for (int i = 0; i < kTaken; ++i) {
      const T even = sums[2 * i];
      const T odd = sums[i < kPairs ? 2 * i + 1 : 2 * i];
      others[i] = shuffle(T(is_upper ? even : odd), lane() ^ kDistance);
      totals[i] = scalar::add(T(is_upper ? odd : even), others[i]);
    }
  }
};

/// Gives lane i the total of sums[i] over the warp. What the lanes from kCount on get is of no use.
template <int kDistance = 1, class T, int kCount>
SUMAC_INLINE T total_for_lane(const T (&sums)[kCount]) {
  if constexpr (kDistance == kWarp) {
    static_assert(kCount == 1, "there are more sums than lanes");
    return sums[0];
  } else {
    return total_for_lane<2 * kDistance>(SharedOut<kDistance, T, kCount>(sums).totals);
  }
}

/// Replaces each sum by its total over the lanes before this one.
template <int kDistance = 1, class T, int kCount>
SUMAC_INLINE void sum_before_lane(T (&sums)[kCount]) {
  if constexpr (2 * kDistance == kWarp) {
#pragma unroll
    for (T& sum : sums) {
      const T lower = shuffle(sum, lane() ^ kDistance);
      sum = lane() >= kDistance ? lower : T{};
    }
  } else {
    SharedOut<kDistance, T, kCount> pair(sums);
    sum_before_lane<2 * kDistance>(pair.totals);
#pragma unroll
    for (int i = 0; i < pair.kTaken; ++i) {
      const T for_lower = pair.totals[i];
      const T for_upper = scalar::add(for_lower, T(pair.is_upper ? pair.others[i] : sums[2 * i]));
      if (i < pair.kPairs) {
        const T given = shuffle(T(pair.is_upper ? for_lower : for_upper), lane() ^ kDistance);
        sums[2 * i] = pair.is_upper ? given : for_lower;
        sums[2 * i + 1] = pair.is_upper ? for_upper : given;
      } else {
        sums[2 * i] = pair.is_upper ? for_upper : for_lower;
      }
    }
  }
}

}  // namespace sumac::gpu
