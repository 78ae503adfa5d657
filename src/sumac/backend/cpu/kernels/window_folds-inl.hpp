// The folds of windows, on vectors. Highway includes this once for each target.
//
// Each folds kWidth lines at once, one a lane, and keeps a State in registers. In memory a state's parts are `pitch`
// values apart. An item is what a line holds at one place, and its anchor is an item that lies in each of some windows.
#if defined(SUMAC_CPU_WINDOW_FOLDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SUMAC_CPU_WINDOW_FOLDS_INL
#undef SUMAC_CPU_WINDOW_FOLDS_INL
#else
#define SUMAC_CPU_WINDOW_FOLDS_INL
#endif

#include <hwy/highway.h>

#include "sumac/backend/cpu/kernels/folds-inl.hpp"
#include "sumac/backend/cpu/kernels/windows.hpp"

// At -O3 too, a loop that the compiler leaves rolled keeps its vectors in memory.
#define SUMAC_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {

/// A sum or an extreme.
template <class F>
struct SimpleWindow {
  using T = ValueOf<F>;
  using D = hn::CappedTag<T, kGroup>;
  using State = hn::Vec<D>;
  /// The fold for the second axis.
  using Next = SimpleWindow;
  static constexpr i64 kWidth = hn::MaxLanes(D{});
  static constexpr int kParts = 1;
  static constexpr int kResults = 1;

  static T nothing() { return F::nothing().value; }

  static HWY_INLINE State load(const T* in, i64 /*pitch*/) { return hn::LoadU(D{}, in); }
  static HWY_INLINE void store(State state, T* out, i64 /*pitch*/) { hn::StoreU(state, D{}, out); }
  static HWY_INLINE void store_suffix(State state, T* out, i64 pitch) { store(state, out, pitch); }
  static HWY_INLINE State joined(State first, State next) { return then(F{}, first, next); }

  static HWY_INLINE State item(const T* in, i64 pitch) { return load(in, pitch); }
  static HWY_INLINE State nothing_after(const T* /*anchor*/, i64 /*pitch*/) { return hn::Set(D{}, nothing()); }
  static HWY_INLINE State prepended(State suffix, State item) { return joined(item, suffix); }
  static HWY_INLINE State appended(State prefix, State item, const T* /*anchor*/) { return joined(prefix, item); }

  static void set_heights(const WindowLine& /*y*/, i64 /*first_row*/) {}
  static HWY_INLINE void finish(State state, i64 /*width*/, T* results, i64 pitch) { store(state, results, pitch); }
};

/// fold::Moments. The suffix and the prefix of a window both take the anchor's pivot, if it has one. So where nothing
/// is missing (kFull) they just add up, and need no counts. With kSamples, an item is a sample, and only its first
/// parts are in memory. Both leave out only operations that change nothing.
template <int kChannels, bool kFull, bool kSamples>
class MomentWindow {
 public:
  using T = f64;
  using D = hn::CappedTag<f64, kGroup / 2>;
  using V = hn::Vec<D>;
  using Next = MomentWindow<kChannels, kFull, false>;
  static constexpr i64 kWidth = hn::MaxLanes(D{});
  static constexpr int kPairs = fold::Moments<kChannels>::kProducts;
  static constexpr int kPivots = kFull ? 0 : 1;
  static constexpr int kSums = kPivots + kChannels;
  static constexpr int kProducts = kSums + kChannels;
  static constexpr int kParts = kProducts + kPairs;
  static constexpr int kResults = 1 + kChannels + kPairs;
  struct State {
    V parts[kParts];
  };

  MomentWindow() : heights_(hn::Zero(D{})), count_(heights_), share_(heights_) {}

  /// From a bool and the channels.
  static void enter(std::byte* row, const std::byte* const* operands, i64 pitch, i64 count) {
    const D d;
    const auto part = [&](int index) { return reinterpret_cast<f64*>(row + index * pitch); };
    for (int index = 0; index < (kSamples ? kSums : kParts); ++index) {
      f64* const out = part(index);
      const f64* const counts = part(0);
      const std::byte* const in = index < kSums ? operands[index + 1 - kPivots] : nullptr;
      for (i64 i = 0; i < count; i += kWidth) {
        V value = hn::Zero(d);
        if (index < kPivots) {
          value = widen(d, hn::LoadU(hn::Rebind<u8, D>{}, reinterpret_cast<const u8*>(in) + i));
        } else if (index < kSums) {
          value = hn::LoadU(d, reinterpret_cast<const f64*>(in) + i);
          if (!kFull) value = hn::IfThenElseZero(is_positive(hn::LoadU(d, counts + i)), value);
        }
        hn::StoreU(value, d, out + i);
      }
    }
  }

