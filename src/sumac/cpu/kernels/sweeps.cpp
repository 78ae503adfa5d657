#include "sumac/cpu/kernels/sweeps.hpp"

#include <cstring>
#include <type_traits>

#include "sumac/cpu/tuning.hpp"
#include "sumac/graph/folds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/cpu/kernels/sweeps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sumac/cpu/kernels/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

/// Reads samples of type From as values of type T.
template <class T, class From, bool kFiniteOnly>
struct Reader {
  const From* samples;

  explicit Reader(const RowPiece& piece) : samples(reinterpret_cast<const From*>(piece.samples)) {}

  HWY_INLINE T one(i64 i) const {
    if constexpr (kFiniteOnly) {
      if (!scalar::is_finite(samples[i])) return 0;
    }
    return samples[i];
  }

  HWY_INLINE auto vector(i64 i) const {
    const Tag<T> d;
    const hn::Rebind<From, Tag<T>> narrow;
    auto v = hn::LoadU(narrow, samples + i);
    if constexpr (kFiniteOnly)
      v = hn::IfThenElseZero(hn::Le(hn::Abs(v), hn::Set(narrow, hwy::HighestValue<From>())), v);
    if constexpr (std::is_same_v<T, From>) {
      return v;
    } else if constexpr (std::is_same_v<T, i64>) {
      return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<i32, Tag<T>>{}, v));
    } else {
      return hn::PromoteTo(d, v);
    }
  }
};

/// The running fold of the lanes of `v`, from `carry` on, which moves past them. Only the last step waits for `carry`.
template <class F, class V>
HWY_INLINE V run_along(V v, V& carry) {
  V total = v;
#if HWY_TARGET != HWY_SCALAR
  using T = ValueOf<F>;
  const Tag<T> d;
  constexpr int kBlockLanes = 16 / sizeof(T);
  const V nothing = hn::Set(d, F::nothing().value);
  v = then(F{}, hn::CombineShiftRightBytes<16 - sizeof(T)>(d, v, nothing), v);
  if constexpr (kBlockLanes == 4) v = then(F{}, hn::CombineShiftRightBytes<8>(d, v, nothing), v);
  total = hn::Broadcast<kBlockLanes - 1>(v);
  if constexpr (kLanes<T> > kBlockLanes) {
    const V swapped = hn::ConcatLowerUpper(d, total, total);
    v = then(F{}, hn::ConcatUpperLower(d, swapped, nothing), v);
    total = then(F{}, swapped, total);
  }
#endif
  v = then(F{}, carry, v);
  carry = then(F{}, carry, total);
  return v;
}

template <class F, class Samples, bool kAlong, bool kDown>
void sweep(const RowPiece& piece) {
  using T = ValueOf<F>;
  const Tag<T> d;
  const Samples samples(piece);
  const i64 count = piece.count;
  const bool stream = piece.stream;
  auto* const above = reinterpret_cast<T*>(piece.above);
  auto* const out = reinterpret_cast<T*>(piece.out);

  auto carries = hn::Set(d, kAlong ? *reinterpret_cast<T*>(piece.carry) : T{});
  i64 i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) {
    auto v = samples.vector(i);
    if constexpr (kAlong) v = run_along<F>(v, carries);
    if constexpr (kDown) {
      v = then(F{}, hn::LoadU(d, above + i), v);
      hn::StoreU(v, d, above + i);
    }
    if (stream) {
      hn::Stream(v, d, out + i);
    } else if (out != nullptr) {
      hn::StoreU(v, d, out + i);
    }
  }

  F carry{hn::GetLane(carries)};
  for (; i < count; ++i) {
    F result{samples.one(i)};
    if constexpr (kAlong) result = carry = carry.then(result);
    if constexpr (kDown) above[i] = (result = F{above[i]}.then(result)).value;
    if (out != nullptr) out[i] = result.value;
  }
  if constexpr (kAlong) *reinterpret_cast<T*>(piece.carry) = carry.value;
}

template <class F, class Samples>
void total(const RowPiece& piece) {
  using T = ValueOf<F>;
  constexpr i64 kStep = 4 * kLanes<T>;
  const Samples samples(piece);
  F all = F::nothing();
  i64 i = 0;
  if (piece.count >= kStep) {
    auto even = hn::Set(Tag<T>{}, all.value);
    auto odd = even;
    for (; i + kStep <= piece.count; i += kStep) {
      even = then(F{}, even, then(F{}, samples.vector(i), samples.vector(i + kLanes<T>)));
      odd = then(F{}, odd, then(F{}, samples.vector(i + 2 * kLanes<T>), samples.vector(i + 3 * kLanes<T>)));
    }
    T lanes[kLanes<T>];
    hn::StoreU(then(F{}, even, odd), Tag<T>{}, lanes);
    for (const T lane : lanes) all = all.then({lane});
  }
  for (; i < piece.count; ++i) all = all.then({samples.one(i)});
  T& carry = *reinterpret_cast<T*>(piece.carry);
  carry = F{carry}.then(all).value;
}

template <class F>
constexpr bool kIsSum = std::is_same_v<F, fold::Sum<ValueOf<F>>>;

template <class F, class From, bool kFiniteOnly = false>
SweepKernel kernel_for(Sweep kind) {
  using Samples = Reader<ValueOf<F>, From, kFiniteOnly>;
  if constexpr (kIsSum<F>) {
    if (kind == Sweep::Table) return sweep<F, Samples, true, true>;
  }
  if (kind == Sweep::Along) return sweep<F, Samples, true, false>;
  if (kind == Sweep::Down) return sweep<F, Samples, false, true>;
  return kind == Sweep::Total ? total<F, Samples> : nullptr;
}

}  // namespace

SweepKernel find_sweep(Sweep kind, const Fold& fold, Feed feed) {
  return with_fold(fold, [&]<class F>(F) -> SweepKernel {
    using T = ValueOf<F>;
    if (feed.type == fold.type && !feed.finite_only) return kernel_for<F, T>(kind);
    if constexpr (kIsSum<F> && scalar::kFloat<T>) {
      if (feed.finite_only && feed.type == DType::F32) return kernel_for<F, f32, true>(kind);
      if (feed.finite_only && feed.type == DType::F64) return kernel_for<F, f64, true>(kind);
    } else if constexpr (kIsSum<F>) {
      if (feed.type == DType::U8 || feed.type == DType::Bool) return kernel_for<F, u8>(kind);
      if (feed.type == DType::U16) return kernel_for<F, u16>(kind);
    }
    return nullptr;
  });
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_sweep);

SweepKernel sweep_kernel(Sweep sweep, const Fold& fold, Feed feed) {
  return HWY_DYNAMIC_DISPATCH(find_sweep)(sweep, fold, feed);
}

u64 nothing_of(const Fold& fold) {
  return HWY_NAMESPACE::with_fold(fold, []<class F>(F) {
    const F nothing = F::nothing();
    u64 bits = 0;
    std::memcpy(&bits, &nothing, sizeof nothing);
    return bits;
  });
}

}  // namespace sumac::cpu
#endif
