// Checked calls into CUDA.
// nvcc reads this file and cannot read fmt, so error.hpp stays out of it.
#pragma once

#include <cuda_runtime_api.h>

namespace sumac::cuda {

/// Throws DeviceError, saying what was being done.
void check(cudaError_t status, const char* doing);

/// Where this thread's work goes. Unless a caller lends one, each thread has its own, so threads overlap.
extern thread_local cudaStream_t current_stream;

/// It starts no context.
int attribute_of(int ordinal, cudaDeviceAttr attribute);

/// Makes this GPU the calling thread's.
void use_device(int ordinal);
void wait_for_stream();

/// A function of a library that was opened at run time, with the type that its header gives it.
#define SUMAC_FUNCTION_IN(library, name) reinterpret_cast<decltype(&(name))>(sumac::cuda::find_symbol(library, #name))
void* find_symbol(void* library, const char* name);

}  // namespace sumac::cuda
