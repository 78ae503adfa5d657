// The sums and extremes of folds.hpp, on vectors. Highway includes this once for each target.
#if defined(SUMAC_CPU_FOLDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SUMAC_CPU_FOLDS_INL
#undef SUMAC_CPU_FOLDS_INL
#else
#define SUMAC_CPU_FOLDS_INL
#endif

#include <hwy/highway.h>

#include <limits>
#include <type_traits>

#include "sumac/backend/cpu/kernels/feed.hpp"
#include "sumac/graph/folds.hpp"
#include "sumac/graph/parameters.hpp"

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// At most 256 bits. These loops wait for memory, and so AVX-512 may as well add in the same order as AVX2.
template <class T>
using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
template <class T>
inline constexpr i64 kLanes = static_cast<i64>(hn::MaxLanes(Tag<T>{}));

template <class F>
using ValueOf = decltype(F::value);

template <class T, class V>
HWY_INLINE V then(fold::Sum<T> /*fold*/, V first, V next) {
  return hn::Add(first, next);
}

template <class T, bool kGreatest, class V>
HWY_INLINE V then(fold::Extreme<T, kGreatest> /*fold*/, V first, V next) {
  auto better = kGreatest ? hn::Lt(first, next) : hn::Lt(next, first);
  if constexpr (scalar::kFloat<T>) better = hn::Or(better, hn::IsNaN(first));
  return hn::IfThenElse(better, next, first);
}

/// An extreme of floats that are not NaN, which takes one instruction in place of four.
template <class F>
struct Ordered;
template <class T, bool kGreatest>
struct Ordered<fold::Extreme<T, kGreatest>> {
  T value;

  static Ordered nothing() { return {std::numeric_limits<T>::infinity() * (kGreatest ? -1 : 1)}; }
};

template <class T, bool kGreatest, class V>
HWY_INLINE V then(Ordered<fold::Extreme<T, kGreatest>> /*fold*/, V first, V next) {
  return kGreatest ? hn::Max(next, first) : hn::Min(next, first);
}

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

/// Calls `function` with an object of the type in folds.hpp that a sum or an extreme stands for.
template <class Function>
auto with_fold(const Fold& fold, Function function) {
  const auto extreme = [&]<class T>(T) {
    return fold.kind == Fold::Kind::Max ? function(fold::Max<T>{}) : function(fold::Min<T>{});
  };
  const bool sum = fold.kind == Fold::Kind::Sum;
  if (fold.type == DType::F64) return sum ? function(fold::Sum<f64>{}) : extreme(f64{});
  if (fold.type == DType::I64) return sum ? function(fold::Sum<i64>{}) : extreme(i64{});
  if (fold.type == DType::U32 && sum) return function(fold::Sum<u32>{});
  if (fold.type == DType::F32 && !sum) return extreme(f32{});
  if (fold.type == DType::U64 && !sum) return extreme(u64{});
  throw std::logic_error("a fold has a type that it does not take");
}

template <class F>
inline constexpr bool kIsSum = std::is_same_v<F, fold::Sum<ValueOf<F>>>;

/// Kernels take samples in groups, so that one test and one turn of the loop serve several vectors.
inline constexpr i64 kGroup = 16;
template <class T>
struct Group {
  hn::Vec<Tag<T>> vectors[kGroup / kLanes<T>];
};

template <class T>
HWY_INLINE void write(const Group<T>& group, T* out, bool stream) {
  if (stream) {
    for (i64 i = 0; i < kGroup; i += kLanes<T>) hn::Stream(group.vectors[i / kLanes<T>], Tag<T>{}, out + i);
  } else {
    for (i64 i = 0; i < kGroup; i += kLanes<T>) hn::StoreU(group.vectors[i / kLanes<T>], Tag<T>{}, out + i);
  }
}

/// Folds each of a group into its own value in `above`, which both then hold.
template <class F, class T>
HWY_INLINE void run_down(Group<T>& group, T* above) {
  for (auto& v : group.vectors) {
    v = then(F{}, hn::LoadU(Tag<T>{}, above), v);
    hn::StoreU(v, Tag<T>{}, above);
    above += kLanes<T>;
  }
}

template <class D, class V>
HWY_INLINE hn::Vec<D> widen(D d, V v) {
  constexpr std::size_t kFrom = sizeof(decltype(hn::GetLane(v)));
  if constexpr (kFrom == sizeof(hn::TFromD<D>)) {
    return v;
  } else if constexpr (sizeof(hn::TFromD<D>) == sizeof(u64) && kFrom < sizeof(i32)) {
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<i32, D>{}, v));
  } else {
    return hn::PromoteTo(d, v);
  }
}

