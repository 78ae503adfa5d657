// The ways in which tables, windows, scans and reductions combine samples, on both back ends. None subtracts, so a
// result depends on its own samples alone. NVRTC reads this file too.
#pragma once

#include "sumac/graph/scalar.hpp"

namespace sumac::fold {

template <class T>
struct Sum {
  T value;

  static SUMAC_INLINE Sum nothing() { return {0}; }
  SUMAC_INLINE Sum then(Sum next) const { return {scalar::add(value, next.value)}; }
};

/// For floats, NaN stands for "nothing yet", so it is skipped and is the extreme of no samples.
template <class T, bool kGreatest>
struct Extreme {
  T value;

  static SUMAC_INLINE Extreme nothing() {
    if constexpr (scalar::kFloat<T>)
      return {static_cast<T>(bits_as<f32>(0x7fc00000U))};
    else
      return {kGreatest ? scalar::kLowest<T> : scalar::kHighest<T>};
  }
  SUMAC_INLINE Extreme then(Extreme next) const {
#if defined(__CUDACC_RTC__)
    return {kGreatest ? ::max(value, next.value) : ::min(value, next.value)};  // One instruction, and it skips NaN.
#else
    const bool better = kGreatest ? next.value > value : next.value < value;
    return {(better | scalar::is_nan(value)) ? next.value : value};
#endif
  }
};
template <class T>
using Min = Extreme<T, false>;
template <class T>
using Max = Extreme<T, true>;

SUMAC_INLINE f64 multiply_add(f64 a, f64 b, f64 c) {
#if defined(__CUDACC_RTC__)
  return ::fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// Second moments about a pivot that is one of the points, so that distance from the origin costs no accuracy.
template <int kChannels>
struct Moments {
  static constexpr int kProducts = kChannels * (kChannels + 1) / 2;

  f64 count;
  f64 pivot[kChannels];
  f64 sum[kChannels];
  f64 product[kProducts];

  static SUMAC_INLINE Moments nothing() { return {}; }

  static SUMAC_INLINE Moments of(bool present, const f64 (&point)[kChannels]) {
    Moments one{};
    one.count = present ? 1 : 0;
    for (int i = 0; i < kChannels; ++i) one.pivot[i] = present ? point[i] : 0;
    return one;
  }

  SUMAC_INLINE Moments then(const Moments& next) const {
    Moments all;
    f64 offset[kChannels];
    f64 moved[kChannels];
    all.count = count + next.count;
    for (int i = 0; i < kChannels; ++i) {
      all.pivot[i] = count > 0 ? pivot[i] : next.pivot[i];
      offset[i] = next.pivot[i] - all.pivot[i];
      moved[i] = multiply_add(next.count, offset[i], next.sum[i]);
      all.sum[i] = sum[i] + moved[i];
    }
    for (int i = 0, k = 0; i < kChannels; ++i) {
      for (int j = i; j < kChannels; ++j, ++k) {
        const f64 unmoved = product[k] + next.product[k];
        all.product[k] = multiply_add(offset[i], moved[j], multiply_add(offset[j], next.sum[i], unmoved));
      }
    }
    return all;
  }

  /// As then(), for a state that of() has made, whose sums are zeros.
  SUMAC_INLINE Moments then_point(const Moments& next) const {
    Moments all;
    f64 offset[kChannels];
    f64 moved[kChannels];
    all.count = count + next.count;
    for (int i = 0; i < kChannels; ++i) {
      all.pivot[i] = count > 0 ? pivot[i] : next.pivot[i];
      offset[i] = next.pivot[i] - all.pivot[i];
      moved[i] = next.count * offset[i];
      all.sum[i] = sum[i] + moved[i];
    }
    for (int i = 0, k = 0; i < kChannels; ++i) {
      for (int j = i; j < kChannels; ++j, ++k) all.product[k] = multiply_add(offset[i], moved[j], product[k]);
    }
    return all;
  }

  /// Value `index` of: the count, each mean, each covariance in upper-triangle order. Without points, 0 and NaNs.
  SUMAC_INLINE f64 statistic(int index) const {
    if (index == 0) return count;
    const f64 share = 1 / count;
    if (index <= kChannels) return pivot[index - 1] + sum[index - 1] * share;
    // These loops unroll, where a search for i and j would put the whole state in a GPU's slow memory.
    f64 covariance = 0;
    for (int i = 0, k = 0; i < kChannels; ++i) {
      for (int j = i; j < kChannels; ++j, ++k) {
        if (k == index - 1 - kChannels) covariance = (product[k] - sum[i] * share * sum[j]) * share;
      }
    }
    return covariance;
  }
};

}  // namespace sumac::fold
