// Stands in for the back end in a build without the CUDA Toolkit.
#include "sumac/core/error.hpp"
#include "sumac/cuda/backend.hpp"

namespace sumac::cuda {

std::vector<DeviceInfo> list_devices() {
  throw Error("this sumac was built without CUDA; install the CUDA Toolkit and build it again");
}

std::unique_ptr<Backend> make_backend(int /*ordinal*/) {
  list_devices();
  return nullptr;
}

}  // namespace sumac::cuda
