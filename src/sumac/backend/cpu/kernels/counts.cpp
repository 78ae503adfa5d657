#include "sumac/backend/cpu/kernels/counts.hpp"

#include <algorithm>

#include "sumac/backend/cpu/kernels/bits.hpp"
#include "sumac/backend/cpu/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/counts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

template <class Code>
void count_most(u32* HWY_RESTRICT counts, i64 pitch, const std::byte* bytes, i64 count, const Bins& bins) {
  const auto* codes = reinterpret_cast<const Code*>(bytes);
  const auto [spare, shift, first] = bins;
  u32 places[kLongestStrip];
  for (i64 i = 0; i < count; ++i) {
    const Code bin = std::min<Code>((codes[i] >> shift) - static_cast<Code>(first), spare);
    places[i] = static_cast<u32>(bin) + static_cast<u32>(i) % kCountCopies * static_cast<u32>(pitch);
  }
#pragma GCC unroll 8
  for (i64 i = 0; i < count; ++i) ++counts[places[i]];
}

template <class Code>
void count_few(u32* counts, const std::byte* bytes, i64 count, const Bins& bins) {
  namespace hn = hwy::HWY_NAMESPACE;
  const auto* codes = reinterpret_cast<const Code*>(bytes);
  const hn::CappedTag<Code, kBlock> d;
  const auto first = static_cast<Code>(bins.first);
  const int shift = bins.shift;
  const auto firsts = hn::Set(d, first);
  const auto limit = hn::Set(d, static_cast<Code>(bins.count));
  for (i64 block = 0; block < count; block += kBlock) {
    u64 hits = 0;
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
      u64 part = 0;
      const auto bin = hn::Sub(hn::ShiftRightSame(hn::LoadU(d, codes + block + i), shift), firsts);
      hn::StoreMaskBits(d, hn::Lt(bin, limit), reinterpret_cast<u8*>(&part));
      hits |= part << i;
    }
    if (count - block < kBlock) hits &= (u64{1} << (count - block)) - 1;
    for (; hits != 0; hits &= hits - 1) ++counts[(codes[block + __builtin_ctzl(hits)] >> shift) - first];
  }
}

}  // namespace

CountKernels find_count_kernels(DType code) {
  return code == DType::U32 ? CountKernels{count_most<u32>, count_few<u32>}
                            : CountKernels{count_most<u64>, count_few<u64>};
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_count_kernels);

CountKernels count_kernels(DType code) { return HWY_DYNAMIC_DISPATCH(find_count_kernels)(code); }

}  // namespace sumac::cpu
#endif
