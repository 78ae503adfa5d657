#include "sumac/cpu/kernels/bits.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/cpu/kernels/bits.cpp"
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

void merge(u64* HWY_RESTRICT out, const u64* in, int shift, const u64* keep, i64 words) {
  // Two steps, since a shift by the whole width is undefined.
  for (i64 i = 0; i < words; ++i) out[i] |= (in[i] >> shift | in[i + 1] << 1U << (kWordBits - 1 - shift)) & keep[i];
}

i64 count_set(const u64* bits, i64 words) {
  i64 count = 0;
  for (i64 i = 0; i < words; ++i) count += __builtin_popcountl(bits[i]);
  return count;
}

void list(i64* out, const i64* end, const u64* bits, i64 words, i64 first) {
  // A fixed batch may write too much, which the next word overwrites; a loop for each bit would mispredict its end.
  constexpr int kBatch = 6;
  constexpr u64 kLastBit = u64{1} << (kWordBits - 1);
  for (i64 i = 0; i < words; ++i, first += kWordBits) {
    u64 word = bits[i];
    i64* const next = out + __builtin_popcountl(word);
    if (end - next >= kBatch) {
      for (; word != 0; out += kBatch) {
        for (int k = 0; k < kBatch; ++k, word &= word - 1) out[k] = first + __builtin_ctzl(word | kLastBit);
      }
    }
    for (; word != 0; word &= word - 1) *out++ = first + __builtin_ctzl(word);
    out = next;
  }
}

}  // namespace

BitKernels find_bit_kernels() { return {pack, merge, count_set, list}; }

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_bit_kernels);

BitKernels bit_kernels() { return HWY_DYNAMIC_DISPATCH(find_bit_kernels)(); }

}  // namespace sumac::cpu
#endif
