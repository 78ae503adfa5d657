#include "sumac/backend/cpu/kernels/distances.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "sumac/graph/parabolas.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/distances.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

/// So many lines search together, and so many are swept from one copy.
constexpr i64 kSearched = 32;
constexpr i64 kSwept = 16;

template <class Square>
class Lines {
 public:
  explicit Lines(const DistanceLines& lines)
      : lines_(lines),
        given_(reinterpret_cast<const Square*>(lines.given)),
        parabolas_{static_cast<Square>(lines.how.weight), lines.how.unit},
        settled_(round_up(lines.count, kSearched), 1) {}

  void run() {
    for (i64 place = 0; place < lines_.length; ++place) {
      for (i64 first = 0; first < lines_.count; first += kSearched) {
        if (lines_.count - first < kSearched) {
          search<true>(place, first, lines_.count - first);
        } else {
          lines_.steps != nullptr ? search<true>(place, first, kSearched) : search<false>(place, first, kSearched);
        }
      }
    }
    for (i64 first = 0; first < lines_.count; first += kSwept) {
      const i64 count = std::min(kSwept, lines_.count - first);
      if (std::count(&settled_[first], &settled_[first] + count, 0) > 0) sweep(first, count);
    }
  }

 private:
  template <bool kTracks>
  HWY_INLINE void search(i64 place, i64 first, i64 count) {
    const i64 stride = lines_.stride;
    const i64 index = place * stride + first;
    const Square* HWY_RESTRICT own = given_ + index;
    u32* HWY_RESTRICT settled = &settled_[first];
    Square best[kSearched];
    i32 steps[kSearched] = {};
    // The rows far ahead are the only ones that are not in the cache yet.
    if (place + kSearched < lines_.length) {
      constexpr i64 kInCacheLine = 64 / sizeof(Square);
      for (i64 i = 0; i < kSearched; i += kInCacheLine) __builtin_prefetch(own + kSearched * stride + i, 0, 2);
    }
    for (i64 i = 0; i < count; ++i) best[i] = settled[i] != 0 ? own[i] : 0;
    for (i32 step = 1; step <= place || place + step < lines_.length; ++step) {
      const Square rise = parabolas_.rise(step);
      u32 may_improve = 0;
      for (i64 i = 0; i < count; ++i) may_improve |= best[i] >= rise ? 1 : 0;
      if (may_improve == 0) break;
      if (step > kNearPlaces) {
        for (i64 i = 0; i < count; ++i) settled[i] &= best[i] >= rise ? 0 : 1;
        break;
      }
      for (i64 i = 0; step <= place && i < count; ++i) {
        const Square before = own[i - step * stride] + rise;
        if constexpr (kTracks) steps[i] = before <= best[i] ? -step : steps[i];
        best[i] = std::min(before, best[i]);
      }
      for (i64 i = 0; place + step < lines_.length && i < count; ++i) {
        const Square after = own[i + step * stride] + rise;
        if constexpr (kTracks) steps[i] = after < best[i] ? step : steps[i];
        best[i] = std::min(after, best[i]);
      }
    }
    put(index, best, steps, count);
  }

  HWY_INLINE void put(i64 index, const Square* squares, const i32* steps, i64 count) const {
    if (lines_.squares != nullptr)
      std::memcpy(lines_.squares + index * sizeof(Square), squares, count * sizeof(Square));
    if (lines_.steps != nullptr) std::memcpy(lines_.steps + index, steps, count * sizeof(i32));
    if (lines_.lengths == nullptr) return;
    f32* HWY_RESTRICT lengths = lines_.lengths + index;
    const Parabolas<Square> parabolas = parabolas_;
    Square greatest = 0;
    for (i64 i = 0; i < count; ++i) greatest = std::max(greatest, squares[i]);
    if (parabolas.is_small(greatest)) {
      for (i64 i = 0; i < count; ++i) lengths[i] = parabolas.small_length(squares[i]);
    } else {
      for (i64 i = 0; i < count; ++i) lengths[i] = parabolas.any_length(squares[i]);
    }
  }

