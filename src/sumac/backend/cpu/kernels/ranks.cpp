#include "sumac/backend/cpu/kernels/ranks.hpp"

#include <algorithm>
#include <numeric>

#include "sumac/graph/scalar.hpp"
#include "sumac/plan/percent_rank.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/ranks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Code>
void exchange(std::span<const StripExchange> exchanges, std::byte* const* strips) {
  const hn::ScalableTag<Code> d;
  for (const StripExchange& one : exchanges) {
    const auto strip = [&](int number) { return reinterpret_cast<Code*>(strips[std::max(number, 0)]); };
    const Code* const a = strip(one.a);
    const Code* const b = strip(one.b);
    Code* const lesser = strip(one.lesser);
    Code* const greater = strip(one.greater);
    const auto each_vector = [&](auto keeps_lesser, auto keeps_greater) {
      constexpr std::size_t kAtOnce = 4;
      for (std::size_t done = 0; done < kExchangedBytes / sizeof(Code); done += kAtOnce * hn::Lanes(d)) {
        hn::Vec<decltype(d)> first[kAtOnce];
        hn::Vec<decltype(d)> second[kAtOnce];
        for (std::size_t i = 0; i < kAtOnce; ++i) {
          first[i] = hn::LoadU(d, a + done + i * hn::Lanes(d));
          second[i] = hn::LoadU(d, b + done + i * hn::Lanes(d));
        }
        for (std::size_t i = 0; keeps_lesser && i < kAtOnce; ++i)
          hn::StoreU(hn::Min(first[i], second[i]), d, lesser + done + i * hn::Lanes(d));
        for (std::size_t i = 0; keeps_greater && i < kAtOnce; ++i)
          hn::StoreU(hn::Max(first[i], second[i]), d, greater + done + i * hn::Lanes(d));
      }
    };
    if (one.greater < 0) {
      each_vector(std::true_type{}, std::false_type{});
    } else if (one.lesser < 0) {
      each_vector(std::false_type{}, std::true_type{});
    } else {
      each_vector(std::true_type{}, std::true_type{});
    }
  }
}

/// Batcher's merge in registers, of N and M vectors that lie kStep apart. The compiler drops what no result needs.
template <int N, int M, int kStep = 1, class Vector>
HWY_INLINE void merge(const Vector* a, const Vector* b, Vector* out) {
  if constexpr (N == 0 || M == 0) {
#pragma GCC unroll 16
    for (i64 i = 0; i < N + M; ++i) out[i] = (N == 0 ? b : a)[i * kStep];
  } else if constexpr (N + M == 2) {
    out[0] = hn::Min(*a, *b);
    out[1] = hn::Max(*a, *b);
  } else {
    constexpr int kOdd = N / 2 + M / 2;
    Vector even[N + M - kOdd];
    Vector odd[kOdd];
    merge<(N + 1) / 2, (M + 1) / 2, 2 * kStep>(a, b, even);
    merge<N / 2, M / 2, 2 * kStep>(a + (N > 1 ? kStep : 0), b + (M > 1 ? kStep : 0), odd);
    out[0] = even[0];
    out[N + M - 1] = 2 * kOdd == N + M ? odd[kOdd - 1] : even[N + M - kOdd - 1];
#pragma GCC unroll 16
    for (i64 i = 1; i < (N + M + 1) / 2; ++i) {
      out[2 * i - 1] = hn::Min(odd[i - 1], even[i]);
      out[2 * i] = hn::Max(odd[i - 1], even[i]);
    }
  }
}

/// Of kRuns runs of kLength vectors, each of which is in order.
template <int kRuns, int kLength, class Vector>
HWY_INLINE void merge_runs(const Vector* runs, Vector* out) {
  constexpr int kFirst = kRuns / 2 * kLength;
  if constexpr (kRuns == 1) {
    merge<kLength, 0>(runs, runs, out);
  } else {
    Vector halves[kRuns * kLength];
    merge_runs<kRuns / 2, kLength>(runs, halves);
    merge_runs<kRuns - kRuns / 2, kLength>(runs + kFirst, halves + kFirst);
    merge<kFirst, kRuns * kLength - kFirst>(halves, halves + kFirst, out);
  }
}

