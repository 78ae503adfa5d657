#include "sumac/backend/cpu/kernels/windows.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/graph/folds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/windows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sumac/backend/cpu/kernels/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

/// A sum or an extreme. Here and in MomentParts, `pitch` counts values, and join() takes kWindowLanes folds.
template <class F>
struct SinglePart {
  using T = ValueOf<F>;
  static constexpr int kParts = 1;

  static T nothing() { return F::nothing().value; }
  static HWY_INLINE void join(T* out, const T* first, const T* next, i64 /*pitch*/) {
    const Tag<T> d;
    for (i64 i = 0; i < kWindowLanes; i += kLanes<T>) {
      hn::StoreU(then(F{}, hn::LoadU(d, first + i), hn::LoadU(d, next + i)), d, out + i);
    }
  }
  static void leave(T* /*row*/, i64 /*pitch*/, i64 /*count*/) {}
};

template <class T, class Source>
void enter_samples(std::byte* out, const std::byte* const* operands, i64 /*pitch*/, i64 count) {
  Source samples({operands[0], operands[1]});
  for (i64 first = 0; first < count; first += kGroup) {
    write(samples.group(first), reinterpret_cast<T*>(out) + first, false);
  }
}

/// fold::Moments on vectors, since compilers do not vectorise its loops. The parts are its members, in order.
template <int kChannels>
struct MomentParts {
  using T = f64;
  using V = hn::Vec<Tag<f64>>;
  static constexpr int kPivots = 1;
  static constexpr int kSums = kPivots + kChannels;
  static constexpr int kProducts = kSums + kChannels;
  static constexpr int kParts = kProducts + fold::Moments<kChannels>::kProducts;

  static f64 nothing() { return 0; }

  static void enter(std::byte* row, const std::byte* const* operands, i64 pitch, i64 count) {
    const Tag<f64> d;
    enter_samples<f64, Reader<f64, u8>>(row, operands, pitch, count);
    for (i64 i = 0; i < round_up(count, kWindowLanes); i += kLanes<f64>) {
      const auto part = [&](int index) { return reinterpret_cast<f64*>(row + index * pitch) + i; };
      const V number = hn::LoadU(d, part(0));
      for (int c = 0; c < kChannels; ++c) {
        const V point = hn::LoadU(d, reinterpret_cast<const f64*>(operands[1 + c]) + i);
        hn::StoreU(hn::IfThenElseZero(hn::Lt(hn::Zero(d), number), point), d, part(kPivots + c));
      }
      for (int index = kSums; index < kParts; ++index) hn::StoreU(hn::Zero(d), d, part(index));
    }
  }

  static HWY_INLINE void join(f64* out, const f64* first, const f64* next, i64 pitch) {
    const Tag<f64> d;
    for (i64 i = 0; i < kWindowLanes; i += kLanes<f64>, out += kLanes<f64>, first += kLanes<f64>, next += kLanes<f64>) {
      const V count = hn::LoadU(d, first);
      const V next_count = hn::LoadU(d, next);
      hn::StoreU(hn::Add(count, next_count), d, out);
      V offset[kChannels];
      V moved[kChannels];
      V next_sum[kChannels];
      for (int c = 0; c < kChannels; ++c) {
        const i64 pivots = (kPivots + c) * pitch;
        const i64 sums = (kSums + c) * pitch;
        const V next_pivot = hn::LoadU(d, next + pivots);
        const V pivot = hn::IfThenElse(hn::Lt(hn::Zero(d), count), hn::LoadU(d, first + pivots), next_pivot);
        offset[c] = hn::Sub(next_pivot, pivot);
        next_sum[c] = hn::LoadU(d, next + sums);
        moved[c] = hn::MulAdd(next_count, offset[c], next_sum[c]);
        hn::StoreU(hn::Add(hn::LoadU(d, first + sums), moved[c]), d, out + sums);
        hn::StoreU(pivot, d, out + pivots);
      }
      for (int k = 0; k < kParts - kProducts; ++k) {
        const i64 products = (kProducts + k) * pitch;
        const V unmoved = hn::Add(hn::LoadU(d, first + products), hn::LoadU(d, next + products));
        const V half_moved =
            hn::MulAdd(offset[second_factor<kChannels>(k)], next_sum[first_factor<kChannels>(k)], unmoved);
        hn::StoreU(hn::MulAdd(offset[first_factor<kChannels>(k)], moved[second_factor<kChannels>(k)], half_moved), d,
                   out + products);
      }
    }
  }

