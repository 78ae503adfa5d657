// Sums over the tiles that come earlier in a line, within one launch and in a fixed order.
//
// It is a Fenwick tree. Written in base 4, a tile's position says which sums it reads: for each digit, that many sums
// of 1, 4, 16... tiles. Each tile posts one sum, that of the largest such group which ends with it. So no wait passes
// through more tiles than there are digits. A sum is posted as one word that is never 0, which needs no flag or fence.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

/// Bits that no sum has: a NaN that no GPU makes, the lowest i64, which plans refuse, and any word beyond a u32.
template <class T>
inline constexpr u64 kUnposted = scalar::kFloat<T> ? ~u64{0} : u64{1} << 63U;

template <class T>
SUMAC_INLINE u64 to_posted(T sum) {
  u64 word = 0;
  memcpy(&word, &sum, sizeof sum);
  return word == kUnposted<T> ? 1 : word ^ kUnposted<T>;
}

template <class T>
SUMAC_INLINE T from_posted(u64 word) {
  word ^= kUnposted<T>;
  T sum;
  memcpy(&sum, &word, sizeof sum);
  return sum;
}

/// A tile in its line. Tiles must start in order, so that those which it waits for are under way.
struct PlaceInLine {
  /// kCount words for each tile of the line from `first` on, `stride` apart and at first all 0.
  volatile u64* posts;
  i64 stride;
  u32 position;
  bool is_last;
  u32 first = 0;
  /// Likewise for the earlier tiles, by kept_place().
  volatile u64* kept = nullptr;
};

/// Replaces sums by the total of those of earlier tiles. Each tile has kCount of them; this thread's are those from
/// its own number on, kThreads apart.
template <int kThreads, int kCount, class T, int kItems>
SUMAC_INLINE void look_back(T (&sums)[kItems], const PlaceInLine& place) {
  constexpr int kBase = 4;
  const auto has = [](int item) { return kCount % kThreads == 0 || item * kThreads + thread_in_block() < kCount; };
  const auto word_of = [&](u32 position, int item) -> volatile u64& {
    volatile u64* const words = position >= place.first ? place.posts + (position - place.first) * place.stride
                                                        : place.kept + kept_place(position + 1) * place.stride;
    return words[item * kThreads + thread_in_block()];
  };
  T before[kItems] = {};
  // How many digits to add up before the group that ends with this tile is complete.
  int digits_to_post = place.is_last ? -1 : (__ffs(static_cast<int>(~place.position)) - 1) / 2;
  const auto post_if_complete = [&] {
    if (digits_to_post-- != 0) return;
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (has(item)) word_of(place.position, item) = to_posted(scalar::add(before[item], sums[item]));
    }
  };
  post_if_complete();

#pragma unroll 1
  for (u32 rest = place.position, shift = 0; rest != 0; rest /= kBase, shift += 2) {
    // The words are read all at once, and those that are still 0 again.
    constexpr int kWords = (kBase - 1) * kItems;
    u64 words[kWords];
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      words[i] = has(i % kItems) && i / kItems < static_cast<int>(rest % kBase) ? 0 : to_posted(T{});
    for (bool is_missing = rest % kBase != 0; is_missing;) {
#pragma unroll
      for (int i = 0; i < kWords; ++i) {
        if (words[i] == 0) words[i] = word_of(((rest - i / kItems) << shift) - 1, i % kItems);
      }
      is_missing = false;
#pragma unroll
      for (const u64 word : words) is_missing |= word == 0;
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i) before[i % kItems] = scalar::add(from_posted<T>(words[i]), before[i % kItems]);
    post_if_complete();
  }
#pragma unroll
  for (int item = 0; item < kItems; ++item) sums[item] = before[item];
}

}  // namespace sumac::gpu
