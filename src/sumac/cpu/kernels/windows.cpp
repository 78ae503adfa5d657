#include "sumac/cpu/kernels/windows.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sumac/cpu/tuning.hpp"
#include "sumac/graph/folds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/cpu/kernels/windows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sumac/cpu/kernels/folds-inl.hpp"

// Lets the compiler vectorise a loop whose arrays are the same or apart, but never offset.
#if defined(__clang__)
#define SUMAC_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define SUMAC_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

/// A sum or an extreme. Here and in MomentParts, `pitch` counts values.
template <class F>
struct SinglePart {
  using T = ValueOf<F>;
  static constexpr int kParts = 1;

  static T nothing() { return F::nothing().value; }
  static void enter(T* out, const std::byte* const* operands, i64 /*pitch*/, i64 count) {
    std::memcpy(out, operands[0], count * sizeof(T));
  }
  static HWY_INLINE void join(T* out, const T* first, const T* next, i64 /*pitch*/, i64 count) {
    const Tag<T> d;
    for (i64 i = 0; i < count; i += kLanes<T>) {
      hn::StoreU(then(F{}, hn::LoadU(d, first + i), hn::LoadU(d, next + i)), d, out + i);
    }
  }
  static void leave(T* /*row*/, i64 /*pitch*/, i64 /*count*/) {}
};

template <int kChannels>
struct MomentParts {
  using T = f64;
  using Moments = fold::Moments<kChannels>;
  static constexpr int kParts = sizeof(Moments) / sizeof(f64);

  static HWY_INLINE Moments read(const f64* parts, i64 pitch) {
    Moments moments;
    moments.count = parts[0];
    for (int i = 0; i < kChannels; ++i) moments.pivot[i] = parts[(1 + i) * pitch];
    for (int i = 0; i < kChannels; ++i) moments.sum[i] = parts[(1 + kChannels + i) * pitch];
    for (int i = 0; i < Moments::kProducts; ++i) moments.product[i] = parts[(1 + 2 * kChannels + i) * pitch];
    return moments;
  }
  static HWY_INLINE void write(f64* parts, i64 pitch, const Moments& moments) {
    parts[0] = moments.count;
    for (int i = 0; i < kChannels; ++i) parts[(1 + i) * pitch] = moments.pivot[i];
    for (int i = 0; i < kChannels; ++i) parts[(1 + kChannels + i) * pitch] = moments.sum[i];
    for (int i = 0; i < Moments::kProducts; ++i) parts[(1 + 2 * kChannels + i) * pitch] = moments.product[i];
  }

  static f64 nothing() { return 0; }
  static void enter(f64* out, const std::byte* const* operands, i64 pitch, i64 count) {
    const auto* present = reinterpret_cast<const u8*>(operands[0]);
    const f64* channels[kChannels];
    for (int c = 0; c < kChannels; ++c) channels[c] = reinterpret_cast<const f64*>(operands[1 + c]);
    SUMAC_INDEPENDENT_LANES
    for (i64 i = 0; i < count; ++i) {
      f64 point[kChannels];
      for (int c = 0; c < kChannels; ++c) point[c] = channels[c][i];
      write(out + i, pitch, Moments::of(present[i] != 0, point));
    }
  }
  static HWY_INLINE void join(f64* out, const f64* first, const f64* next, i64 pitch, i64 count) {
    SUMAC_INDEPENDENT_LANES
    for (i64 i = 0; i < count; ++i) write(out + i, pitch, read(first + i, pitch).then(read(next + i, pitch)));
  }
  template <int... kIndex>
  static HWY_INLINE void write_statistics(f64* parts, i64 pitch, std::integer_sequence<int, kIndex...> /*all*/) {
    const Moments moments = read(parts, pitch);
    ((parts[kIndex * pitch] = moments.statistic(kIndex)), ...);
  }
  static void leave(f64* row, i64 pitch, i64 count) {
    SUMAC_INDEPENDENT_LANES
    for (i64 i = 0; i < count; ++i) {
      write_statistics(row + i, pitch, std::make_integer_sequence<int, kParts - kChannels>{});
    }
  }
};

#if HWY_TARGET != HWY_SCALAR
/// 128 bits of one row, and beside them, if the vector has room, those of the row that a transpose pairs with it.
template <class D, class T>
HWY_INLINE auto load_blocks(D d, const T* in, i64 pitch) {
  if constexpr (kLanes<T> * sizeof(T) == 32) {
    const hn::Half<D> half;
    return hn::Combine(d, hn::LoadU(half, in + kLanes<T> / 2 * pitch), hn::LoadU(half, in));
  } else {
    return hn::LoadU(d, in);
  }
}
#endif

