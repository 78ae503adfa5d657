// The CUDA back end. Nothing of CUDA is loaded until one of these is called.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sumac/backend/backend.hpp"

namespace sumac::cuda {

struct DeviceInfo {
  std::string name;
  /// 90 for compute capability 9.0.
  int architecture = 0;
  std::size_t memory_bytes = 0;
};

/// The GPUs, in CUDA's order. If none is usable, throws an Error that says why.
std::vector<DeviceInfo> list_devices();

/// Creates the context, which is slow. Throws Error if that GPU is not usable. When the GPU's memory runs out, the
/// back end throws DeviceMemoryError.
std::unique_ptr<Backend> make_backend(int ordinal);

}  // namespace sumac::cuda