/// Two boxes, one above the other, share all their sorted rows but one each.
template <class Code, int kRadius>
void small_medians(std::byte* out, const std::byte* in, i64 pitch, i64 width, i64 height) {
  constexpr i64 kSide = 2 * kRadius + 1;
  constexpr i64 kShared = kSide * (kSide - 1);
  const hn::ScalableTag<Code> d;
  using Vector = hn::Vec<decltype(d)>;
  for (i64 x = 0; x < width; x += static_cast<i64>(hn::Lanes(d))) {
    Vector rows[kShared + 2 * kSide];
    const auto sort_row = [&](i64 y, i64 row) __attribute__((always_inline)) {
      Vector samples[kSide];
#pragma GCC unroll 16
      for (i64 i = 0; i < kSide; ++i)
        samples[i] = hn::LoadU(d, reinterpret_cast<const Code*>(in) + (y + row - kRadius) * pitch + x + i - kRadius);
      merge_runs<kSide, 1>(samples, rows + row * kSide);
    };
#pragma GCC unroll 16
    for (i64 row = 0; row < kSide - 1; ++row) sort_row(0, row);
    for (i64 y = 0; y < height; y += 2) {
      sort_row(y, kSide - 1);
      sort_row(y, kSide);
      Vector shared[kShared];
      merge_runs<kSide - 1, kSide>(rows + kSide, shared);
#pragma GCC unroll 2
      for (i64 lower = 0; lower < 2; ++lower) {
        // Only so many of the shared samples can be the median, whatever the last row holds.
        Vector all[2 * kSide + 1];
        merge<kSide + 1, kSide>(shared + kSide * kSide / 2 - kSide, rows + lower * kSide * kSide, all);
        hn::StoreU(all[kSide], d, reinterpret_cast<Code*>(out) + (y + lower) * pitch + x);
      }
#pragma GCC unroll 32
      for (i64 i = 0; i < kShared; ++i) rows[i] = rows[i + 2 * kSide];
    }
  }
}

template <class Code>
bool has_greatest(const std::byte* samples, i64 count) {
  Code greatest = 0;
  for (i64 i = 0; i < count; ++i) greatest = std::max(greatest, reinterpret_cast<const Code*>(samples)[i]);
  return greatest == scalar::kHighest<Code>;
}

/// So many places are tested at once.
constexpr i32 kWord = 32;

/// A cell's samples, each at its place in their order.
struct Places {
  /// For each sample, in raster order; readable in whole words.
  const i32* of_sample;
  /// For each place, where its sample lies in the cell's; likewise.
  std::array<const i32*, 3> coordinates;
  /// Those from here on are of missing samples.
  i32 present;
};

/// A box keeps count of its samples that come before a word of places. A step to the next pixel counts two faces, and
/// the wanted rank is then seldom many words from where it was.
class SlidingBox {
 public:
  SlidingBox(const RankCell& cell, const Places& places)
      : cell_(cell),
        layout_(Layout::of(cell.samples)),
        places_(places),
        misses_(places.present < pixels_in(cell.samples)) {
    for (int axis = 0; axis < 3; ++axis) move_to(axis, cell.pixels[axis].first);
    add(box_, 1);
  }

  const Triple& at() const { return at_; }

  /// Goes to and fro through the cell, mostly along y, whose faces are rows.
  HWY_INLINE bool advance() { return step<1>() || step<0>() || step<2>(); }

  HWY_INLINE i32 place_of_rank() {
    if (count_ != ranked_count_) rank_ = percent_rank(ranked_count_ = count_, cell_.how.percent);
    if (count_ == 0) return places_.present;
    u32 held = 0;
    if (below_ > rank_) {
      while (below_ > rank_) below_ -= __builtin_popcount(held = held_from(word_ -= kWord));
    } else {
      for (; below_ + __builtin_popcount(held = held_from(word_)) <= rank_; word_ += kWord)
        below_ += __builtin_popcount(held);
    }
    auto left = static_cast<i32>(rank_ - below_);
    i32 bit = 0;
    for (i32 half = kWord / 2; half > 0; half /= 2) {
      const i32 lower = __builtin_popcount(held >> bit & ((1U << half) - 1));
      const i32 passes = lower <= left ? -1 : 0;
      bit += half & passes;
      left -= lower & passes;
    }
    return word_ + bit;
  }

