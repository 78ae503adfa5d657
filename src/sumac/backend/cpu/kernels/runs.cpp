#include "sumac/backend/cpu/kernels/runs.hpp"

#include <algorithm>
#include <cstring>

#include "sumac/backend/cpu/kernels/bits.hpp"
#include "sumac/backend/cpu/kernels/strips.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/runs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

u64 last_bit_before(const u64* bits, i64 word) { return word == 0 ? 0 : bits[word - 1] >> (kWordBits - 1); }

u32 find_runs(const u64* inside, u64* starts, i64 words, bool has_breaks) {
  u32 runs = 0;
  for (i64 i = 0; i < words; ++i) {
    starts[i] = RunWord<u64>::starts_of(inside[i], last_bit_before(inside, i), has_breaks ? starts[i] : 0);
    runs += bits_set(starts[i]);
  }
  return runs;
}

HWY_FLATTEN void join_runs(const RunRow& own, const RunRow& other, i64 words, bool diagonal, i64 value_bytes,
                           u32* parents) {
  const RunSets<SharedParents> sets{{parents}};
  u32 own_run = own.first_run;
  u32 other_run = other.first_run;
  for (i64 i = 0; i < words; ++i) {
    if ((own.starts[i] | other.starts[i]) == 0) continue;
    const auto join = [&](u32 a, u32 b, int own_bit, int other_bit) {
      if (value_bytes == 0 || std::memcmp(own.values + (i * kWordBits + own_bit) * value_bytes,
                                          other.values + (i * kWordBits + other_bit) * value_bytes, value_bytes) == 0)
        sets.join(a, b);
    };
    for_each_contact<u64>({own.inside[i], own.starts[i], last_bit_before(own.inside, i), own_run},
                          {other.inside[i], other.starts[i], last_bit_before(other.inside, i), other_run}, diagonal,
                          join);
    own_run += bits_set(own.starts[i]);
    other_run += bits_set(other.starts[i]);
  }
}

/// Each stretch of one label is written in whole vectors, and the next covers what went too far.
template <class Label>
void paint(std::byte* out, const RunRow& row, i64 width, const u32* numbers, u64 before, bool streams) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr i64 kPieceWords = 32;
  constexpr i64 kAtOnce = 16;
  const hn::CappedTag<Label, kAtOnce> d;
  HWY_ALIGN Label piece[kPieceWords * kWordBits + kAtOnce];
  Label label = 0;
  u32 run = row.first_run;
  for (i64 first = 0; first * kWordBits < width; first += kPieceWords) {
    const i64 pixels = std::min(kPieceWords * kWordBits, width - first * kWordBits);
    i64 at = 0;
    const auto fill_until = [&](i64 end) HWY_ATTR {
      do {
        for (std::size_t i = 0; i < kAtOnce; i += hn::Lanes(d)) hn::StoreU(hn::Set(d, label), d, piece + at + i);
      } while ((at += kAtOnce) < end);
      at = end;
    };
    for (i64 i = 0; i * kWordBits < pixels; ++i) {
      const RunWord<u64> word{row.inside[first + i], row.starts[first + i], last_bit_before(row.inside, first + i), 0};
      for (u64 edges = word.starts | word.after_runs(); edges != 0; edges &= edges - 1) {
        const int bit = __builtin_ctzl(edges);
        fill_until(i * kWordBits + bit);
        label = (word.starts >> bit & 1U) != 0 ? static_cast<Label>(before + numbers[run++]) : 0;
      }
    }
    fill_until(pixels);
    std::byte* const to = out + first * kWordBits * sizeof(Label);
    if (streams)
      stream_bytes(to, reinterpret_cast<const std::byte*>(piece), pixels * i64{sizeof(Label)});
    else
      std::memcpy(to, piece, pixels * sizeof(Label));
  }
}

}  // namespace

RunKernels find_run_kernels(std::size_t label_bytes) {
  return {find_runs, join_runs, label_bytes == sizeof(u32) ? paint<u32> : paint<u64>};
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_run_kernels);

RunKernels run_kernels(std::size_t label_bytes) { return HWY_DYNAMIC_DISPATCH(find_run_kernels)(label_bytes); }

}  // namespace sumac::cpu
#endif
