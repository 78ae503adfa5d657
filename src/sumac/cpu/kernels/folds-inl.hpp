// The sums and extremes of folds.hpp, on vectors. Highway includes this once for each target.
#if defined(SUMAC_CPU_FOLDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SUMAC_CPU_FOLDS_INL
#undef SUMAC_CPU_FOLDS_INL
#else
#define SUMAC_CPU_FOLDS_INL
#endif

#include <hwy/highway.h>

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

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
