#include "sumac/backend/cpu/kernels/weights.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/weights.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void weigh_down(std::byte* const* out, const std::byte* const* rows, const std::byte* weight_bytes, i64 taps,
                i64 count) {
  constexpr int kVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<i64>(hn::Lanes(d));
  const auto* weights = reinterpret_cast<const T*>(weight_bytes);
  for (i64 x = 0; x < count; x += kVectors * lanes) {
    hn::Vec<decltype(d)> sums[kWeighedRows][kVectors];
    for (auto& row : sums) std::fill_n(row, kVectors, hn::Zero(d));
    for (i64 source = 0; source < taps + kWeighedRows - 1; ++source) {
      hn::Vec<decltype(d)> samples[kVectors];
      for (int v = 0; v < kVectors; ++v)
        samples[v] = hn::LoadU(d, reinterpret_cast<const T*>(rows[source]) + x + v * lanes);
#pragma GCC unroll 4
      for (i64 row = 0; row < kWeighedRows; ++row) {
        if (static_cast<u64>(source - row) >= static_cast<u64>(taps)) continue;
        const auto weight = hn::Set(d, weights[source - row]);
        for (int v = 0; v < kVectors; ++v) sums[row][v] = hn::MulAdd(weight, samples[v], sums[row][v]);
      }
    }
    for (i64 row = 0; row < kWeighedRows; ++row) {
      for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[row][v], d, reinterpret_cast<T*>(out[row]) + x + v * lanes);
    }
  }
}

template <class T>
void weigh_across(std::byte* out, const std::byte* row, const std::byte* weights, i64 taps, i64 count) {
  constexpr int kVectors = 8;
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<i64>(hn::Lanes(d));
  for (i64 x = 0; x < count; x += kVectors * lanes) {
    hn::Vec<decltype(d)> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (i64 tap = 0; tap < taps; ++tap) {
      const auto weight = hn::Set(d, reinterpret_cast<const T*>(weights)[tap]);
      const T* const samples = reinterpret_cast<const T*>(row) + x + tap;
      for (int v = 0; v < kVectors; ++v) sums[v] = hn::MulAdd(weight, hn::LoadU(d, samples + v * lanes), sums[v]);
    }
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[v], d, reinterpret_cast<T*>(out) + x + v * lanes);
  }
}

template <class T>
bool are_ones(const std::byte* row, i64 count) {
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  Bits others = 0;
  for (i64 i = 0; i < count; ++i) others |= bits_as<Bits>(reinterpret_cast<const T*>(row)[i]) ^ bits_as<Bits>(T{1});
  return others == 0;
}

template <class T>
void divide(std::byte* row, f64 divisor, i64 count) {
  for (i64 i = 0; i < count; ++i) reinterpret_cast<T*>(row)[i] /= static_cast<T>(divisor);
}

template <class T>
constexpr WeightKernels kKernels{weigh_down<T>, weigh_across<T>, are_ones<T>, divide<T>};

}  // namespace

WeightKernels find_weight_kernels(DType type) { return type == DType::F32 ? kKernels<f32> : kKernels<f64>; }

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_weight_kernels);

WeightKernels weight_kernels(DType type) { return HWY_DYNAMIC_DISPATCH(find_weight_kernels)(type); }

}  // namespace sumac::cpu
#endif