  static HWY_INLINE State load(const f64* in, i64 pitch) { return load_first<kParts>(in, pitch); }
  static HWY_INLINE void store(const State& state, f64* out, i64 pitch) {
    SUMAC_UNROLLED for (int i = 0; i < kParts; ++i) hn::StoreU(state.parts[i], D{}, out + i * pitch);
  }
  /// With kFull the prefix has the same pivots.
  static HWY_INLINE void store_suffix(const State& state, f64* out, i64 pitch) {
    SUMAC_UNROLLED for (int i = kFull ? kSums : 0; i < kParts; ++i) hn::StoreU(state.parts[i], D{}, out + i * pitch);
  }
  HWY_INLINE State joined(const State& first, State next) const {
    if constexpr (kFull) {
      SUMAC_UNROLLED for (int i = kSums; i < kParts; ++i) next.parts[i] = hn::Add(first.parts[i], next.parts[i]);
      return next;
    }
    return extended<false>(first, next, first.parts[0]);
  }

  static HWY_INLINE State item(const f64* in, i64 pitch) { return load_first<(kSamples ? kSums : kParts)>(in, pitch); }
  static HWY_INLINE State nothing_after(const f64* anchor, i64 pitch) {
    State state = load_first<kSums>(anchor, pitch);
    if (!kFull) state.parts[0] = hn::Zero(D{});
    return state;
  }
  HWY_INLINE State prepended(const State& suffix, const State& item) const {
    return extended<kSamples>(suffix, item, suffix.parts[0]);
  }
  HWY_INLINE State appended(const State& prefix, const State& item, const f64* anchor) const {
    return extended<kSamples>(prefix, item, hn::Add(prefix.parts[0], hn::LoadU(D{}, anchor)));
  }

  /// Says that each lane's items are the columns of one of these windows, from `first_row` on.
  void set_heights(const WindowLine& y, i64 first_row) {
    f64 heights[kWidth];
    for (i64 i = 0; i < kWidth; ++i)
      heights[i] = static_cast<f64>(y.size_at(std::min(first_row + i, y.centres.end() - 1)));
    heights_ = hn::LoadU(D{}, heights);
  }

  /// Writes the count, the means and the covariances of a window of `width` items.
  HWY_INLINE void finish(const State& state, i64 width, f64* results, i64 pitch) {
    const D d;
    if (!kFull || width != width_) {
      width_ = width;
      count_ = kFull ? hn::Mul(heights_, hn::Set(d, static_cast<f64>(width))) : state.parts[0];
      share_ = hn::Div(hn::Set(d, 1), count_);
    }
    hn::StoreU(count_, d, results);
    V shift[kChannels];
    SUMAC_UNROLLED for (int c = 0; c < kChannels; ++c) {
      shift[c] = hn::Mul(state.parts[kSums + c], share_);
      hn::StoreU(hn::Add(state.parts[kPivots + c], shift[c]), d, results + (1 + c) * pitch);
    }
    SUMAC_UNROLLED for (int k = 0; k < kPairs; ++k) {
      const V of_means = hn::Mul(shift[first_factor<kChannels>(k)], state.parts[kSums + second_factor<kChannels>(k)]);
      const V centred = hn::Sub(state.parts[kProducts + k], of_means);
      // An offset of 0, which kFull leaves out, clears the sign of a zero and turns an overflow into NaN. So does this.
      const V zero = hn::Sub(of_means, of_means);
      hn::StoreU(hn::MulAdd(centred, share_, zero), d, results + (1 + kChannels + k) * pitch);
    }
  }

 private:
  static HWY_INLINE auto is_positive(V count) { return hn::Lt(hn::Zero(D{}), count); }

  template <int kCount>
  static HWY_INLINE State load_first(const f64* in, i64 pitch) {
    State state;
    SUMAC_UNROLLED for (int i = 0; i < kParts; ++i) {
      state.parts[i] = i < kCount ? hn::LoadU(D{}, in + i * pitch) : hn::Zero(D{});
    }
    return state;
  }