/// The channels of each product of up to three channels, which are in upper-triangle order.
template <int kChannels>
constexpr int first_factor(int product) {
  return product < kChannels ? 0 : product < 2 * kChannels - 1 ? 1 : 2;
}
template <int kChannels>
constexpr int second_factor(int product) {
  const int first = first_factor<kChannels>(product);
  return product - first * kChannels + first * (first + 1) / 2;
}

/// A quick test of a group of floats, which also fails if their sum overflows.
template <class T>
HWY_INLINE bool surely_finite(const T* samples) {
  const Tag<T> d;
  auto sum = hn::LoadU(d, samples);
  for (i64 i = kLanes<T>; i < kGroup; i += kLanes<T>) sum = hn::Add(sum, hn::LoadU(d, samples + i));
  return hn::AllFalse(d, hn::IsNaN(hn::Sub(sum, sum)));
}

/// Reads samples of type From as values of type T.
template <class T, class From, Feed::Kind kKind = Feed::Kind::Plain>
class Reader {
 public:
  static constexpr bool kWidensIntegers = !scalar::kFloat<T> && sizeof(From) < sizeof(T);

  explicit Reader(const Samples& samples)
      : values_(reinterpret_cast<const From*>(samples.values)),
        factors_(reinterpret_cast<const From*>(samples.factors)) {}

  HWY_INLINE T one(i64 i) {
    if constexpr (kKind == Feed::Kind::Product) return T{values_[i]} * factors_[i];
    if constexpr (kKind == Feed::Kind::Finite) {
      if (!scalar::is_finite(values_[i])) {
        ++skipped_;
        return 0;
      }
    }
    return values_[i];
  }

  HWY_INLINE Group<T> group(i64 first) {
    if constexpr (kKind == Feed::Kind::Finite) {
      if (HWY_UNLIKELY(!surely_finite(values_ + first))) return read<true>(first);
    }
    return read<false>(first);
  }

  HWY_INLINE void prefetch(i64 first, i64 bytes_ahead) const {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(values_ + first) + bytes_ahead);
  }
  HWY_INLINE const From* at(i64 index) const { return values_ + index; }
  /// How many of the samples read so far were not finite.
  HWY_INLINE u64 skipped() const { return skipped_; }

 private:
  template <bool kTested>
  HWY_INLINE Group<T> read(i64 i) {
    const Tag<T> d;
    const hn::Rebind<From, Tag<T>> narrow;
    Group<T> group;
    for (auto& vector : group.vectors) {
      auto v = hn::LoadU(narrow, values_ + i);
      if constexpr (kTested) {
        const auto finite = hn::Le(hn::Abs(v), hn::Set(narrow, hwy::HighestValue<From>()));
        skipped_ += kLanes<T> - hn::CountTrue(narrow, finite);
        v = hn::IfThenElseZero(finite, v);
      }
      vector = widen(d, v);
      if constexpr (kKind == Feed::Kind::Product) vector = hn::Mul(vector, widen(d, hn::LoadU(narrow, factors_ + i)));
      i += kLanes<T>;
    }
    return group;
  }

  const From* values_;
  const From* factors_;
  u64 skipped_ = 0;
};

/// Calls `function` with the std::type_identity of the Reader for a feed. Gives null if fold F has no such feed.
template <class F, class Function>
auto with_reader(const Fold& fold, Feed feed, Function function) {
  using T = ValueOf<F>;
  using enum Feed::Kind;
  using std::type_identity;
  if (feed.kind == Plain && feed.type == fold.type) return function(type_identity<Reader<T, T>>{});
  if constexpr (kIsSum<F>) {
    const bool bytes = feed.type == DType::U8 || feed.type == DType::Bool;
    if (feed.kind == Plain && bytes) return function(type_identity<Reader<T, u8>>{});
    if constexpr (scalar::kFloat<T>) {
      if (feed.kind == Product && feed.type == DType::F64) return function(type_identity<Reader<T, T, Product>>{});
      if (feed.kind == Finite && feed.type == DType::F32) return function(type_identity<Reader<T, f32, Finite>>{});
      if (feed.kind == Finite && feed.type == DType::F64) return function(type_identity<Reader<T, f64, Finite>>{});
    } else {
      if (feed.kind == Plain && feed.type == DType::U16) return function(type_identity<Reader<T, u16>>{});
      if constexpr (std::is_same_v<T, u32>) {
        if (feed.kind == Product && bytes) return function(type_identity<Reader<T, u8, Product>>{});
      }
    }
  }
  return decltype(function(type_identity<Reader<T, T>>{})){};
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
