#include "sumac/api/cpp/devices.hpp"

#include <map>
#include <mutex>

#include "sumac/backend/cpu/backend.hpp"
#include "sumac/backend/cuda/backend.hpp"
#include "sumac/backend/cuda/guest.hpp"

namespace sumac::v1 {

// They hold the compiled kernels, and are never destroyed, since CUDA may be gone before statics are.
Backend& backend_of(Device device) {
  static std::mutex mutex;
  static auto* const backends = new std::map<std::optional<int>, std::unique_ptr<Backend>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Backend>& backend = (*backends)[device.gpu];
  if (!backend) backend = device.gpu ? cuda::make_backend(*device.gpu) : cpu::make_backend();
  return *backend;
}

std::shared_ptr<void> visit_gpus_if(bool needed) { return needed ? cuda::keep_callers_context() : nullptr; }

Buffer moved(const Buffer& buffer, Device from, Device to) {
  return from == to ? buffer : backend_of(to).upload(backend_of(from).download(buffer));
}

Buffer copy_of(const Buffer& buffer, Device device) {
  Backend& backend = backend_of(device);
  Buffer copy = backend.allocate(buffer.size());
  backend.copy(copy, buffer);
  return copy;
}

// Freeing a GPU's memory changes the thread's context.
Buffer handed_over(Buffer buffer, Device device) {
  if (!device.gpu) return buffer;
  const auto release = [kept = buffer](void*) mutable {
    const auto visit = cuda::keep_callers_context();
    kept = {};
  };
  return {{buffer.data(), release}, buffer.size()};
}

void require_on(Device device, const Buffer& memory) {
  if (!device.gpu) return;
  const auto visit = cuda::keep_callers_context();
  backend_of(device);
  cuda::require_device_memory(*device.gpu, memory);
}

}  // namespace sumac::v1
