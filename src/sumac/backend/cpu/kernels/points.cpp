#include "sumac/backend/cpu/kernels/points.hpp"

#include <algorithm>
#include <array>

#include "sumac/backend/cpu/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/points.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sumac/backend/cpu/kernels/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

template <class From, int kChannels>
class Points {
 public:
  static u64 down(std::span<const Piece> terms, i64 pitch) {
    Points points(terms);
    const i64 rows = terms[0].rows;
    const i64 columns = terms[0].columns;
    const i64 whole = columns - columns % kWideLanes;
    for (i64 top = 0; top < rows; top += kRowsInRegisters) {
      const i64 bottom = std::min(top + kRowsInRegisters, rows);
      for (i64 x = 0; x < whole; x += kWideLanes) points.add_rows(kWide, x, top * pitch, bottom * pitch, pitch);
      for (i64 x = whole; x < columns; ++x) points.add_rows(kOne, x, top * pitch, bottom * pitch, pitch);
    }
    return 0;
  }

  static u64 table(std::span<const Piece> terms, i64 pitch) {
    Points points(terms);
    const i64 columns = terms[0].columns;
    const i64 whole = columns - columns % kGroup;
    f64 counted = 0;
    for (i64 row = 0; row < terms[0].rows; ++row) {
      const auto carry_of = [&](int term) { return reinterpret_cast<f64*>(terms[term].carries) + row; };
      counted -= *carry_of(0);
      for (i64 x = 0; x < whole; x += kPointRun) {
        const i64 count = std::min(kPointRun, whole - x);
        points.stage(row * pitch + x, count);
        for (int term = 0; term < kTerms; ++term) points.sweep_run(term, x, row * columns + x, count, *carry_of(term));
      }

      for (i64 x = whole; x < columns; ++x) {
        const auto point = points.read(kOne, row * pitch + x);
        for (int term = 0; term < kTerms; ++term) {
          *carry_of(term) += hn::GetLane(point.term(term));
          points.out_[term][row * columns + x] = points.above_[term][x] += *carry_of(term);
        }
      }
      counted += *carry_of(0);
    }
    return terms[0].rows * columns - static_cast<i64>(counted);
  }

 private:
  static constexpr int kTerms = 1 + kChannels + fold::Moments<kChannels>::kProducts;
  static constexpr Tag<f64> kTag{};
  /// For work that adds nothing along x, and so is the same at any width.
  static constexpr hn::CappedTag<f64, 8> kWide{};
  static constexpr i64 kWideLanes = hn::MaxLanes(kWide);
  static constexpr hn::CappedTag<f64, 1> kOne{};

  /// Points that are not finite are all zeros.
  template <class V>
  struct Point {
    V count;
    V channels[kChannels];

    HWY_INLINE V term(int index) const {
      if (index <= kChannels) return index == 0 ? count : channels[index - 1];
      const int product = index - 1 - kChannels;
      return hn::Mul(channels[first_factor<kChannels>(product)], channels[second_factor<kChannels>(product)]);
    }
  };

  explicit Points(std::span<const Piece> terms) : stream_(terms[0].stream), ahead_(terms[1].ahead) {
    for (int c = 0; c < kChannels; ++c) samples_[c] = reinterpret_cast<const From*>(terms[1 + c].samples.values);
    for (int term = 0; term < kTerms; ++term) {
      above_[term] = reinterpret_cast<f64*>(terms[term].above);
      out_[term] = reinterpret_cast<f64*>(terms[term].out);
    }
  }

  template <class D>
  HWY_INLINE Point<hn::Vec<D>> read(D d, i64 index) const {
    Point<hn::Vec<D>> point;
    auto zero_or_nan = hn::Zero(d);
    for (int c = 0; c < kChannels; ++c) {
      point.channels[c] = widen(d, hn::LoadU(hn::Rebind<From, D>{}, samples_[c] + index));
      zero_or_nan = hn::MulAdd(point.channels[c], hn::Zero(d), zero_or_nan);
    }
    const auto finite = hn::Eq(zero_or_nan, hn::Zero(d));
    point.count = hn::IfThenElseZero(finite, hn::Set(d, 1));
    for (auto& channel : point.channels) channel = hn::IfThenElseZero(finite, channel);
    return point;
  }