  /// The means replace the pivots, and the covariances follow them.
  static void leave(f64* row, i64 pitch, i64 count) {
    const Tag<f64> d;
    for (f64* parts = row; parts < row + count; parts += kLanes<f64>) {
      const V share = hn::Div(hn::Set(d, 1), hn::LoadU(d, parts));
      V sum[kChannels];
      for (int c = 0; c < kChannels; ++c) {
        f64* const pivot = parts + (kPivots + c) * pitch;
        sum[c] = hn::LoadU(d, parts + (kSums + c) * pitch);
        hn::StoreU(hn::Add(hn::LoadU(d, pivot), hn::Mul(sum[c], share)), d, pivot);
      }
      for (int k = 0; k < kParts - kProducts; ++k) {
        const V of_means = hn::Mul(hn::Mul(sum[first_factor<kChannels>(k)], share), sum[second_factor<kChannels>(k)]);
        const V centred = hn::Sub(hn::LoadU(d, parts + (kProducts + k) * pitch), of_means);
        hn::StoreU(hn::Mul(centred, share), d, parts + (kSums + k) * pitch);
      }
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

  static void join(std::byte* out, const std::byte* first, const std::byte* next, i64 pitch, i64 count) {
    for (i64 i = 0; i < count; i += kWindowLanes) {
      Parts::join(reinterpret_cast<T*>(out) + i, reinterpret_cast<const T*>(first) + i,
                  reinterpret_cast<const T*>(next) + i, pitch / kSize);
    }
  }
  static void leave(std::byte* row, i64 pitch, i64 count) {
    Parts::leave(reinterpret_cast<T*>(row), pitch / kSize, round_up(count, kWindowLanes));
  }

  static HWY_INLINE void join_places(T* out, const T* first, const T* next) {
    Parts::join(out, first, next, kWindowLanes);
  }
  static HWY_INLINE void copy_place(T* out, const T* in) {
    for (i64 i = 0; i < kPlace; i += kLanes<T>) hn::StoreU(hn::LoadU(Tag<T>{}, in + i), Tag<T>{}, out + i);
  }

  /// Replaces each of the first `windows` places by the fold of the `span` from it on. The places are cut into blocks
  /// of `span`; a window is the end of one block and the start of the next (van Herk; Gil and Werman). The first block
  /// began `skipped` places earlier.
  static void fold_spans(T* places, i64 windows, i64 span, i64 skipped) {
    HWY_ALIGN T running[kPlace];
    for (i64 start = -skipped; start < windows; start += span) {
      const auto block = [&](i64 i) { return places + (start + i) * kPlace; };
      const T* const next_block = block(span);
      const i64 first = std::max<i64>(-start, 0);
      copy_place(running, next_block - kPlace);
      for (i64 i = span - 2; i >= first; --i) {
        join_places(running, block(i), running);
        copy_place(block(i), running);
      }
      const i64 wanted = std::min(span, windows - start);
      copy_place(running, next_block);
      for (i64 i = 1; i < first; ++i) join_places(running, running, next_block + i * kPlace);
      for (i64 i = std::max<i64>(first, 1); i < wanted; ++i) {
        join_places(block(i), block(i), running);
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
    // Blocks begin at the same x whatever the tile, so that floats round alike.
    fold_spans(places, windows, 2 * batch.radius + 1, batch.x % (2 * batch.radius + 1));
    for (i64 x = 0; x < windows; x += kWindowLanes) {
      for (i64 part = 0; part < Parts::kParts; ++part) {
        transpose_square(rows + part * pitch + x, row_pitch, places + x * kPlace + part * kWindowLanes, kPlace);
      }
    }
  }

  static WindowKernels with(decltype(WindowKernels::enter) enter) {
    return {Parts::kParts, enter, join, nullptr, slide, leave};
  }
};

void exchange_sums(std::byte* sums, const std::byte* entering, const std::byte* leaving, i64 count) {
  const Tag<u32> d;
  for (i64 i = 0; i < count; i += kLanes<u32>) {
    const auto change = hn::Sub(hn::LoadU(d, reinterpret_cast<const u32*>(entering) + i),
                                hn::LoadU(d, reinterpret_cast<const u32*>(leaving) + i));
    u32* const sum = reinterpret_cast<u32*>(sums) + i;
    hn::StoreU(hn::Add(hn::LoadU(d, sum), change), d, sum);
  }
}

/// Each window's sum is the one before it, plus what enters and less what leaves.
void slide_sum_row(const RowBatch& batch, const u32* in, u32* out) {
  const Tag<u32> d;
  const i64 entering = batch.first + batch.radius;
  const i64 leaving = batch.first - batch.radius - 1;
  const i64 count = batch.count;
  const i64 windows = batch.windows;
  u32 sum = std::reduce(in, in + std::min(entering, count), u32{0});
  i64 x = 0;
  const auto step_to = [&](i64 end) {
    for (; x < end; ++x) {
      out[x] = sum += (entering + x < count ? in[entering + x] : 0) - (leaving + x >= 0 ? in[leaving + x] : 0);
    }
  };
  step_to(std::min(round_up(-leaving, kLanes<u32>), windows));
  auto carry = hn::Set(d, sum);
  for (const i64 end = std::min(count - entering, windows); x + kLanes<u32> <= end; x += kLanes<u32>) {
    const auto change = hn::Sub(hn::LoadU(d, in + entering + x), hn::LoadU(d, in + leaving + x));
    hn::StoreU(run_along<fold::Sum<u32>>(change, carry), d, out + x);
  }
  sum = hn::GetLane(carry);
  step_to(windows);
}

void slide_sums(const RowBatch& batch) {
  for (i64 offset = 0; offset < batch.height * batch.row_bytes; offset += batch.row_bytes) {
    const void* in = batch.source + offset;
    if (batch.source == batch.rows) in = std::memcpy(batch.scratch, in, batch.count * sizeof(u32));
    slide_sum_row(batch, static_cast<const u32*>(in), reinterpret_cast<u32*>(batch.rows + offset));
  }
}

template <int kChannels>
WindowKernels moment_kernels() {
  return Kernels<MomentParts<kChannels>>::with(MomentParts<kChannels>::enter);
}

}  // namespace

WindowKernels find_window_kernels(const Fold& fold, Feed feed) {
  if (fold.kind == Fold::Kind::Moments) {
    return fold.channels == 1 ? moment_kernels<1>() : fold.channels == 2 ? moment_kernels<2>() : moment_kernels<3>();
  }
  return with_fold(fold, [&]<class F>(F) {
    using Part = Kernels<SinglePart<F>>;
    const auto enter = with_reader<F>(
        fold, feed, []<class Source>(std::type_identity<Source>) { return &enter_samples<ValueOf<F>, Source>; });
    if constexpr (std::is_same_v<F, fold::Sum<u32>>) {
      return WindowKernels{1, enter, Part::join, exchange_sums, slide_sums, Part::leave};
    } else {
      return Part::with(enter);
    }
  });
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_window_kernels);

WindowKernels window_kernels(const Fold& fold, Feed feed) {
  return HWY_DYNAMIC_DISPATCH(find_window_kernels)(fold, feed);
}

}  // namespace sumac::cpu
#endif
