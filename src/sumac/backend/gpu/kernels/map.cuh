#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

template <class Program, int kRun>
SUMAC_INLINE void map(const Args& args, const CountLaunch& launch) {
  Program program;
  const i64 end = launch.first + launch.count;
  const i64 begin = lesser((launch.first + kRun - 1) / kRun * kRun, end);
  const i64 whole = begin + (end - begin) / kRun * kRun;
  for (i64 index = begin + thread_in_grid() * kRun; index < whole; index += threads_in_grid() * kRun) {
    NoState none[kRun];
    program.run(args, site_of(args, index), none, true);
  }
  // The pixels before the first whole run, then those after the last.
  const i64 loose = launch.first + thread_in_grid();
  const i64 index = loose < begin ? loose : loose - begin + whole;
  if (kRun > 1 && index < end) {
    NoState none[1];
    program.run(args, site_of(args, index), none, true);
  }
  program.finish(args);
}

}  // namespace sumac::gpu