 private:
  using Tag = hn::CappedTag<i32, kWord>;

  static bool holds(Band band, i64 at) { return at >= band.first && at < band.end(); }

  template <int kAxis>
  HWY_INLINE bool step() {
    const i64 direction = direction_[kAxis];
    if (!holds(cell_.pixels[kAxis], at_[kAxis] + direction)) {
      direction_[kAxis] = -direction;
      return false;
    }
    for (const i64 sign : {-1, 1}) {
      Region face = box_;
      face[kAxis] = {at_[kAxis] + direction * (sign < 0 ? -cell_.how.radius[kAxis] : cell_.how.radius[kAxis] + 1), 1};
      if (holds(cell_.samples[kAxis], face[kAxis].first)) add(face, sign);
    }
    move_to(kAxis, at_[kAxis] + direction);
    return true;
  }

  HWY_INLINE void move_to(int axis, i64 at) {
    const Band all = cell_.samples[axis];
    at_[axis] = at;
    box_[axis] = Band::between(std::max(at - cell_.how.radius[axis], all.first),
                               std::min(at + cell_.how.radius[axis] + 1, all.end()));
  }

  HWY_INLINE void add(const Region& region, i64 sign) {
    below_ += sign * count_before(word_, region);
    count_ +=
        sign * (misses_ ? count_before(places_.present, region) : region[0].count * region[1].count * region[2].count);
  }

  HWY_INLINE i64 count_before(i32 place, const Region& region) const {
    const Tag d;
    const auto lanes = static_cast<i64>(hn::Lanes(d));
    const auto limit = hn::Set(d, place);
    const i64 last = (region[0].count - 1) / lanes * lanes;
    const auto in_last = hn::FirstN(d, region[0].count - last);
    std::size_t count = 0;
    for (i64 z = region[2].first; z < region[2].end(); ++z) {
      for (i64 y = region[1].first; y < region[1].end(); ++y) {
        const i32* const row = places_.of_sample + layout_(region[0].first, y, z);
        for (i64 x = 0; x < last; x += lanes) count += hn::CountTrue(d, hn::Lt(hn::LoadU(d, row + x), limit));
        count += hn::CountTrue(d, hn::And(in_last, hn::Lt(hn::LoadU(d, row + last), limit)));
      }
    }
    return static_cast<i64>(count);
  }

  /// A bit for each place of that word whose sample is in the box.
  HWY_INLINE u32 held_from(i32 word) const {
    const Tag d;
    u32 held = 0;
    for (i32 done = 0; done < kWord; done += static_cast<i32>(hn::Lanes(d))) {
      const auto is_near = [&](int axis) {
        const auto own = hn::Set(d, static_cast<i32>(at_[axis] - cell_.samples[axis].first));
        return hn::Lt(hn::Abs(hn::Sub(hn::LoadU(d, places_.coordinates[axis] + word + done), own)),
                      hn::Set(d, static_cast<i32>(cell_.how.radius[axis] + 1)));
      };
      auto is_held = hn::And(is_near(0), is_near(1));
      if (cell_.samples[2].count > 1) is_held = hn::And(is_held, is_near(2));
      u64 bits = 0;
      hn::StoreMaskBits(d, is_held, reinterpret_cast<u8*>(&bits));
      held |= static_cast<u32>(bits) << done;
    }
    return held;
  }

  const RankCell cell_;
  Layout layout_;
  Places places_;
  bool misses_;
  Triple at_{};
  Triple direction_{1, 1, 1};
  Region box_{};
  /// The samples that are not missing; and the rank that was last worked out, with what it was for.
  i64 count_ = 0;
  i64 ranked_count_ = 0;
  i64 rank_ = 0;
  /// The first place of a word, and how many of the box's samples come before it.
  i32 word_ = 0;
  i64 below_ = 0;
};

