// As much of CUDA as the kernels use, for a host compiler. It is included before generated source.
#pragma once

#include <string.h>

#include "emulator/threads.hpp"

#define threadIdx sumac::test::emulator::place.thread
#define blockIdx sumac::test::emulator::place.block
#define blockDim sumac::test::emulator::place.threads
#define gridDim sumac::test::emulator::place.blocks
#define __shared__ static
#define __device__
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define __syncthreads sumac::test::emulator::wait_for_block
#define __syncthreads_or sumac::test::emulator::any_in_block
#define __fmaf_rn __builtin_fmaf
#define __fma_rn __builtin_fma

#define SUMAC_KERNEL(name, threads, blocks, Launch, ...)                                        \
  extern "C" void name(const void* arguments, const void* parameters) {                         \
    __VA_ARGS__(*static_cast<const Args*>(arguments), *static_cast<const Launch*>(parameters)); \
  }

struct alignas(8) uint2 {
  unsigned word[2];
};
struct alignas(16) uint4 {
  unsigned word[4];
};

template <class T>
T __ldg(const T* at) {
  return *at;
}
template <class T>
T __ldcg(const T* at) {
  return *at;
}

template <class T>
void __stcs(T* at, T value) {
  *at = value;
}

inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((static_cast<unsigned long>(high) << 32U | low) >> (shift & 31U));
}

inline unsigned __shfl_sync(unsigned /*mask*/, unsigned own, int from) {
  return sumac::test::emulator::exchange_in_warp(own)[from & 31];
}

inline void __syncwarp() { sumac::test::emulator::exchange_in_warp(0); }

inline unsigned __ballot_sync(unsigned /*mask*/, bool own) {
  const unsigned* all = sumac::test::emulator::exchange_in_warp(own ? 1 : 0);
  unsigned votes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) votes |= all[lane] << lane;
  return votes;
}

inline unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) { return (*at += value) - value; }
inline void atomicMin(unsigned long long* at, unsigned long long value) { *at = value < *at ? value : *at; }
inline void atomicMax(unsigned long long* at, unsigned long long value) { *at = value > *at ? value : *at; }
inline unsigned atomicAdd(unsigned* at, unsigned value) { return (*at += value) - value; }
inline void atomicMax(unsigned* at, unsigned value) { *at = value > *at ? value : *at; }
inline void atomicOr(unsigned* at, unsigned value) { *at |= value; }
inline unsigned atomicExch(unsigned* at, unsigned value) {
  const unsigned seen = *at;
  *at = value;
  return seen;
}
inline unsigned atomicCAS(unsigned* at, unsigned expected, unsigned value) {
  const unsigned seen = *at;
  if (seen == expected) *at = value;
  return seen;
}
