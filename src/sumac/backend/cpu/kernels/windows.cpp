#include "sumac/backend/cpu/kernels/windows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/graph/folds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/windows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sumac/backend/cpu/kernels/window_folds-inl.hpp"

#define SUMAC_INLINED HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

template <class T, class Source>
void enter_samples(std::byte* out, const std::byte* const* operands, i64 /*pitch*/, i64 count) {
  Source samples({operands[0], operands[1]});
  for (i64 first = 0; first < count; first += kGroup) {
    write(samples.group(first), reinterpret_cast<T*>(out) + first, false);
  }
}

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

/// Transposes a square of kSide values a side.
template <i64 kSide, class T>
HWY_INLINE void transpose_square(T* out, i64 out_pitch, const T* in, i64 in_pitch) {
  constexpr i64 kColumns = HWY_TARGET == HWY_SCALAR ? 1 : 16 / sizeof(T);
  for (i64 row = 0; row < kSide; row += kLanes<T>) {
    SUMAC_UNROLLED for (i64 column = 0; column < kSide; column += kColumns) {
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

/// Calls `emit(centre, state)` with each window of a line, whose items are at `at(place)`. The centres are cut into
/// blocks as long as a window, at the same places in any tile or band. All the windows of a block hold one item, its
/// anchor; each is a suffix up to that, joined to a prefix of what follows (van Herk; Gil and Werman). The suffixes
/// replace the items. With a `running` state, the next centres may resume where these end.
template <class Window, class At, class Emit>
HWY_INLINE void fold_line(const Window& window, const WindowLine& line, i64 pitch, typename Window::T* running,
                          bool resumes, At at, Emit emit) {
  const i64 radius = line.radius;
  const i64 length = line.length;
  const i64 span = 2 * radius + 1;
  const i64 end = line.centres.end();
  i64 centre = line.centres.first;
  for (i64 block = centre - centre % span; block < end; block += span) {
    const i64 last = std::min(block + radius, length - 1);
    auto* const anchor = at(last);
    typename Window::State state;
    if (resumes && centre > block) {
      state = window.load(running, pitch);
    } else {
      state = window.item(anchor, pitch);
      window.store_suffix(state, anchor, pitch);
      for (i64 place = last - 1, first = std::max<i64>(centre - radius, 0); place >= first; --place) {
        state = window.prepended(state, window.item(at(place), pitch));
        window.store_suffix(state, at(place), pitch);
      }
      state = window.nothing_after(anchor, pitch);
      for (i64 place = last + 1; place < std::min(centre + radius, length); ++place)
        state = window.appended(state, window.item(at(place), pitch), anchor);
    }
    for (const i64 stop = std::min(block + span, end); centre < stop; ++centre) {
      if (centre > block && centre + radius < length)
        state = window.appended(state, window.item(at(centre + radius), pitch), anchor);
      emit(centre, window.joined(window.load(at(std::max<i64>(centre - radius, 0)), pitch), state));
    }
    if (running != nullptr && centre == end) window.store(state, running, pitch);
  }
}

HWY_INLINE void prefetch(const Upcoming& next, i64 row, Band columns) {
  if (row >= next.rows) return;
  const std::byte* const first = next.samples + (row * next.width + columns.first) * next.sample_bytes;
  for (i64 i = 0; i < columns.count * next.sample_bytes; i += kCacheLine) __builtin_prefetch(first + i, 0, 2);
}

/// Folds along y with a column in each lane, and leaves the results in the scratch with a row in each lane.
template <class Window>
HWY_NOINLINE void fold_down(const WindowBatch& batch, const WindowLine y, bool resumes) {
  using T = typename Window::T;
  constexpr i64 kWidth = Window::kWidth;
  constexpr i64 kPlace = Window::kParts * kWidth;
  const Window window{};
  const Upcoming next = batch.upcoming;
  std::byte* const* const rows = batch.rows;
  const i64 top = batch.y.reach().first;
  const i64 pitch = batch.pitch / i64{sizeof(T)};
  const i64 columns = batch.x.reach().count;
  HWY_ALIGN T square[kWidth * kPlace]{};
  for (i64 x = 0; x < columns; x += kWidth) {
    const i64 offset = batch.offset + x * i64{sizeof(T)};
    fold_line(
        window, y, pitch, reinterpret_cast<T*>(batch.running + offset), resumes,
        [&](i64 row) SUMAC_INLINED { return reinterpret_cast<T*>(rows[row - top] + offset); },
        [&](i64 row, const auto& state)
            SUMAC_INLINED { window.store(state, square + (row - y.centres.first) * kPlace, kWidth); });
    for (i64 row = y.centres.first; row < y.centres.end(); ++row)
      prefetch(next, row - batch.y.centres.first, {x, kWidth});
    T* const places = reinterpret_cast<T*>(batch.scratch) + x * kPlace;
    for (i64 part = 0; part < kPlace; part += kWidth)
      transpose_square<kWidth>(places + part, kPlace, square + part, kPlace);
  }
}

/// Folds the scratch along x, and turns the results back into rows.
template <class Window>
HWY_NOINLINE void fold_along(const WindowBatch& batch, const WindowLine& y) {
  using T = typename Window::T;
  constexpr i64 kWidth = Window::kWidth;
  constexpr i64 kPlace = Window::kResults * kWidth;
  Window window{};
  window.set_heights(y, y.centres.first);
  const WindowLine x = batch.x;
  auto* const places = reinterpret_cast<T*>(batch.scratch);
  const i64 left = x.reach().first;
  const i64 pitch = batch.pitch / i64{sizeof(T)};
  const i64 row_pitch = batch.row_bytes / i64{sizeof(T)};
  T* out = reinterpret_cast<T*>(batch.results + batch.offset) + (y.centres.first - batch.y.centres.first) * row_pitch;
  HWY_ALIGN T square[kWidth * kPlace]{};
  i64 filled = 0;
  const auto flush = [&]() SUMAC_INLINED {
    for (u32 rest = batch.wanted; rest != 0; rest &= rest - 1) {
      const int result = std::countr_zero(rest);
      transpose_square<kWidth>(out + result * pitch, row_pitch, square + result * kWidth, kPlace);
    }
    out += std::exchange(filled, 0);
  };
  fold_line(
      window, x, kWidth, nullptr, false,
      [&](i64 column) SUMAC_INLINED { return places + (column - left) * Window::kParts * kWidth; },
      [&](i64 column, const auto& state) SUMAC_INLINED {
        window.finish(state, x.size_at(column), square + filled * kPlace, kWidth);
        if (++filled == kWidth) flush();
      });
  if (filled > 0) flush();
}

template <class Window>
void fold_batch(const WindowBatch& batch) {
  const auto [top, rows] = batch.y.centres;
  for (i64 done = 0; done < rows; done += Window::kWidth) {
    const WindowLine y{{top + done, std::min(Window::kWidth, rows - done)}, batch.y.radius, batch.y.length};
    fold_down<Window>(batch, y, batch.resumes || done > 0);
    fold_along<typename Window::Next>(batch, y);
  }
}

/// Small boxes join all their samples in turn, which takes less than turning rows into lanes.
template <class Window>
void fold_directly(const WindowBatch& batch) {
  using T = typename Window::T;
  constexpr i64 kWidth = Window::kWidth;
  const Window window{};
  const WindowLine x = batch.x;
  const WindowLine y = batch.y;
  const Upcoming next = batch.upcoming;
  const Band columns = x.reach();
  const i64 offset = batch.offset;
  // The columns' folds start on a cache line, with nothing on each side of them.
  const auto totals = [scratch = batch.scratch, pitch = batch.pitch + kWindowPadding](i64 row) {
    return reinterpret_cast<T*>(scratch + row * pitch + kCacheLine);
  };
  for (i64 done = 0; done < y.centres.count; done += kDirectRows) {
    const i64 height = std::min(kDirectRows, y.centres.count - done);
    std::array<std::span<std::byte* const>, kDirectRows> boxes;
    for (i64 row = 0; row < height; ++row) {
      const Band rows = widened({y.centres.first + done + row, 1}, y.radius, y.length);
      boxes[row] = {batch.rows + (rows.first - y.reach().first), static_cast<std::size_t>(rows.count)};
    }
    // A few rows at a time, which find most of their samples in L1.
    for (i64 column = 0; column < columns.count; column += kWidth) {
      const auto load = [&](const std::byte* row)
                            SUMAC_INLINED { return window.load(reinterpret_cast<const T*>(row + offset) + column, 0); };
      for (i64 row = 0; row < height; ++row) {
        auto state = load(boxes[row].front());
        for (const std::byte* const samples : boxes[row].subspan(1)) state = window.joined(state, load(samples));
        window.store(state, totals(row) + column, 0);
      }
    }
    for (i64 row = 0; row < height; ++row) {
      std::fill_n(totals(row) - x.radius, x.radius, window.copies[0].nothing());
      std::fill_n(totals(row) + columns.count, x.radius, window.copies[0].nothing());
      const T* const first = totals(row) + (x.centres.first - x.radius - columns.first);
      T* const out = reinterpret_cast<T*>(batch.results + (done + row) * batch.row_bytes + offset);
      for (i64 column = 0; column < x.centres.count; column += kWidth) {
        prefetch(next, done + row, {column, kWidth});
        auto state = window.load(first + column, 0);
        for (i64 i = 1; i <= 2 * x.radius; ++i) state = window.joined(state, window.load(first + column + i, 0));
        window.store(state, out + column, 0);
      }
    }
  }
}

template <class Window>
void join_rows(std::byte* out, const std::byte* first, const std::byte* next, i64 pitch, i64 count) {
  using T = typename Window::T;
  const Window window{};
  pitch /= i64{sizeof(T)};
  for (i64 i = 0; i < count; i += Window::kWidth) {
    window.store(window.joined(window.load(reinterpret_cast<const T*>(first) + i, pitch),
                               window.load(reinterpret_cast<const T*>(next) + i, pitch)),
                 reinterpret_cast<T*>(out) + i, pitch);
  }
}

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
void slide_sums(std::byte* sums, const std::byte* row, const WindowLine& line) {
  const Tag<u32> d;
  const auto* const in = reinterpret_cast<const u32*>(row);
  auto* const out = reinterpret_cast<u32*>(sums);
  const i64 entering = line.centres.first - line.reach().first + line.radius;
  const i64 leaving = entering - 2 * line.radius - 1;
  const i64 count = line.reach().count;
  const i64 windows = line.centres.count;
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

template <class One, int kCopies>
WindowKernels kernels_of(decltype(WindowKernels::enter) enter = One::enter) {
  using Window = Abreast<One, kCopies>;
  return {Window::kParts, Window::kWidth, enter, join_rows<typename Window::Next>, fold_batch<Window>};
}

template <int kChannels>
WindowKernels moment_kernels(WindowRows rows) {
  // More channels fill the registers by themselves.
  constexpr int kCopies = kChannels == 1 ? 2 : 1;
  if (rows == WindowRows::Folds) return kernels_of<MomentWindow<kChannels, false, false>, kCopies>();
  if (rows == WindowRows::Samples) return kernels_of<MomentWindow<kChannels, false, true>, kCopies>();
  return kernels_of<MomentWindow<kChannels, true, true>, kCopies>();
}

}  // namespace

WindowKernels find_window_kernels(const Fold& fold, Feed feed, WindowRows rows, const Triple& radius, i64 height) {
  if (fold.kind == Fold::Kind::Moments) {
    if (fold.channels == 1) return moment_kernels<1>(rows);
    return fold.channels == 2 ? moment_kernels<2>(rows) : moment_kernels<3>(rows);
  }
  return with_fold(fold, [&]<class F>(F) {
    using One = SimpleWindow<F>;
    WindowKernels kernels = kernels_of<One, kGroup / One::kWidth>(with_reader<F>(
        fold, feed, []<class Source>(std::type_identity<Source>) { return &enter_samples<ValueOf<F>, Source>; }));
    // Few rows would leave most lanes empty.
    if (height <= One::kWidth) kernels = kernels_of<One, 1>(kernels.enter);
    if (std::max(radius[0], radius[1]) <= kWidestDirectRadius) {
      kernels.batch_rows = kDirectRows;
      kernels.fold = fold_directly<Abreast<One, std::min<i64>(kBlock / One::kWidth, 8)>>;
    }
    if constexpr (std::is_same_v<F, fold::Sum<u32>>) {
      kernels.exchange = exchange_sums;
      kernels.slide = slide_sums;
    }
    return kernels;
  });
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_window_kernels);

WindowKernels window_kernels(const Fold& fold, Feed feed, WindowRows rows, const Triple& radius, i64 height) {
  return HWY_DYNAMIC_DISPATCH(find_window_kernels)(fold, feed, rows, radius, height);
}

}  // namespace sumac::cpu
#endif
