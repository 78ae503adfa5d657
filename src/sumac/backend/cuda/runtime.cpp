#include "sumac/backend/cuda/runtime.hpp"

#include <dlfcn.h>

#include "sumac/core/error.hpp"

namespace sumac::cuda {

thread_local cudaStream_t current_stream = cudaStreamPerThread;

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or Thrust would take it for its own.
  if (status == cudaErrorMemoryAllocation) throw DeviceMemoryError("the GPU ran out of memory while {}", doing);
  throw DeviceError("CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "describing a GPU");
  return value;
}

void use_device(int ordinal) { check(cudaSetDevice(ordinal), "starting the GPU"); }

void wait_for_stream() { check(cudaStreamSynchronize(current_stream), "running kernels"); }

void* find_symbol(void* library, const char* name) {
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) throw DeviceError("CUDA's libraries have no {}; install a newer driver and toolkit", name);
  return symbol;
}

}  // namespace sumac::cuda
