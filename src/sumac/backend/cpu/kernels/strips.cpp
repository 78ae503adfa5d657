#include "sumac/backend/cpu/kernels/strips.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "sumac/backend/cpu/backend.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/graph/scalar.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/strips.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void fill(std::byte* out, const void* sample, i64 count) {
  T value;
  std::memcpy(&value, sample, sizeof value);
  for (i64 i = 0; i < count; ++i) reinterpret_cast<T*>(out)[i] = value;
}

template <class T>
void gather(std::byte* HWY_RESTRICT out, const std::byte* plane, const i64* indices, i64 count) {
  const auto* const samples = reinterpret_cast<const T*>(plane);
  for (i64 i = 0; i < count; ++i) {
    __builtin_prefetch(samples + indices[std::min(i + kGatherAhead, count - 1)]);
    reinterpret_cast<T*>(out)[i] = samples[indices[i]];
  }
}

template <class T>
void copy(std::byte* HWY_RESTRICT out, i64 out_step, const std::byte* in, i64 in_step, i64 count) {
  if (out_step == 1 && in_step == 1) {
    std::memcpy(out, in, count * sizeof(T));
    return;
  }
  for (i64 i = 0; i < count; ++i) reinterpret_cast<T*>(out)[i * out_step] = reinterpret_cast<const T*>(in)[i * in_step];
}

template <class T>
void reverse(std::byte* HWY_RESTRICT out, const std::byte* in, i64 count) {
  for (i64 i = 0; i < count; ++i) reinterpret_cast<T*>(out)[i] = reinterpret_cast<const T*>(in)[count - 1 - i];
}

template <class T>
void coordinates(std::byte* out, i64 first, bool rising, i64 count) {
  const auto start = static_cast<T>(first);
  const i32 step = rising ? 1 : 0;
  for (i32 i = 0; i < static_cast<i32>(count); ++i) reinterpret_cast<T*>(out)[i] = start + static_cast<T>(i * step);
}

template <class T>
u64 add_up(u64 tally, const std::byte* in, i64 count) {
  const auto* samples = reinterpret_cast<const T*>(in);
  i64 i = 0;
  if constexpr (sizeof(T) == 1 && HWY_TARGET != HWY_SCALAR) {
    const hn::ScalableTag<T> bytes;
    const hn::ScalableTag<u64> wide;
    const auto lanes = static_cast<i64>(hn::Lanes(bytes));
    auto sums = hn::Zero(wide);
    for (; i + lanes <= count; i += lanes) sums = hn::Add(sums, hn::SumsOf8(hn::LoadU(bytes, samples + i)));
    tally += hn::GetLane(hn::SumOfLanes(wide, sums));
  }
  static_assert(kLongestStrip <= 1 << 16);
  std::conditional_t<sizeof(T) < 4, u32, u64> sum = 0;
  for (; i < count; ++i) sum += samples[i];
  return tally + sum;
}

/// Floats that are not negative sort as their bits do, and a loop over integers vectorises.
template <class T>
u64 keep_largest(u64 tally, const std::byte* in, i64 count) {
  hwy::MakeSigned<T> largest = 0;
  for (i64 i = 0; i < count; ++i) {
    const auto bits = bits_as<hwy::MakeSigned<T>>(reinterpret_cast<const T*>(in)[i]);
    largest = bits > largest ? bits : largest;
  }
  return std::max(tally, bits_as<u64>(static_cast<f64>(bits_as<T>(largest))));
}

}  // namespace

StripKernels find_strip_kernels(DType type) {
  return with_type(type, []<class T>(T) {
    using Bits = hwy::UnsignedFromSize<sizeof(T)>;
    if constexpr (std::is_floating_point_v<T>) {
      return StripKernels{fill<Bits>, gather<Bits>, copy<Bits>, reverse<Bits>, coordinates<T>, keep_largest<T>};
    } else {
      return StripKernels{fill<Bits>, gather<Bits>, copy<Bits>, reverse<Bits>, nullptr, add_up<Bits>};
    }
  });
}

void find(u32* HWY_RESTRICT out, const i64* HWY_RESTRICT keys, i64 count, const i64* HWY_RESTRICT listed, i64 rows) {
  if (scalar::subtract(listed[rows - 1], listed[0]) == rows - 1) {
    const auto first = static_cast<u32>(listed[0]);
    for (i64 i = 0; i < count; ++i) out[i] = std::min(static_cast<u32>(keys[i]) - first, static_cast<u32>(rows - 1));
    return;
  }
  for (i64 i = 0; i < count; ++i)
    out[i] =
        i > 0 && keys[i] == keys[i - 1] ? out[i - 1] : static_cast<u32>(scalar::count_below(listed, rows - 1, keys[i]));
}

void stream(std::byte* out, const std::byte* in, i64 bytes) {
  // Only whole cache lines go around the cache: part of one would be merged in memory, which is slow.
  const i64 head = std::min(bytes, static_cast<i64>(-reinterpret_cast<std::uintptr_t>(out) % kCacheLine));
  const i64 tail = head + (bytes - head) / kCacheLine * kCacheLine;
  const hn::ScalableTag<u8> d;
  if (head > 0) std::memcpy(out, in, head);
  for (i64 i = head; i < tail; i += static_cast<i64>(hn::Lanes(d))) {
    hn::Stream(hn::LoadU(d, reinterpret_cast<const u8*>(in + i)), d, reinterpret_cast<u8*>(out + i));
  }
  if (tail < bytes) std::memcpy(out + tail, in + tail, bytes - tail);
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_strip_kernels);
HWY_EXPORT(stream);
HWY_EXPORT(find);
HWY_EXPORT(target_name);

StripKernels strip_kernels(DType type) { return HWY_DYNAMIC_DISPATCH(find_strip_kernels)(type); }
void stream_bytes(std::byte* out, const std::byte* in, i64 bytes) { HWY_DYNAMIC_DISPATCH(stream)(out, in, bytes); }
void find_rows(u32* out, const i64* keys, i64 count, const i64* listed, i64 rows) {
  HWY_DYNAMIC_DISPATCH(find)(out, keys, count, listed, rows);
}
void finish_streaming() { hwy::FlushStream(); }
std::string vector_level() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace sumac::cpu
#endif
