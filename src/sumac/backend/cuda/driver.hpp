#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "sumac/backend/cuda/runtime.hpp"
#include "sumac/core/error.hpp"

namespace sumac::cuda {

/// The driver is opened, not linked, so that the program starts on a machine without one.
struct Driver {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  decltype(&cuModuleLoadData) load = SUMAC_FUNCTION_IN(library, cuModuleLoadData);
  decltype(&cuModuleGetFunction) find = SUMAC_FUNCTION_IN(library, cuModuleGetFunction);
  decltype(&cuLaunchKernel) launch = SUMAC_FUNCTION_IN(library, cuLaunchKernel);
  decltype(&cuCtxGetCurrent) get_context = SUMAC_FUNCTION_IN(library, cuCtxGetCurrent);
  decltype(&cuCtxSetCurrent) set_context = SUMAC_FUNCTION_IN(library, cuCtxSetCurrent);
  decltype(&cuGetErrorString) describe = SUMAC_FUNCTION_IN(library, cuGetErrorString);

  void check(CUresult result, const char* doing) const {
    if (result == CUDA_SUCCESS) return;
    if (result == CUDA_ERROR_OUT_OF_MEMORY) cuda::check(cudaErrorMemoryAllocation, doing);
    const char* cause = nullptr;
    throw DeviceError("CUDA failed while {}: {}", doing,
                      describe(result, &cause) == CUDA_SUCCESS ? cause : "unknown error");
  }
};

inline const Driver& driver() {
  static const Driver instance;
  return instance;
}

}  // namespace sumac::cuda
