// The sums and extremes of folds.hpp, on vectors. Highway includes this once for each target.
#if defined(SUMAC_CPU_FOLDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SUMAC_CPU_FOLDS_INL
#undef SUMAC_CPU_FOLDS_INL
#else
#define SUMAC_CPU_FOLDS_INL
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "sumac/cpu/kernels/feed.hpp"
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
    if constexpr (kKind == Feed::Kind::Product) return values_[i] * factors_[i];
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
      if constexpr (kKind == Feed::Kind::Product) v = hn::Mul(v, hn::LoadU(narrow, factors_ + i));
      if constexpr (kTested) {
        const auto finite = hn::Le(hn::Abs(v), hn::Set(narrow, hwy::HighestValue<From>()));
        skipped_ += kLanes<T> - hn::CountTrue(narrow, finite);
        v = hn::IfThenElseZero(finite, v);
      }
      if constexpr (std::is_same_v<T, From>) {
        vector = v;
      } else if constexpr (sizeof(T) == sizeof(u64) && sizeof(From) < sizeof(i32)) {
        vector = hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<i32, Tag<T>>{}, v));
      } else {
        vector = hn::PromoteTo(d, v);
      }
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
      if (feed.kind == Product) return function(type_identity<Reader<T, T, Product>>{});
      if (feed.kind == Finite && feed.type == DType::F32) return function(type_identity<Reader<T, f32, Finite>>{});
      if (feed.kind == Finite && feed.type == DType::F64) return function(type_identity<Reader<T, f64, Finite>>{});
    } else {
      if (feed.kind == Plain && feed.type == DType::U16) return function(type_identity<Reader<T, u16>>{});
    }
  }
  return decltype(function(type_identity<Reader<T, T>>{})){};
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
