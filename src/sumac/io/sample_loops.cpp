#include "sumac/io/sample_loops.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

// The compiler vectorises these loops well only with byte shuffles, which the x86-64 baseline lacks.
// ThreadSanitizer instruments the code that picks a clone, which runs before the sanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SUMAC_WITH_SHUFFLES __attribute__((target_clones("avx2", "default"), flatten))
#else
#define SUMAC_WITH_SHUFFLES
#endif

namespace sumac::io {
namespace {

template <class T>
T load(const std::byte* samples, i64 index = 0) {
  T value;
  std::memcpy(&value, samples + index * i64{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void store(std::byte* samples, i64 index, T value) {
  std::memcpy(samples + index * i64{sizeof(T)}, &value, sizeof(T));
}

template <class Function>
void with_size(std::size_t size, const Function& function) {
  switch (size) {
    case 1: return function(u8{});
    case 2: return function(u16{});
    case 4: return function(u32{});
    default: return function(u64{});
  }
}

enum class Direction { Split, Merge };

template <Direction kDirection, class T, int kChannels>
void shuffle(std::byte* __restrict pixels, std::span<std::byte* const> planes, i64 count) {
  std::array<std::byte*, kChannels> runs{};
  std::copy_n(planes.begin(), kChannels, runs.begin());
  for (i64 i = 0; i < count; ++i) {
    for (int c = 0; c < kChannels; ++c) {
      if constexpr (kDirection == Direction::Split) {
        store(runs[c], i, load<T>(pixels, i * kChannels + c));
      } else {
        store(pixels, i * kChannels + c, load<T>(runs[c], i));
      }
    }
  }
}

template <Direction kDirection>
void shuffle(std::byte* pixels, std::span<std::byte* const> planes, i64 count, std::size_t size) {
  if (planes.size() >= 2 && planes.size() <= 4) {
    return with_size(size, [&]<class T>(T) {
      if (planes.size() == 2) return shuffle<kDirection, T, 2>(pixels, planes, count);
      if (planes.size() == 3) return shuffle<kDirection, T, 3>(pixels, planes, count);
      return shuffle<kDirection, T, 4>(pixels, planes, count);
    });
  }
  const auto step = static_cast<i64>(size);
  const auto pixel_step = static_cast<i64>(size * planes.size());
  for (std::byte* plane : planes) {
    if constexpr (kDirection == Direction::Split) {
      copy_samples(pixels, pixel_step, plane, step, count, size);
    } else {
      copy_samples(plane, step, pixels, pixel_step, count, size);
    }
    pixels += size;
  }
}

}  // namespace

void copy_samples(const std::byte* from, i64 from_step, std::byte* to, i64 to_step, i64 count, std::size_t size) {
  if (from_step == to_step && to_step == static_cast<i64>(size)) {
    std::memcpy(to, from, count * size);
    return;
  }
  with_size(size, [=]<class T>(T) {
#pragma GCC unroll 4
    for (i64 i = 0; i < count; ++i) store(to + i * to_step, 0, load<T>(from + i * from_step));
  });
}

SUMAC_WITH_SHUFFLES void split_pixels(const std::byte* pixels, std::span<std::byte* const> planes, i64 count,
                                      std::size_t size) {
  shuffle<Direction::Split>(const_cast<std::byte*>(pixels), planes, count, size);
}

SUMAC_WITH_SHUFFLES void merge_pixels(std::span<std::byte* const> planes, std::byte* pixels, i64 count,
                                      std::size_t size) {
  shuffle<Direction::Merge>(pixels, planes, count, size);
}

SUMAC_WITH_SHUFFLES void swap_bytes(std::byte* samples, i64 count, std::size_t size) {
  for (i64 i = 0; size == 2 && i < count; ++i) store(samples, i, __builtin_bswap16(load<u16>(samples, i)));
  for (i64 i = 0; size == 4 && i < count; ++i) store(samples, i, __builtin_bswap32(load<u32>(samples, i)));
  for (i64 i = 0; size == 8 && i < count; ++i) store(samples, i, __builtin_bswap64(load<u64>(samples, i)));
}

void shuffle_bytes(const std::byte* samples, std::byte* shuffled, i64 count, std::size_t size) {
  std::vector<std::byte*> planes(size);
  for (std::size_t i = 0; i < size; ++i) planes[i] = shuffled + i * count;
  split_pixels(samples, planes, count, 1);
}

void unshuffle_bytes(const std::byte* shuffled, std::byte* samples, i64 count, std::size_t size) {
  std::vector<std::byte*> planes(size);
  for (std::size_t i = 0; i < size; ++i) planes[i] = const_cast<std::byte*>(shuffled) + i * count;
  merge_pixels(planes, samples, count, 1);
}

void flip_signs(std::byte* samples, i64 count, std::size_t size) {
  for (std::size_t top = size - 1; top < count * size; top += size) samples[top] ^= std::byte{0x80};
}

void whiten(std::byte* samples, i64 count) {
  for (i64 i = 0; i < count; ++i) store(samples, i, static_cast<u8>(-load<u8>(samples, i)));
}

bool holds_only_bools(const std::byte* samples, i64 count) {
  u8 bits = 0;
  for (i64 i = 0; i < count; ++i) bits |= load<u8>(samples, i);
  return bits <= 1;
}

}  // namespace sumac::io
