#include "sumac/backend/cpu/kernels/sweeps.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/graph/folds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/sweeps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sumac/backend/cpu/kernels/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

using HWY_NAMESPACE::run_along;

template <class F, class T>
HWY_INLINE Group<T> then_each(F fold, Group<T> first, const Group<T>& next) {
  for (i64 k = 0; k < kGroup / kLanes<T>; ++k) first.vectors[k] = then(fold, first.vectors[k], next.vectors[k]);
  return first;
}

template <class F, class Source, class V>
HWY_INLINE void run_along(Group<ValueOf<F>>& group, const Source& samples, i64 first, V& carry) {
  if constexpr (!kIsSum<F> && scalar::kFloat<ValueOf<F>>) {
    if (HWY_LIKELY(surely_finite(samples.at(first)) && !scalar::is_nan(hn::GetLane(carry)))) {
      for (V& v : group.vectors) v = run_along<Ordered<F>>(v, carry);
      return;
    }
  }
  for (V& v : group.vectors) v = run_along<F>(v, carry);
}

template <class F, class Source, bool kAlong, bool kDown>
u64 sweep(const Piece& piece) {
  using T = ValueOf<F>;
  const Tag<T> d;
  Source samples(piece.samples);
  const i64 columns = piece.columns;
  const i64 ahead = piece.ahead;
  const bool stream = piece.stream;
  auto* const above = reinterpret_cast<T*>(piece.above);
  auto* const out = reinterpret_cast<T*>(piece.out);
  u64 sum = 0;

  for (i64 row = 0, i = 0; row < piece.rows; ++row) {
    const T start = kAlong ? reinterpret_cast<T*>(piece.carries)[row] : T{};
    auto carries = hn::Set(d, start);
    i64 x = 0;
    for (; x + kGroup <= columns; x += kGroup, i += kGroup) {
      samples.prefetch(i, ahead);
      Group<T> group = samples.group(i);
      if constexpr (kAlong) run_along<F>(group, samples, i, carries);
      if constexpr (kDown) run_down<F>(group, above + x);
      if (out != nullptr) write(group, out + i, stream);
    }

    F carry{hn::GetLane(carries)};
    for (; x < columns; ++x, ++i) {
      F result{samples.one(i)};
      if constexpr (kAlong) result = carry = carry.then(result);
      if constexpr (kDown) above[x] = (result = F{above[x]}.then(result)).value;
      if (out != nullptr) out[i] = result.value;
    }
    if constexpr (kAlong) reinterpret_cast<T*>(piece.carries)[row] = carry.value;
    // Even if the carry wrapped, one strip of small integers cannot have added more than its type holds.
    if constexpr (Source::kWidensIntegers) sum += static_cast<u64>(scalar::subtract(carry.value, start));
  }
  return Source::kWidensIntegers ? sum : samples.skipped();
}

/// The fold of the samples from `i` to `end`.
template <class F, class Source>
HWY_INLINE F total_of_run(Source& samples, i64 i, i64 end, i64 ahead) {
  using T = ValueOf<F>;
  F all = F::nothing();
  if (end - i >= kGroup) {
    samples.prefetch(i, ahead);
    Group<T> totals = samples.group(i);
    for (i += kGroup; i + kGroup <= end; i += kGroup) {
      samples.prefetch(i, ahead);
      totals = then_each(F{}, totals, samples.group(i));
    }
    for (i64 k = 1; k < kGroup / kLanes<T>; ++k) totals.vectors[0] = then(F{}, totals.vectors[0], totals.vectors[k]);
    T lanes[kLanes<T>];
    hn::StoreU(totals.vectors[0], Tag<T>{}, lanes);
    for (const T lane : lanes) all = all.then({lane});
  }
  for (; i < end; ++i) all = all.then({samples.one(i)});
  return all;
}

template <class F, class Source>
u64 total(const Piece& piece) {
  using T = ValueOf<F>;
  Source samples(piece.samples);
  const i64 run = scalar::kFloat<T> ? kTotalRun : piece.columns;
  for (i64 row = 0; row < piece.rows; ++row) {
    const i64 end = (row + 1) * piece.columns;
    F carry{reinterpret_cast<T*>(piece.carries)[row]};
    for (i64 i = row * piece.columns; i < end; i += run)
      carry = carry.then(total_of_run<F>(samples, i, std::min(i + run, end), piece.ahead));
    reinterpret_cast<T*>(piece.carries)[row] = carry.value;
  }
  return 0;
}

/// The totals stay in registers for a few rows at a time.
template <class F, class Source>
void total_columns(const Piece& piece, i64 pitch) {
  using T = ValueOf<F>;
  Source samples(piece.samples);
  auto* const above = reinterpret_cast<T*>(piece.above);
  const i64 whole = piece.columns - piece.columns % kGroup;
  for (i64 top = 0; top < piece.rows; top += kColumnRows) {
    const i64 begin = top * pitch;
    const i64 end = std::min(top + kColumnRows, piece.rows) * pitch;
    for (i64 x = 0; x < whole; x += kGroup) {
      Group<T> totals = Reader<T, T>({piece.above}).group(x);
      for (i64 row = begin; row < end; row += pitch) totals = then_each(F{}, totals, samples.group(row + x));
      write(totals, above + x, false);
    }
    for (i64 row = begin; row < end; row += pitch) {
      for (i64 x = whole; x < piece.columns; ++x) above[x] = F{above[x]}.then({samples.one(row + x)}).value;
    }
  }
}

template <class F, class Source>
SweepKernel kernel_for(Sweep kind) {
  if constexpr (kIsSum<F>) {
    if (kind == Sweep::Table) return sweep<F, Source, true, true>;
  }
  if (kind == Sweep::Along) return sweep<F, Source, true, false>;
  if (kind == Sweep::Down) return sweep<F, Source, false, true>;
  return kind == Sweep::Total ? total<F, Source> : nullptr;
}

}  // namespace

SweepKernel find_sweep(Sweep kind, const Fold& fold, Feed feed) {
  return with_fold(fold, [&]<class F>(F) -> SweepKernel {
    return with_reader<F>(fold, feed,
                          [&]<class Source>(std::type_identity<Source>) { return kernel_for<F, Source>(kind); });
  });
}

ColumnKernel find_column_kernel(const Fold& fold, Feed feed) {
  return with_fold(fold, [&]<class F>(F) -> ColumnKernel {
    return with_reader<F>(
        fold, feed, []<class Source>(std::type_identity<Source>) -> ColumnKernel { return total_columns<F, Source>; });
  });
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_sweep);
HWY_EXPORT(find_column_kernel);

SweepKernel sweep_kernel(Sweep sweep, const Fold& fold, Feed feed) {
  return HWY_DYNAMIC_DISPATCH(find_sweep)(sweep, fold, feed);
}

ColumnKernel column_kernel(const Fold& fold, Feed feed) { return HWY_DYNAMIC_DISPATCH(find_column_kernel)(fold, feed); }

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
