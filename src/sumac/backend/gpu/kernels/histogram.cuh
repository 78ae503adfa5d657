// Histograms in shared memory. Where the bins do not fit, several blocks read the same pixels, mostly from the cache.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

template <class Code>
struct Coded {
  Code code;
};

/// `Bins` has kHistograms of kCount bins each, their kShift, and each one's `first`. kPart bins fit shared memory.
template <class Code, class Bins, int kPart, int kRun, int kLoads, class Load>
SUMAC_INLINE void count_codes(const Args& args, const HistogramLaunch& launch) {
  __shared__ u32 counts[kPart];
  for (int i = thread_in_block(); i < kPart; i += static_cast<int>(blockDim.x)) counts[i] = 0;
  __syncthreads();

  // Each histogram's bins within this part: the code of the first, how many they are, and the place of the first.
  const int part_begin = static_cast<int>(blockIdx.x % launch.parts) * kPart;
  const Bins bins(args);
  Code firsts[Bins::kHistograms];
  u32 widths[Bins::kHistograms];
  int places[Bins::kHistograms];
#pragma unroll
  for (int h = 0; h < Bins::kHistograms; ++h) {
    const int begin = clamped(part_begin - h * Bins::kCount, Bins::kCount + 1);
    firsts[h] = static_cast<Code>(bins.first[h] + begin);
    widths[h] = clamped(part_begin + kPart - h * Bins::kCount, Bins::kCount + 1) - begin;
    places[h] = h * Bins::kCount + begin - part_begin;
  }
  const auto count = [&](Code code) {
#pragma unroll
    for (int h = 0; h < Bins::kHistograms; ++h) {
      if (const Code bin = (code >> Bins::kShift) - firsts[h]; bin < widths[h])
        atomicAdd(counts + places[h] + static_cast<int>(bin), 1U);
    }
  };

  Load load;
  const i64 thread = static_cast<i64>(blockIdx.x / launch.parts) * blockDim.x + thread_in_block();
  const i64 stride = static_cast<i64>(gridDim.x / launch.parts) * blockDim.x * kRun;
  const WholeRuns runs(launch.first, launch.count, kRun);
  for (i64 index = runs.begin + thread * kRun; index < runs.end; index += kLoads * stride) {
    Coded<Code> codes[kLoads][kRun];
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      load.run(args, site_of(args, lesser(index + i * stride, runs.end - kRun)), codes[i], true);
#pragma unroll
    for (int i = 0; i < kLoads * kRun; ++i) {
      if (index + i / kRun * stride < runs.end) count(codes[i / kRun][i % kRun].code);
    }
  }
  if (const i64 index = runs.loose(thread); kRun > 1 && index < launch.first + launch.count) {
    Coded<Code> one[1];
    load.run(args, site_of(args, index), one, true);
    count(one[0].code);
  }

  __syncthreads();
  for (int i = thread_in_block(); i < kPart; i += static_cast<int>(blockDim.x)) {
    if (counts[i] != 0) atomicAdd(reinterpret_cast<Atomic*>(launch.counts) + part_begin + i, Atomic{counts[i]});
  }
}

}  // namespace sumac::gpu
