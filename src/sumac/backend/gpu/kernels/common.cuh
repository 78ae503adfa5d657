// What generated programs and all skeletons use.
//
// A program is a struct with `run<N>(args, at, states, live)`, which works on N consecutive pixels of a row, and
// `finish(args)`, which every thread calls once to hand in its tallies. N above 1 needs a site that is a multiple of N.
// A skeleton may `fetch<N>(args, index)` the pixels' own samples early, and pass them to run() later.
// To keep several loads in flight, skeletons do not branch around a load: they clamp the site and clear `live`.
#pragma once

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/graph/folds.hpp"

namespace sumac::gpu {

/// 32 bits unless an axis is too long for that; raster indices always have 64.
using Coordinate = SUMAC_COORDINATE;

struct Args {
  i64 width;
  i64 height;
  i64 depth;
  u64* tallies;
  /// The programs' planes, constants and sizes. They lie in memory if they are too many for a kernel's parameters.
#if SUMAC_WORDS > 0
  u64 word[SUMAC_WORDS];
#else
  const u64* word;
#endif
};

struct Site {
  i64 index;
  Coordinate x;
  Coordinate y;
  Coordinate z;
};

struct NoState {};

template <class T>
SUMAC_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
SUMAC_INLINE T clamped(T at, T length) {
  return at < 0 ? 0 : lesser<T>(at, length - 1);
}
/// For a coordinate less than one length outside the places from `first` to `end`, which are those in memory.
SUMAC_INLINE Coordinate wrapped(Coordinate at, Coordinate length, Coordinate first, Coordinate end) {
  return at < first ? at + length : at >= end ? at - length : at;
}
SUMAC_INLINE Coordinate wrapped(Coordinate at, Coordinate length) { return wrapped(at, length, 0, length); }

/// The samples from one pixel of a plane to the next, on each axis.
struct Strides {
  i64 x;
  i64 y;
  i64 z;

  SUMAC_INLINE i64 of(i64 column, i64 row, i64 slice) const { return column * x + row * y + slice * z; }
  SUMAC_INLINE i64 of_index(i64 index, i64 width, i64 height) const {
    return of(index % width, index / width % height, index / width / height);
  }
};

SUMAC_INLINE Site site_at(const Args& args, i64 x, i64 y, i64 z) {
  return {(z * args.height + y) * args.width + x, static_cast<Coordinate>(x), static_cast<Coordinate>(y),
          static_cast<Coordinate>(z)};
}

/// The divisions are compiled away if the program asks for no coordinate.
SUMAC_INLINE Site site_of(const Args& args, i64 index) {
  const i64 row = index / args.width;
  const i64 z = args.depth == 1 ? 0 : row / args.height;
  return {index, static_cast<Coordinate>(index - row * args.width), static_cast<Coordinate>(row - z * args.height),
          static_cast<Coordinate>(z)};
}

SUMAC_INLINE int thread_in_block() { return static_cast<int>(threadIdx.x); }
SUMAC_INLINE int lane() { return thread_in_block() % kWarp; }
SUMAC_INLINE i64 thread_in_grid() { return static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x; }
SUMAC_INLINE i64 threads_in_grid() { return static_cast<i64>(gridDim.x) * blockDim.x; }

/// Of some pixels, those that make whole runs, each of which starts at a multiple of its length.
struct WholeRuns {
  i64 first;
  i64 begin;
  i64 end;

  SUMAC_INLINE WholeRuns(i64 first_pixel, i64 count, int run)
      : first(first_pixel),
        begin(lesser((first + run - 1) / run * run, first + count)),
        end(begin + (first + count - begin) / run * run) {}

  /// The pixels before the first whole run, then those after the last.
  SUMAC_INLINE i64 loose(i64 number) const {
    return first + number < begin ? first + number : first + number - begin + end;
  }
};

template <int kBytes>
struct Access {
  using Type = uint4;
};
template <>
struct Access<1> {
  using Type = u8;
};
template <>
struct Access<2> {
  using Type = u16;
};
template <>
struct Access<4> {
  using Type = u32;
};
template <>
struct Access<8> {
  using Type = uint2;
};

template <class T, int N>
struct Pack {
  static constexpr int kBytes = N * sizeof(T);
  using Piece = typename Access<kBytes & -kBytes>::Type;
  static constexpr int kPieces = kBytes / sizeof(Piece);

