// What every scalar operation computes, on both back ends. It includes nothing outside the project: NVRTC reads it.
#pragma once

#include "sumac/core/samples.hpp"

namespace sumac::scalar {

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;
template <class T>
inline constexpr bool kFloat = kSame<T, f32> || kSame<T, f64>;
template <class T>
inline constexpr bool kSigned = static_cast<T>(-1) < static_cast<T>(0);
/// The limits of an integer type.
template <class T>
inline constexpr T kHighest = static_cast<T>(~u64{0} >> (64 - 8 * sizeof(T) + (kSigned<T> ? 1 : 0)));
template <class T>
inline constexpr T kLowest = static_cast<T>(~kHighest<T>);

#if defined(__CUDACC_RTC__)
#define SUMAC_LIBM(name) ::name
#else
#define SUMAC_LIBM(name) __builtin_##name
#endif
#define SUMAC_UNARY(name, libm)                                   \
  SUMAC_INLINE f32 name(f32 a) { return SUMAC_LIBM(libm##f)(a); } \
  SUMAC_INLINE f64 name(f64 a) { return SUMAC_LIBM(libm)(a); }
#define SUMAC_BINARY(name, libm)                                            \
  SUMAC_INLINE f32 name(f32 a, f32 b) { return SUMAC_LIBM(libm##f)(a, b); } \
  SUMAC_INLINE f64 name(f64 a, f64 b) { return SUMAC_LIBM(libm)(a, b); }
SUMAC_UNARY(abs, fabs)
SUMAC_UNARY(floor, floor)
SUMAC_UNARY(ceil, ceil)
SUMAC_UNARY(round, rint)
SUMAC_UNARY(sqrt, sqrt)
SUMAC_UNARY(exp, exp)
SUMAC_UNARY(log, log)
SUMAC_UNARY(log2, log2)
SUMAC_UNARY(log10, log10)
SUMAC_UNARY(sin, sin)
SUMAC_UNARY(cos, cos)
SUMAC_UNARY(tan, tan)
SUMAC_UNARY(asin, asin)
SUMAC_UNARY(acos, acos)
SUMAC_UNARY(atan, atan)
SUMAC_BINARY(atan2, atan2)
SUMAC_BINARY(hypot, hypot)
SUMAC_BINARY(pow, pow)
SUMAC_BINARY(truncated_mod, fmod)
#undef SUMAC_UNARY
#undef SUMAC_BINARY
#undef SUMAC_LIBM

// Integers wrap here without undefined behaviour; the graph proves or checks that they do not.
template <class T>
SUMAC_INLINE T add(T a, T b) {
  if constexpr (kSame<T, i64>)
    return static_cast<T>(static_cast<u64>(a) + static_cast<u64>(b));
  else
    return a + b;
}
template <class T>
SUMAC_INLINE T subtract(T a, T b) {
  if constexpr (kSame<T, i64>)
    return static_cast<T>(static_cast<u64>(a) - static_cast<u64>(b));
  else
    return a - b;
}
template <class T>
SUMAC_INLINE T multiply(T a, T b) {
  if constexpr (kSame<T, i64>)
    return static_cast<T>(static_cast<u64>(a) * static_cast<u64>(b));
  else
    return a * b;
}
template <class T>
SUMAC_INLINE T divide(T a, T b) {
  return a / b;
}
template <class T>
SUMAC_INLINE T negate(T a) {
  return -a;
}

template <class T>
SUMAC_INLINE bool is_nan(T a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}
SUMAC_INLINE bool is_finite(f32 a) { return abs(a) <= 0x1.fffffep127F; }
SUMAC_INLINE bool is_finite(f64 a) { return abs(a) <= 0x1.fffffffffffffp1023; }

/// The remainder that has the divisor's sign.
template <class T>
SUMAC_INLINE T mod(T a, T b) {
  const T rest = truncated_mod(a, b);
  if (rest == 0) return 0;
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// A power of whole numbers by squaring, which unlike CUDA's pow is exact wherever the type holds the result.
template <class T>
SUMAC_INLINE T whole_pow(T base, T exponent) {
  if (!(abs(exponent) <= 64)) return pow(base, exponent);
  T result = 1;
  for (auto bits = static_cast<u32>(abs(exponent)); bits != 0; bits >>= 1U) {
    if ((bits & 1U) != 0) result *= base;
    base *= base;
  }
  return exponent < 0 ? 1 / result : result;
}

template <class T>
SUMAC_INLINE T sign(T a) {
  return a > 0 ? T{1} : a < 0 ? T{-1} : a;
}
/// The greatest power of two within the magnitude of `a`, but never so small that its inverse overflows.
SUMAC_INLINE f32 leading_power(f32 a) {
  const auto power = bits_as<f32>(bits_as<u32>(a) & 0x7f800000U);
  return power > 0 ? power : 0x1p-126F;
}
SUMAC_INLINE f64 leading_power(f64 a) {
  const auto power = bits_as<f64>(bits_as<u64>(a) & 0x7ff0000000000000U);
  return power > 0 ? power : 0x1p-1022;
}
/// Pointwise extremes pass NaN on; those in folds.hpp skip it.
template <class T>
SUMAC_INLINE T min(T a, T b) {
  return ((a < b) | is_nan(a)) ? a : b;
}
template <class T>
SUMAC_INLINE T max(T a, T b) {
  return ((a > b) | is_nan(a)) ? a : b;
}

template <class T>
SUMAC_INLINE bool less(T a, T b) {
  return a < b;
}
template <class T>
SUMAC_INLINE bool less_equal(T a, T b) {
  return a <= b;
}
template <class T>
SUMAC_INLINE bool equal(T a, T b) {
  return a == b;
}
template <class T>
SUMAC_INLINE bool not_equal(T a, T b) {
  return a != b;
}

SUMAC_INLINE bool both(bool a, bool b) { return a & b; }
SUMAC_INLINE bool either(bool a, bool b) { return a | b; }
SUMAC_INLINE bool invert(bool a) { return !a; }
template <class T>
SUMAC_INLINE T choose(bool condition, T a, T b) {
  return condition ? a : b;
}

/// Unsigned numbers that sort as the values do, with the two zeros equal.
SUMAC_INLINE u32 rank(f32 a) {
  const auto bits = bits_as<u32>(a + 0.0F);
  return bits ^ (static_cast<u32>(static_cast<i32>(bits) >> 31U) | 0x80000000U);
}
SUMAC_INLINE u64 rank(f64 a) {
  const auto bits = bits_as<u64>(a + 0.0);
  return bits ^ (static_cast<u64>(static_cast<i64>(bits) >> 63U) | u64{1} << 63U);
}
SUMAC_INLINE u64 rank(i64 a) {
  return static_cast<u64>(a) ^ u64 { 1 } << 63U;
}
SUMAC_INLINE u64 rank(u64 a) { return a; }
template <class T>
SUMAC_INLINE auto reverse_rank(T a) {
  return ~rank(a);
}

/// The value of that rank. For f32 only the low half counts.
template <class To>
SUMAC_INLINE To unrank(u64 rank) {
  if constexpr (kSame<To, f32>) {
    const auto low = static_cast<u32>(rank);
    return bits_as<f32>(low ^ (static_cast<u32>(static_cast<i32>(~low) >> 31U) | 0x80000000U));
  } else if constexpr (kSame<To, f64>) {
    return bits_as<f64>(rank ^ (static_cast<u64>(static_cast<i64>(~rank) >> 63U) | u64{1} << 63U));
  } else {
    return static_cast<To>(kSigned<To> ? rank ^ u64{1} << 63U : rank);
  }
}

/// How many of the sorted items are below `key`.
template <class T>
SUMAC_INLINE i64 count_below(const T* items, i64 count, T key) {
  i64 below = 0;
  for (; count > 1; count -= count / 2) below += items[below + count / 2 - 1] < key ? count / 2 : 0;
  return below + (count == 1 && items[below] < key ? 1 : 0);
}

/// Rounds to odd, so that a second rounding to half gives what a single one would.
SUMAC_INLINE f32 round_to_odd(f64 a) {
  const auto nearest = static_cast<f32>(a);
  if (static_cast<f64>(nearest) == a || is_nan(a)) return nearest;
  return bits_as<f32>((bits_as<u32>(nearest) - (abs(static_cast<f64>(nearest)) > abs(a) ? 1U : 0U)) | 1U);
}

/// To a float type as IEEE does. To an integer type: rounds to even, saturates, and takes NaN as 0. To bool: true
/// unless 0 or NaN.
template <class To, class From>
SUMAC_INLINE To convert(From a) {
  if constexpr (kSame<To, From>) {
    return a;
  } else if constexpr (kSame<From, f16>) {
    return convert<To>(from_half(a));
  } else if constexpr (kSame<To, f16>) {
    if constexpr (kSame<From, f64>)
      return to_half(round_to_odd(a));
    else
      return to_half(static_cast<f32>(a));
  } else if constexpr (kSame<To, bool>) {
    if constexpr (kFloat<From>)
      return abs(a) > 0;
    else
      return a != 0;
#if defined(__CUDACC_RTC__)
  } else if constexpr (kSame<To, f64> && kSame<From, u32>) {
    // The unit that converts also serves divisions and roots, and so is the busiest in a window's mean or deviation.
    return bits_as<f64>(bits_as<u64>(0x1p52) | a) - 0x1p52;
#endif
  } else if constexpr (kFloat<To> || kSame<From, bool>) {
    return static_cast<To>(a);
  } else if constexpr (kFloat<From>) {
    constexpr auto kLow = static_cast<From>(kLowest<To>);
    constexpr auto kHigh = static_cast<From>(kHighest<To>);  // Rounds up where the float is too coarse.
    const From whole = is_nan(a) ? 0 : round(a);
    const From floored = whole > kLow ? whole : kLow;
    if constexpr (sizeof(To) < sizeof(From))
      return static_cast<To>(floored < kHigh ? floored : kHigh);
    else
      return floored >= kHigh ? kHighest<To> : static_cast<To>(floored);
  } else {
    constexpr bool kClipsHigh = static_cast<u64>(kHighest<From>) > static_cast<u64>(kHighest<To>);
    constexpr bool kClipsLow = static_cast<i64>(kLowest<From>) < static_cast<i64>(kLowest<To>);
    if constexpr (kClipsHigh) a = a > static_cast<From>(kHighest<To>) ? static_cast<From>(kHighest<To>) : a;
    if constexpr (kClipsLow) a = a < static_cast<From>(kLowest<To>) ? static_cast<From>(kLowest<To>) : a;
    return static_cast<To>(a);
  }
}

}  // namespace sumac::scalar
