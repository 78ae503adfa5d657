#include "sumac/backend/cpu/kernels/measures.hpp"

#include <algorithm>
#include <utility>

#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/graph/accumulators.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/measures.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

using namespace measure;

struct OwnWords {
  u64* words;

  void add(int word, u64 amount) const { words[word] += amount; }
  void raise(int word, u64 least) const { words[word] = std::max(words[word], least); }
  void add_wide(int word, WideSum sum) const {
    sum.add(words[word], words[word + 1]);
    words[word] = sum.low;
    words[word + 1] = sum.high;
  }
};

template <int kAxes, bool kProducts>
void place(const MeasuredStrip& strip) {
  const auto [x, y, z] = strip.start;
  for (const KeyRun& run : strip.runs) {
    OwnWords sink{run.words};
    Line::run(run.count).flush<kAxes, kProducts, 0>(
        sink, strip.word, {static_cast<u64>(x) + run.first, static_cast<u64>(y), static_cast<u64>(z)});
  }
}

/// `term_for` gets a key's row, and gives the function of a pixel's place in the strip that is accumulated.
template <class Accumulator, class TermFor>
HWY_INLINE void accumulate(const MeasuredStrip& strip, TermFor term_for) {
  for (const KeyRun& run : strip.runs) {
    const auto term = term_for(run.row);
    Accumulator total;
    for (i64 i = run.first; i < run.first + run.count; ++i) total.add(term(i));
    OwnWords sink{run.words};
    total.flush(sink, strip.word);
  }
}

template <class T>
HWY_INLINE T sample(const MeasuredStrip& strip, std::size_t operand, i64 i) {
  return reinterpret_cast<const T*>(strip.operands[operand])[i];
}

template <class Accumulator, class T>
HWY_FLATTEN void of_samples(const MeasuredStrip& strip) {
  accumulate<Accumulator>(strip, [&](u32) { return [&](i64 i) { return sample<T>(strip, 0, i); }; });
}

template <class T, std::size_t... kOperands>
HWY_FLATTEN void whole_sum(const MeasuredStrip& strip) {
  accumulate<WideSum>(strip,
                      [&](u32) { return [&](i64 i) { return whole_product(sample<T>(strip, kOperands, i)...); }; });
}

template <class T, std::size_t... kOperands>
HWY_FLATTEN void scaled_sum(const MeasuredStrip& strip) {
  accumulate<WideSum>(strip, [&](u32 row) {
    return [&strip, centres = std::array{Centre{strip.pivots[kOperands][row], strip.scales[kOperands][row]}...}](
               i64 i) { return fixed_product(centres[kOperands].of(sample<T>(strip, kOperands, i))...); };
  });
}

template <class T>
MeasureKernel kernel_for(const Measure& measure) {
  if constexpr (scalar::kFloat<T>) {
    if (measure.kind == Measure::Kind::Extent && measure.full) return of_samples<Extent<T, true>, T>;
    if (measure.kind == Measure::Kind::ScaledSum)
      return std::array{scaled_sum<T, 0>, scaled_sum<T, 0, 1>, scaled_sum<T, 0, 1, 2>}.at(measure.size - 1);
    if (measure.size == 2) return whole_sum<T, 0, 1>;
  }
  return measure.kind == Measure::Kind::Extent ? of_samples<Extent<T, false>, T> : whole_sum<T, 0>;
}

}  // namespace

MeasureKernel find_measure_kernel(const Measure& measure) {
  if (measure.kind == Measure::Kind::Count) return of_samples<Count, u8>;
  if (measure.kind == Measure::Kind::Place && measure.size == 2) return measure.full ? place<2, true> : place<2, false>;
  if (measure.kind == Measure::Kind::Place) return measure.full ? place<3, true> : place<3, false>;
  if (is_float(measure.type)) return measure.type == DType::F32 ? kernel_for<f32>(measure) : kernel_for<f64>(measure);
  return measure.type == DType::I64 ? kernel_for<i64>(measure) : kernel_for<u64>(measure);
}

i64 list_runs(KeyRun* out, const u32* rows, i64 count) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<u32, kBlock> d;
  i64 runs = 0;
  i64 first = 0;
  const auto end_run = [&](i64 end) {
    out[runs] = {nullptr, rows[first], static_cast<u16>(first), static_cast<u16>(end - first)};
    runs += rows[std::exchange(first, end)] != kNoRow ? 1 : 0;
  };
  i64 block = 1;
  for (; block + kBlock <= count; block += kBlock) {
    u64 changes = 0;
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
      u64 part = 0;
      hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, rows + block + i), hn::LoadU(d, rows + block + i - 1)),
                        reinterpret_cast<u8*>(&part));
      changes |= part << i;
    }
    for (; changes != 0; changes &= changes - 1) end_run(block + __builtin_ctzl(changes));
  }
  for (; block < count; ++block) {
    if (rows[block] != rows[block - 1]) end_run(block);
  }
  end_run(count);
  return runs;
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_measure_kernel);
HWY_EXPORT(list_runs);

MeasureKernel measure_kernel(const Measure& measure) { return HWY_DYNAMIC_DISPATCH(find_measure_kernel)(measure); }
i64 list_key_runs(KeyRun* out, const u32* rows, i64 count) { return HWY_DYNAMIC_DISPATCH(list_runs)(out, rows, count); }

}  // namespace sumac::cpu
#endif
