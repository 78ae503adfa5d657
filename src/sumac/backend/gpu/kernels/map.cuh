#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

template <class Program, int kRun>
SUMAC_INLINE void map(const Args& args, const CountLaunch& launch) {
  Program program;
  const i64 whole = launch.count / kRun * kRun;
  for (i64 index = thread_in_grid() * kRun; index < whole; index += threads_in_grid() * kRun) {
    NoState none[kRun];
    program.run(args, site_of(args, index), none, true);
  }
  if (kRun > 1 && whole + thread_in_grid() < launch.count) {
    NoState none[1];
    program.run(args, site_of(args, whole + thread_in_grid()), none, true);
  }
  program.finish(args);
}

}  // namespace sumac::gpu