  /// `all` keeps its pivot where `pivoted` is positive.
  template <bool kSample>
  HWY_INLINE State extended(State all, const State& next, V pivoted) const {
    const V count = kFull ? heights_ : next.parts[0];
    if (!kFull) all.parts[0] = hn::Add(all.parts[0], count);
    V offset[kChannels];
    V moved[kChannels];
    SUMAC_UNROLLED for (int c = 0; c < kChannels; ++c) {
      V& pivot = all.parts[kPivots + c];
      if (!kFull) pivot = hn::IfThenElse(is_positive(pivoted), pivot, next.parts[kPivots + c]);
      offset[c] = hn::Sub(next.parts[kPivots + c], pivot);
      if (kSample && !kFull) offset[c] = hn::IfThenElseZero(is_positive(count), offset[c]);
      moved[c] = kSample ? offset[c] : hn::MulAdd(count, offset[c], next.parts[kSums + c]);
      all.parts[kSums + c] = hn::Add(all.parts[kSums + c], moved[c]);
    }
    SUMAC_UNROLLED for (int k = 0; k < kPairs; ++k) {
      const int i = first_factor<kChannels>(k);
      const int j = second_factor<kChannels>(k);
      V& product = all.parts[kProducts + k];
      if constexpr (kSample) {
        product = hn::MulAdd(offset[i], offset[j], product);
      } else {
        // Only the last addition waits for the fold so far.
        const V half_moved = hn::MulAdd(offset[j], next.parts[kSums + i], next.parts[kProducts + k]);
        product = hn::Add(product, hn::MulAdd(offset[i], moved[j], half_moved));
      }
    }
    return all;
  }

  V heights_;
  /// Of the last window.
  V count_;
  V share_;
  i64 width_ = 0;
};

/// Several folds side by side, whose chains of additions then overlap.
template <class Window, int kCopies>
struct Abreast {
  using T = typename Window::T;
  using Next = Abreast<typename Window::Next, kCopies>;
  static constexpr i64 kWidth = kCopies * Window::kWidth;
  static constexpr int kParts = Window::kParts;
  static constexpr int kResults = Window::kResults;
  struct State {
    typename Window::State of[kCopies];
  };

#define SUMAC_EACH SUMAC_UNROLLED for (i64 i = 0, lane = 0; i < kCopies; ++i, lane += Window::kWidth)
  HWY_INLINE State load(const T* in, i64 pitch) const {
    State state;
    SUMAC_EACH state.of[i] = Window::load(in + lane, pitch);
    return state;
  }
  HWY_INLINE void store(const State& state, T* out, i64 pitch) const {
    SUMAC_EACH Window::store(state.of[i], out + lane, pitch);
  }
  HWY_INLINE void store_suffix(const State& state, T* out, i64 pitch) const {
    SUMAC_EACH Window::store_suffix(state.of[i], out + lane, pitch);
  }
  HWY_INLINE State joined(State first, const State& next) const {
    SUMAC_EACH first.of[i] = copies[i].joined(first.of[i], next.of[i]);
    return first;
  }
  HWY_INLINE State item(const T* in, i64 pitch) const {
    State state;
    SUMAC_EACH state.of[i] = Window::item(in + lane, pitch);
    return state;
  }
  HWY_INLINE State nothing_after(const T* anchor, i64 pitch) const {
    State state;
    SUMAC_EACH state.of[i] = Window::nothing_after(anchor + lane, pitch);
    return state;
  }
  HWY_INLINE State prepended(State suffix, const State& item) const {
    SUMAC_EACH suffix.of[i] = copies[i].prepended(suffix.of[i], item.of[i]);
    return suffix;
  }
  HWY_INLINE State appended(State prefix, const State& item, const T* anchor) const {
    SUMAC_EACH prefix.of[i] = copies[i].appended(prefix.of[i], item.of[i], anchor + lane);
    return prefix;
  }
  HWY_INLINE void set_heights(const WindowLine& y, i64 first_row) {
    SUMAC_EACH copies[i].set_heights(y, first_row + lane);
  }
  HWY_INLINE void finish(const State& state, i64 width, T* results, i64 pitch) {
    SUMAC_EACH copies[i].finish(state.of[i], width, results + lane, pitch);
  }
#undef SUMAC_EACH

  Window copies[kCopies];
};

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
