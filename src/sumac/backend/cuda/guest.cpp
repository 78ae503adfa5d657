#include "sumac/backend/cuda/guest.hpp"

#include <cstdio>
#include <utility>

#include "sumac/backend/cuda/backend.hpp"
#include "sumac/backend/cuda/driver.hpp"
#include "sumac/backend/cuda/runtime.hpp"
#include "sumac/core/error.hpp"

namespace sumac::cuda {
namespace {

/// Destructors come here, perhaps after the driver has shut down.
void report(CUresult result) {
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED) return;
  std::fprintf(stderr, "sumac: CUDA failed while keeping the caller's context: error %d\n", result);
}

}  // namespace

std::shared_ptr<void> keep_callers_context() {
  static const Driver& started = []() -> const Driver& {
    list_devices();  // It starts the driver, or says why there is none.
    return driver();
  }();
  // The runtime could only set a device, which would start a context where the caller had none.
  CUcontext current = nullptr;
  report(started.get_context(&current));
  return {current, [](CUcontext context) { report(started.set_context(context)); }};
}

void require_device_memory(int ordinal, const Buffer& memory) {
  use_device(ordinal);
  for (const void* end : {memory.data(), memory.data() + memory.size() - 1}) {
    cudaPointerAttributes place{};
    check(cudaPointerGetAttributes(&place, end), "asking where a pointer points");
    if (place.type == cudaMemoryTypeManaged || (place.type == cudaMemoryTypeDevice && place.device == ordinal))
      continue;
    throw Error("the {} bytes at {} are not in the memory of cuda:{}; check the shape and the device", memory.size(),
                memory.as<void>(), ordinal);
  }
}

void wait_for_device(int ordinal) {
  use_device(ordinal);
  check(cudaDeviceSynchronize(), "waiting for the caller's work");
}

std::shared_ptr<void> use_stream(void* stream) {
  return {std::exchange(current_stream, static_cast<cudaStream_t>(stream)),
          [](cudaStream_t before) { current_stream = before; }};
}

}  // namespace sumac::cuda