  /// Through a copy, in which the lines' places are not a cache line each.
  void sweep(i64 first, i64 count) {
    const i64 length = lines_.length;
    copy_.resize(length * kSwept);
    found_.resize(length * kSwept);
    steps_.resize(length * kSwept);
    stack_.resize(length);
    for (i64 place = 0; place < length; ++place) {
      const i64 index = place * lines_.stride + first;
      for (i64 i = 0; i < count; ++i) copy_[i * length + place] = given_[index + i];
    }
    for (i64 i = 0; i < count; ++i) {
      if (settled_[first + i] != 0) continue;
      parabolas_.sweep(
          length, [line = &copy_[i * length]](i64 place) { return line[place]; },
          [stack = stack_.data()](i64 level) -> u32& { return stack[level]; },
          [found = &found_[i], steps = &steps_[i]](i64 place, Square square, i32 step) {
            found[place * kSwept] = square;
            steps[place * kSwept] = step;
          });
    }
    for (i64 begin = 0, end = 0; begin < count; begin = end + 1) {
      for (end = begin; end < count && settled_[first + end] == 0;) ++end;
      for (i64 place = 0; end > begin && place < length; ++place)
        put(place * lines_.stride + first + begin, &found_[place * kSwept + begin], &steps_[place * kSwept + begin],
            end - begin);
    }
  }

  DistanceLines lines_;
  const Square* given_;
  Parabolas<Square> parabolas_;
  /// For each line, 1 until one of its places is not.
  std::vector<u32> settled_;
  std::vector<Square> copy_;
  std::vector<Square> found_;
  std::vector<i32> steps_;
  std::vector<u32> stack_;
};

/// Gap by gap, between runs of sites.
template <class Square>
void along_row(const Parabolas<Square> parabolas, const u8* sites, i32 width, Square* squares, i32* steps) {
  const auto next = [&](i32 from, u8 wanted) {
    const void* const found = std::memchr(sites + from, wanted, width - from);
    return found == nullptr ? width : static_cast<i32>(static_cast<const u8*>(found) - sites);
  };
  std::fill_n(squares, width, 0);
  if (steps != nullptr) std::fill_n(steps, width, 0);
  for (i32 first = next(0, 0); first < width;) {
    const i32 end = next(first, 1);
    const i32 before = first == 0 ? kNoSiteBefore : first - 1;
    const i32 after = end == width ? kNoSiteAfter : end;
    for (i32 x = first; x < end; ++x) squares[x] = parabolas.between(before, x, after).square;
    for (i32 x = first; steps != nullptr && x < end; ++x) steps[x] = parabolas.between(before, x, after).steps;
    first = next(end, 0);
  }
}

}  // namespace

void find_row_distances_of(const method::Distance& how, const u8* sites, i64 width, std::byte* squares, i32* steps) {
  const auto length = static_cast<i32>(width);
  if (how.type == DType::F64)
    return along_row({how.weight, how.unit}, sites, length, reinterpret_cast<f64*>(squares), steps);
  along_row({static_cast<u32>(how.weight), how.unit}, sites, length, reinterpret_cast<u32*>(squares), steps);
}

void find_distances_of(const DistanceLines& lines) {
  lines.how.type == DType::U32 ? Lines<u32>(lines).run() : Lines<f64>(lines).run();
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_distances_of);
HWY_EXPORT(find_row_distances_of);

void find_row_distances(const method::Distance& how, const u8* sites, i64 width, std::byte* squares, i32* steps) {
  HWY_DYNAMIC_DISPATCH(find_row_distances_of)(how, sites, width, squares, steps);
}

void find_distances(const DistanceLines& lines) { HWY_DYNAMIC_DISPATCH(find_distances_of)(lines); }

}  // namespace sumac::cpu
#endif
