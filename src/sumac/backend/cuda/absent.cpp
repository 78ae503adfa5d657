// Stands in for the back end in a build without the CUDA Toolkit.
#include "sumac/backend/cuda/backend.hpp"
#include "sumac/backend/cuda/guest.hpp"
#include "sumac/core/error.hpp"

namespace sumac::cuda {

std::vector<DeviceInfo> list_devices() {
  throw Error("this sumac was built without CUDA; install the CUDA Toolkit and build it again");
}

f64 f64_rate(int /*ordinal*/) {
  list_devices();
  return 0;
}

std::unique_ptr<Backend> make_backend(int /*ordinal*/, std::optional<Abilities> /*lesser*/) {
  list_devices();
  return nullptr;
}

std::shared_ptr<void> keep_callers_context() { return make_backend(0); }
void require_device_memory(int /*ordinal*/, const Buffer& /*memory*/) { list_devices(); }
void wait_for_device(int /*ordinal*/) { list_devices(); }
std::shared_ptr<void> use_stream(void* /*stream*/) { return make_backend(0); }

}  // namespace sumac::cuda