/// Transposes a square of kWindowLanes values a side.
template <class T>
HWY_INLINE void transpose_square(T* out, i64 out_pitch, const T* in, i64 in_pitch) {
  constexpr i64 kColumns = HWY_TARGET == HWY_SCALAR ? 1 : 16 / sizeof(T);
  for (i64 row = 0; row < kWindowLanes; row += kLanes<T>) {
    for (i64 column = 0; column < kWindowLanes; column += kColumns) {
      const T* from = in + row * in_pitch + column;
      T* to = out + column * out_pitch + row;
#if HWY_TARGET == HWY_SCALAR
      *to = *from;
#else
      const Tag<T> d;
      const auto first = load_blocks(d, from, in_pitch);
      const auto second = load_blocks(d, from + in_pitch, in_pitch);
      if constexpr (kColumns == 2) {
        hn::StoreU(hn::InterleaveLower(d, first, second), d, to);
        hn::StoreU(hn::InterleaveUpper(d, first, second), d, to + out_pitch);
      } else {
        const auto third = load_blocks(d, from + 2 * in_pitch, in_pitch);
        const auto fourth = load_blocks(d, from + 3 * in_pitch, in_pitch);
        const auto odd_left = hn::InterleaveLower(d, first, third);
        const auto even_left = hn::InterleaveLower(d, second, fourth);
        const auto odd_right = hn::InterleaveUpper(d, first, third);
        const auto even_right = hn::InterleaveUpper(d, second, fourth);
        hn::StoreU(hn::InterleaveLower(d, odd_left, even_left), d, to);
        hn::StoreU(hn::InterleaveUpper(d, odd_left, even_left), d, to + out_pitch);
        hn::StoreU(hn::InterleaveLower(d, odd_right, even_right), d, to + 2 * out_pitch);
        hn::StoreU(hn::InterleaveUpper(d, odd_right, even_right), d, to + 3 * out_pitch);
      }
#endif
    }
  }
}

template <class Parts>
struct Kernels {
  using T = typename Parts::T;
  static constexpr i64 kSize = sizeof(T);
  /// The values at one place along x, once the rows are transposed.
  static constexpr i64 kPlace = Parts::kParts * kWindowLanes;

  static void enter(std::byte* out, const std::byte* const* operands, i64 pitch, i64 count) {
    Parts::enter(reinterpret_cast<T*>(out), operands, pitch / kSize, count);
  }
  static void join(std::byte* out, const std::byte* first, const std::byte* next, i64 pitch, i64 count) {
    Parts::join(reinterpret_cast<T*>(out), reinterpret_cast<const T*>(first), reinterpret_cast<const T*>(next),
                pitch / kSize, round_up(count, kWindowLanes));
  }
  static void leave(std::byte* row, i64 pitch, i64 count) {
    Parts::leave(reinterpret_cast<T*>(row), pitch / kSize, round_up(count, kWindowLanes));
  }

  static HWY_INLINE void join_places(T* out, const T* first, const T* next) {
    Parts::join(out, first, next, kWindowLanes, kWindowLanes);
  }
  static HWY_INLINE void copy_place(T* out, const T* in) {
    for (i64 i = 0; i < kPlace; i += kLanes<T>) hn::StoreU(hn::LoadU(Tag<T>{}, in + i), Tag<T>{}, out + i);
  }

  /// Replaces each of the first `windows` places by the fold of the `span` from it on. The places are cut into blocks
  /// of `span`; a window is the end of one block and the start of the next (van Herk; Gil and Werman).
  static void fold_spans(T* places, i64 windows, i64 span) {
    HWY_ALIGN T running[kPlace];
    for (i64 start = 0; start < windows; start += span) {
      T* const block = places + start * kPlace;
      const T* const next_block = block + span * kPlace;
      copy_place(running, next_block - kPlace);
      for (i64 i = span - 2; i >= 0; --i) {
        join_places(running, block + i * kPlace, running);
        copy_place(block + i * kPlace, running);
      }
      const i64 wanted = std::min(span, windows - start);
      copy_place(running, next_block);
      for (i64 i = 1; i < wanted; ++i) {
        join_places(block + i * kPlace, block + i * kPlace, running);
        join_places(running, running, next_block + i * kPlace);
      }
    }
  }

  static void slide(const RowBatch& batch) {
    auto* const rows = reinterpret_cast<T*>(batch.rows);
    auto* const places = reinterpret_cast<T*>(batch.scratch);
    const i64 pitch = batch.pitch / kSize;
    const i64 row_pitch = batch.row_bytes / kSize;
    const i64 count = batch.count;
    const i64 windows = batch.windows;
    const i64 before = batch.radius - batch.first;

    for (i64 x = 0; x < count; x += kWindowLanes) {
      for (i64 part = 0; part < Parts::kParts; ++part) {
        transpose_square(places + (before + x) * kPlace + part * kWindowLanes, kPlace, rows + part * pitch + x,
                         row_pitch);
      }
    }
    std::fill(places, places + before * kPlace, Parts::nothing());
    std::fill(places + (before + count) * kPlace, places + (windows + 2 * batch.radius) * kPlace, Parts::nothing());
    fold_spans(places, windows, 2 * batch.radius + 1);
    for (i64 x = 0; x < windows; x += kWindowLanes) {
      for (i64 part = 0; part < Parts::kParts; ++part) {
        transpose_square(rows + part * pitch + x, row_pitch, places + x * kPlace + part * kWindowLanes, kPlace);
      }
    }
  }

  static WindowKernels all() { return {Parts::kParts, enter, join, slide, leave}; }
};

}  // namespace

WindowKernels find_window_kernels(const Fold& fold) {
  if (fold.kind != Fold::Kind::Moments) {
    return with_fold(fold, []<class F>(F) { return Kernels<SinglePart<F>>::all(); });
  }
  if (fold.channels == 1) return Kernels<MomentParts<1>>::all();
  return fold.channels == 2 ? Kernels<MomentParts<2>>::all() : Kernels<MomentParts<3>>::all();
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_window_kernels);

WindowKernels window_kernels(const Fold& fold) { return HWY_DYNAMIC_DISPATCH(find_window_kernels)(fold); }

}  // namespace sumac::cpu
#endif