  template <class D>
  HWY_INLINE void add_rows(D d, i64 x, i64 begin, i64 end, i64 pitch) const {
    hn::Vec<D> totals[kTerms];
    HWY_UNROLL(10)
    for (int term = 0; term < kTerms; ++term) totals[term] = hn::LoadU(d, above_[term] + x);
    for (i64 row = begin; row < end; row += pitch) {
      const auto point = read(d, row + x);
      HWY_UNROLL(10)
      for (int term = 0; term < kTerms; ++term) totals[term] = hn::Add(totals[term], point.term(term));
    }
    HWY_UNROLL(10)
    for (int term = 0; term < kTerms; ++term) hn::StoreU(totals[term], d, above_[term] + x);
  }

  HWY_INLINE void stage(i64 first, i64 count) {
    for (i64 group = 0; group < count; group += kGroup) {
      for (const From* samples : samples_) {
        for (i64 i = 0; i < kGroup; i += kCacheLine / i64{sizeof(From)}) {
          __builtin_prefetch(reinterpret_cast<const std::byte*>(samples + first + group + i) + ahead_, 0, 2);
        }
      }
      for (i64 i = group; i < group + kGroup; i += kWideLanes) {
        const auto point = read(kWide, first + i);
        for (int term = 0; term <= kChannels; ++term) hn::Store(point.term(term), kWide, staged_[term] + i);
      }
    }
  }

  /// A term of the first order is a product with the count, which changes nothing.
  HWY_INLINE void sweep_run(int term, i64 x, i64 place, i64 count, f64& carry) const {
    const int product = term - 1 - kChannels;
    const f64* const first = staged_[product < 0 ? 0 : 1 + first_factor<kChannels>(product)];
    const f64* const second = staged_[product < 0 ? term : 1 + second_factor<kChannels>(product)];
    Reader<f64, f64, Feed::Kind::Product> products(
        {reinterpret_cast<const std::byte*>(first), reinterpret_cast<const std::byte*>(second)});
    f64* const above = above_[term] + x;
    f64* const out = out_[term] + place;
    const bool stream = stream_;
    auto carries = hn::Set(kTag, carry);
    for (i64 i = 0; i < count; i += kGroup) {
      Group<f64> group = products.group(i);
      for (auto& v : group.vectors) v = run_along<fold::Sum<f64>>(v, carries);
      run_down<fold::Sum<f64>>(group, above + i);
      write(group, out + i, stream);
    }
    carry = hn::GetLane(carries);
  }

  HWY_ALIGN f64 staged_[1 + kChannels][kPointRun];
  std::array<const From*, kChannels> samples_;
  std::array<f64*, kTerms> above_;
  std::array<f64*, kTerms> out_;
  bool stream_;
  i64 ahead_;
};

template <class From>
PointKernel kernel_for(Sweep sweep, int channels) {
  constexpr std::array<PointKernel, kMostPointChannels> kDown{Points<From, 1>::down, Points<From, 2>::down,
                                                              Points<From, 3>::down};
  constexpr std::array<PointKernel, kMostPointChannels> kTable{Points<From, 1>::table, Points<From, 2>::table,
                                                               Points<From, 3>::table};
  return (sweep == Sweep::Table ? kTable : kDown).at(channels - 1);
}

}  // namespace

PointKernel find_point_kernel(Sweep sweep, int channels, DType type) {
  return type == DType::F32 ? kernel_for<f32>(sweep, channels) : kernel_for<f64>(sweep, channels);
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_point_kernel);

PointKernel point_kernel(Sweep sweep, int channels, DType type) {
  return HWY_DYNAMIC_DISPATCH(find_point_kernel)(sweep, channels, type);
}

}  // namespace sumac::cpu
#endif
