// Labelling works on runs: pixels side by side in a row that belong together. A row is held as words of bits, and its
// runs are numbered in raster order. It includes nothing outside the project: NVRTC reads it.
#pragma once

#include "sumac/graph/scalar.hpp"

namespace sumac {

#if defined(__CUDACC_RTC__)
SUMAC_INLINE int bits_set(u32 word) { return __popc(word); }
#else
SUMAC_INLINE int bits_set(u64 word) { return __builtin_popcountl(word); }
#endif

template <class Word>
struct RunWord {
  /// The pixels that are in an object, and those of them that start a run.
  Word inside;
  Word starts;
  /// 1 if the pixel before the word is in an object.
  Word before;
  /// The number of the first run that starts in the word or after it.
  u32 first_run;

  /// `breaks` has the pixels that differ from the one on their left.
  static SUMAC_INLINE Word starts_of(Word inside, Word before, Word breaks) {
    return inside & (~(inside << 1U | before) | breaks);
  }

  /// The pixels that follow the last of a run.
  SUMAC_INLINE Word after_runs() const { return (inside << 1U | before) & (~inside | starts); }
  /// The run of the last pixel in `pixels`, which are the lowest bits; with none, of the pixel before the word.
  SUMAC_INLINE u32 run_ending(Word pixels) const { return first_run + bits_set(starts & pixels) - 1; }
};

/// Calls `join(own run, other run, own bit, other bit)` once for each pair of runs in neighbouring rows that begin to
/// touch at one of these `pixels`, which is where the later of them starts. A bit is the place of one of the run's
/// pixels, and may be -1.
template <class Word, class Join>
SUMAC_INLINE void for_each_contact(const RunWord<Word>& own, const RunWord<Word>& other, bool diagonal, Join join,
                                   Word pixels = ~Word{0}) {
  const Word straight = own.inside & other.inside & (own.starts | other.starts);
  const Word up_left = diagonal ? own.starts & other.after_runs() : 0;
  const Word up_right = diagonal ? other.starts & own.after_runs() : 0;
  // One loop for all three keeps a GPU's lanes together. Only where values differ can two fall on one pixel.
  for (Word a = straight & pixels, b = up_left & pixels, c = up_right & pixels; (a | b | c) != 0;) {
    const Word all = a | b | c;
    const Word bit = all & (0 - all);
    const Word through = bit | (bit - 1);
    const bool other_earlier = (a & bit) == 0 && (b & bit) != 0;
    const bool own_earlier = ((a | b) & bit) == 0;
    const int place = bits_set(bit - 1);
    join(own.run_ending(own_earlier ? bit - 1 : through), other.run_ending(other_earlier ? bit - 1 : through),
         place - (own_earlier ? 1 : 0), place - (other_earlier ? 1 : 0));
    a &= ~bit;
    b &= other_earlier ? ~bit : ~Word{0};
    c &= own_earlier ? ~bit : ~Word{0};
  }
}

/// Calls `visit(dy, dz, diagonal)` for each earlier row that holds neighbours of a row's pixels. A neighbour differs in
/// at most `most_steps` coordinates.
template <class Visit>
SUMAC_INLINE void for_each_earlier_row(int most_steps, bool across_slices, Visit visit) {
  for (int row = 0; row < (across_slices ? 4 : 1); ++row) {
    const int steps = row < 2 ? 1 : 2;
    if (steps <= most_steps) visit(row == 1 ? 0 : row == 3 ? 1 : -1, row == 0 ? 0 : -1, steps < most_steps);
  }
}

/// Disjoint sets of runs, which many threads join at once. A set's root is its least run, whatever their order.
/// `Parents` has load(run), store(run, parent), and link(root, parent), which gives what the root's parent was and
/// changes it only if that was itself.
template <class Parents>
struct RunSets {
  Parents parents;

  /// It halves the path. Each parent that it stores is still an ancestor, whatever other threads do meanwhile.
  SUMAC_INLINE u32 root_of(u32 run) const {
    for (u32 parent = parents.load(run); parent != run;) {
      const u32 above = parents.load(parent);
      if (above != parent) parents.store(run, above);
      run = above;
      parent = above == parent ? above : parents.load(above);
    }
    return run;
  }

  SUMAC_INLINE void join(u32 a, u32 b) const {
    for (a = root_of(a), b = root_of(b); a != b;) {
      const u32 high = a < b ? b : a;
      b = a < b ? a : b;
      a = parents.link(high, b);
      if (a == high) return;
      a = root_of(a);
    }
  }
};

/// The number of a piece's object, given the lists of a LabelStep.
SUMAC_INLINE u64 renumbered(u64 piece, const u64* merged, const u64* numbers, i64 count) {
  const i64 before = scalar::count_below(merged, count, piece);
  return before < count && merged[before] == piece ? numbers[before] : piece - before;
}

}  // namespace sumac