  T sample[N];
};

/// From memory that this launch has not yet written, in the widest accesses that fit.
template <class T, int N>
SUMAC_INLINE Pack<T, N> read(const void* plane, i64 index) {
  using Piece = typename Pack<T, N>::Piece;
  Piece pieces[Pack<T, N>::kPieces];
#pragma unroll
  for (int i = 0; i < Pack<T, N>::kPieces; ++i)
    pieces[i] = __ldg(reinterpret_cast<const Piece*>(static_cast<const T*>(plane) + index) + i);
  Pack<T, N> pack;
  memcpy(&pack, pieces, sizeof pack);
  return pack;
}

template <class T>
SUMAC_INLINE T read_one(const void* plane, i64 index) {
  return read<T, 1>(plane, index).sample[0];
}

/// As Instruction::Kind::Find. Keys without gaps need no search.
SUMAC_INLINE u32 find_row(const void* keys, i64 rows, i64 key) {
  const i64 first = read_one<i64>(keys, 0);
  if (scalar::subtract(read_one<i64>(keys, rows - 1), first) == rows - 1)
    return lesser(static_cast<u32>(key) - static_cast<u32>(first), static_cast<u32>(rows - 1));
  return static_cast<u32>(scalar::count_below(static_cast<const i64*>(keys), rows - 1, key));
}

/// As the first thing to leave the cache, which is better spent on inputs and on what tiles tell each other.
template <class T, int N>
SUMAC_INLINE void write(void* plane, i64 index, const Pack<T, N>& pack) {
  using Piece = typename Pack<T, N>::Piece;
  Piece pieces[Pack<T, N>::kPieces];
  memcpy(pieces, &pack, sizeof pack);
#pragma unroll
  for (int i = 0; i < Pack<T, N>::kPieces; ++i) {
    __stcs(reinterpret_cast<Piece*>(static_cast<T*>(plane) + index) + i, pieces[i]);
  }
}

template <class T, int N>
SUMAC_INLINE void write_strided(void* plane, const Strides& strides, const Site& at, const Pack<T, N>& pack) {
  T* const first = static_cast<T*>(plane) + strides.of(at.x, at.y, at.z);
#pragma unroll
  for (int k = 0; k < N; ++k) first[k * strides.x] = pack.sample[k];
}

template <class T>
SUMAC_INLINE T argument(const Args& args, int index) {
  T value;
  memcpy(&value, &args.word[index], sizeof value);
  return value;
}

/// A state's words, without the padding at its end.
template <class State>
inline constexpr int kWordsOf = [] {
  if constexpr (requires { State::kWords; }) {
    return State::kWords;
  } else {
    return static_cast<int>(sizeof(State) / sizeof(u32));
  }
}();

template <class State>
struct Words {
  u32 word[kWordsOf<State>];

  static SUMAC_INLINE Words of(const State& state) {
    Words words;
    memcpy(&words, &state, sizeof words);
    return words;
  }
  SUMAC_INLINE State state() const {
    State result{};
    memcpy(&result, word, sizeof word);
    return result;
  }
};

/// What lane `from`, modulo 32, of this warp holds. Every lane must call it.
template <class State>
SUMAC_INLINE State shuffle(const State& own, int from) {
  Words<State> words = Words<State>::of(own);
#pragma unroll
  for (u32& word : words.word) word = __shfl_sync(~0U, word, from);
  return words.state();
}

template <class State>
SUMAC_INLINE State only_if(bool live, const State& state) {
  return live ? state : State::nothing();
}

// CUDA's atomics take this type, and not the unsigned long of the same size.
using Atomic = unsigned long long;

SUMAC_INLINE void tally_sum(u64* counter, u64 own) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) own += shuffle(own, lane() ^ distance);
  if (lane() == 0 && own != 0) atomicAdd(reinterpret_cast<Atomic*>(counter), own);
}

/// The bits of floats that are not negative sort as the floats do.
SUMAC_INLINE void tally_largest(u64* counter, f64 own) {
  auto* best = reinterpret_cast<Atomic*>(counter);
  if (own > 0 && bits_as<u64>(own) > __ldcg(best)) atomicMax(best, bits_as<u64>(own));
}

/// The two ends of a kernel that works on pixels, addressed by raster index like an array of states.
template <class Program>
struct Pixels {
  const Args& args;
  Program program;

  template <class State, int N>
  SUMAC_INLINE void get(i64 index, State (&states)[N], bool live) {
    program.run(args, site_of(args, index), states, live);
  }
  template <class State, int N>
  SUMAC_INLINE void put(const Site& at, State (&states)[N]) {
    program.run(args, at, states, true);
  }
  template <class State, int N>
  SUMAC_INLINE void put(i64 index, State (&states)[N]) {
    put(site_of(args, index), states);
  }
  SUMAC_INLINE void finish() { program.finish(args); }
};

}  // namespace sumac::gpu

#ifndef SUMAC_KERNEL
#define SUMAC_KERNEL(name, threads, blocks, Launch, ...)                                                     \
  extern "C" __global__ void __launch_bounds__(threads, blocks) name(const Args args, const Launch launch) { \
    __VA_ARGS__(args, launch);                                                                               \
  }
#endif
