// The C++ type of each kind of sample. No includes: NVRTC reads this file too.
#pragma once

#if defined(__CUDACC__) || defined(__CUDACC_RTC__)
#define SUMAC_INLINE __device__ __forceinline__
#else
#define SUMAC_INLINE inline __attribute__((always_inline))
#endif

namespace sumac {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long;
using f32 = float;
using f64 = double;
static_assert(sizeof(i64) == 8);

/// An IEEE half. It is only stored; arithmetic widens it first.
struct f16 {
  u16 bits;
};

template <class To, class From>
SUMAC_INLINE To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
#if defined(__CUDACC_RTC__)
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
#else
  return __builtin_bit_cast(To, value);
#endif
}

/// Exact. Written without branches, so that loops over it vectorise.
SUMAC_INLINE f32 from_half(f16 half) {
  const u32 magnitude = (half.bits & 0x7fffU) << 13U;
  const u32 rebiased = bits_as<u32>(bits_as<f32>(magnitude) * 0x1p112F);
  const u32 special = magnitude >= 0x0f800000U ? 0x7f800000U : 0U;
  return bits_as<f32>(rebiased | special | ((half.bits & 0x8000U) << 16U));
}

/// Rounds to nearest, ties to even; what is too large becomes infinite.
SUMAC_INLINE f16 to_half(f32 value) {
  const u32 sign = (bits_as<u32>(value) >> 16U) & 0x8000U;
  const u32 magnitude = bits_as<u32>(value) & 0x7fffffffU;
  // Adding one half leaves a subnormal's ten bits, rounded, at the bottom of the sum.
  const u32 subnormal = bits_as<u32>(bits_as<f32>(magnitude) + 0.5F) - 0x3f000000U;
  const u32 normal = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
  const u32 special = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
  const u32 finite = magnitude < 0x38800000U ? subnormal : normal;
  return {static_cast<u16>(sign | (magnitude >= 0x47800000U ? special : finite))};
}

}  // namespace sumac
