// The bulk operations of gpu::Device, through Thrust and CUB. They are compiled ahead of time for a few fixed types,
// because their headers take NVRTC seconds.
#pragma once

#include "sumac/backend/cuda/memory.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::cuda {

void exclusive_sum(Memory& memory, const Buffer& counts);
Buffer compact(Memory& memory, const Buffer& entries, u64 mask);
Buffer least_by_key(Memory& memory, const Buffer& keys, const Buffer& ranks, const Buffer& indices);
void sort(Memory& memory, const Buffer& keys, const Buffer& values);
Buffer sequence(Memory& memory, i64 first, i64 count);

}  // namespace sumac::cuda
