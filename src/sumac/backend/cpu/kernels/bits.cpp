#include "sumac/backend/cpu/kernels/bits.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "sumac/backend/cpu/kernels/strips.hpp"
#include "sumac/backend/cpu/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/bits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void pack(u64* out, const std::byte* bools, i64 count) {
  static_assert(std::endian::native == std::endian::little);
  const auto* in = reinterpret_cast<const u8*>(bools);
  const hn::CappedTag<u8, kWordBits> d;
  for (; count >= kWordBits; count -= kWordBits, in += kWordBits) {
    u64 word = 0;
    for (std::size_t i = 0; i < kWordBits; i += hn::Lanes(d)) {
      u64 part = 0;
      hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, in + i), hn::Zero(d)), reinterpret_cast<u8*>(&part));
      word |= part << i;
    }
    *out++ = word;
  }
  if (count > 0) *out = 0;
  for (i64 i = 0; i < count; ++i) *out |= u64{in[i]} << i;
}

template <bool kAbove, bool kOrEqual>
void compare_as(u64* out, const f32* samples, i64 count, f32 limit) {
  const hn::CappedTag<f32, kWordBits> d;
  const auto limits = hn::Set(d, limit);
  const i64 strip = count;
  for (; count >= kWordBits; count -= kWordBits, samples += kWordBits) {
    for (i64 i = 0; i < kWordBits; i += kCacheLine / i64{sizeof(f32)}) __builtin_prefetch(samples + strip + i, 0, 2);
    u64 word = 0;
    for (std::size_t i = 0; i < kWordBits; i += hn::Lanes(d)) {
      const auto lesser = kAbove ? limits : hn::LoadU(d, samples + i);
      const auto greater = kAbove ? hn::LoadU(d, samples + i) : limits;
      u64 part = 0;
      hn::StoreMaskBits(d, kOrEqual ? hn::Le(lesser, greater) : hn::Lt(lesser, greater), reinterpret_cast<u8*>(&part));
      word |= part << i;
    }
    *out++ = word;
  }
  if (count > 0) *out = 0;
  for (i64 i = 0; i < count; ++i) {
    const bool passes = (kAbove ? samples[i] > limit : samples[i] < limit) || (kOrEqual && samples[i] == limit);
    *out |= u64{passes} << i;
  }
}

void compare(u64* out, const f32* samples, i64 count, Threshold threshold) {
  const auto [limit, above, or_equal] = threshold;
  const auto kernel = above ? (or_equal ? compare_as<true, true> : compare_as<true, false>)
                            : (or_equal ? compare_as<false, true> : compare_as<false, false>);
  kernel(out, samples, count, limit);
}

void merge(u64* HWY_RESTRICT out, const u64* in, int shift, const u64* keep, i64 words) {
  // Two steps, since a shift by the whole width is undefined.
  for (i64 i = 0; i < words; ++i) out[i] |= (in[i] >> shift | in[i + 1] << 1U << (kWordBits - 1 - shift)) & keep[i];
}

i64 count_set(const u64* bits, i64 words) {
  i64 count = 0;
  for (i64 i = 0; i < words; ++i) count += __builtin_popcountl(bits[i]);
  return count;
}

/// For each byte, the places of its set bits. Highway's Compress does the same, but some releases copy its table on
/// every call.
constexpr auto kPlacesInByte = [] {
  std::array<std::array<u16, 8>, 256> places{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (u16 bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1U) != 0) places[byte][found++] = bit;
    }
  }
  return places;
}();

/// Collects 16-bit places, a byte of bits at a time and with no branch to mispredict, and widens them afterwards.
void list(i64* out, const u64* bits, i64 words, i64 first, bool streams) {
  constexpr i64 kBatchWords = 32;
  const hn::CappedTag<u16, 8> d;
  u16 places[(kBatchWords + 1) * kWordBits];
  i64 indices[kBatchWords * kWordBits];
  for (i64 batch = 0; batch < words; batch += kBatchWords) {
    i64 found = 0;
    for (i64 i = 0; i < std::min(kBatchWords, words - batch); ++i) {
      u64 word = bits[batch + i];
      if (word == 0) continue;
      auto start = hn::Set(d, static_cast<u16>(i * kWordBits));
      for (int step = 0; step < 8; ++step, word >>= 8U) {
        const auto byte = static_cast<u8>(word);
        for (std::size_t k = 0; k < 8; k += hn::Lanes(d)) {
          hn::StoreU(hn::Add(start, hn::LoadU(d, &kPlacesInByte[byte][k])), d, places + found + k);
        }
        found += __builtin_popcount(byte);
        start = hn::Add(start, hn::Set(d, 8));
      }
    }
    i64* const widened = streams ? indices : out;
    for (i64 i = 0; i < found; ++i) widened[i] = first + batch * kWordBits + places[i];
    if (streams)
      stream_bytes(reinterpret_cast<std::byte*>(out), reinterpret_cast<const std::byte*>(indices),
                   found * i64{sizeof(i64)});
    out += found;
  }
  if (streams) finish_streaming();
}

}  // namespace

BitKernels find_bit_kernels() { return {pack, compare, merge, count_set, list}; }

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_bit_kernels);

BitKernels bit_kernels() { return HWY_DYNAMIC_DISPATCH(find_bit_kernels)(); }

}  // namespace sumac::cpu
#endif