template <class Code>
struct Sample {
  Code code;
  u32 index;
};

/// By one byte after another. Gives whichever array then holds them.
template <class Code>
Sample<Code>* radix_sorted(Sample<Code>* samples, Sample<Code>* spare, u32 count) {
  std::array<std::array<u32, 256>, sizeof(Code)> starts{};
  const auto digit = [](const Sample<Code>& sample, std::size_t byte) {
    return static_cast<u8>(sample.code >> 8 * byte);
  };
  for (const Sample<Code>& sample : std::span(samples, count)) {
    for (std::size_t byte = 0; byte < sizeof(Code); ++byte) ++starts[byte][digit(sample, byte)];
  }
  for (std::size_t byte = 0; byte < sizeof(Code); ++byte) {
    if (starts[byte][digit(samples[0], byte)] == count) continue;
    std::exclusive_scan(starts[byte].begin(), starts[byte].end(), starts[byte].begin(), 0U);
    for (const Sample<Code>& sample : std::span(samples, count)) spare[starts[byte][digit(sample, byte)]++] = sample;
    std::swap(samples, spare);
  }
  return samples;
}

template <class Code>
void slide(const RankCell& cell, std::vector<u64>& scratch) {
  const auto count = static_cast<u32>(pixels_in(cell.samples));
  const i64 room = round_up(count, kWord) + kWord;
  scratch.resize(
      std::max<std::size_t>(scratch.size(), room * (2 * sizeof(Sample<Code>) + 4 * sizeof(i32)) / sizeof(u64)));
  auto* const unsorted = reinterpret_cast<Sample<Code>*>(scratch.data());
  auto* const places = reinterpret_cast<i32*>(unsorted + 2 * room);
  const std::array coordinates{places + room, places + 2 * room, places + 3 * room};

  u32 index = 0;
  for_each_row(cell.samples, [&](i64 y, i64 z) {
    const Code* const row = reinterpret_cast<const Code*>(cell.in) + cell.layout(cell.samples[0].first, y, z);
    for (const Code code : std::span(row, cell.samples[0].count)) {
      unsorted[index] = {code, index};
      ++index;
    }
  });
  const Sample<Code>* const sorted = radix_sorted(unsorted, unsorted + room, count);
  for (u32 place = 0; place < count; ++place) places[sorted[place].index] = static_cast<i32>(place);
  const i32* place = places;
  for_each_row(cell.samples, [&](i64 y, i64 z) {
    for (i32 x = 0; x < cell.samples[0].count; ++x) {
      const i32 own = *place++;
      coordinates[0][own] = x;
      coordinates[1][own] = static_cast<i32>(y - cell.samples[1].first);
      if (cell.samples[2].count > 1) coordinates[2][own] = static_cast<i32>(z - cell.samples[2].first);
    }
  });
  auto present = static_cast<i32>(count);
  while (cell.how.may_miss && present > 0 && sorted[present - 1].code == scalar::kHighest<Code>) --present;

  SlidingBox box(cell, {places, {coordinates[0], coordinates[1], coordinates[2]}, present});
  do {
    const auto [x, y, z] = box.at();
    reinterpret_cast<Code*>(cell.out)[cell.layout(x, y, z)] = sorted[box.place_of_rank()].code;
  } while (box.advance());
}

template <class Code>
constexpr RankKernels kKernels{
    exchange<Code>, {small_medians<Code, 1>, small_medians<Code, 2>}, has_greatest<Code>, slide<Code>};

}  // namespace

RankKernels find_rank_kernels(DType type) {
  if (type == DType::U8 || type == DType::U16) return type == DType::U8 ? kKernels<u8> : kKernels<u16>;
  return type == DType::U32 ? kKernels<u32> : kKernels<u64>;
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_rank_kernels);

RankKernels rank_kernels(DType type) { return HWY_DYNAMIC_DISPATCH(find_rank_kernels)(type); }

}  // namespace sumac::cpu
#endif
