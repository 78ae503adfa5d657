#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

template <class Program, int kRun>
SUMAC_INLINE void map(const Args& args, const CountLaunch& launch) {
  Program program;
  const WholeRuns runs(launch.first, launch.count, kRun);
  for (i64 index = runs.begin + thread_in_grid() * kRun; index < runs.end; index += threads_in_grid() * kRun) {
    NoState none[kRun];
    program.run(args, site_of(args, index), none, true);
  }
  if (const i64 index = runs.loose(thread_in_grid()); kRun > 1 && index < launch.first + launch.count) {
    NoState none[1];
    program.run(args, site_of(args, index), none, true);
  }
  program.finish(args);
}

}  // namespace sumac::gpu
