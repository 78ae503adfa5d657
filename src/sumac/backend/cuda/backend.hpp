// The CUDA back end. Nothing of CUDA is loaded until one of these is called.
#pragma once

#include <memory>
#include <optional>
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

/// Its f64 instructions a second, at best. It starts the driver but no context, and throws as list_devices() does.
f64 f64_rate(int ordinal);

/// What differs from card to card in how the back end works.
struct Abilities {
  int architecture = 0;
  bool memory_pools = false;
};

/// Creates the context, which is slow. Throws Error if that GPU is not usable. The back end's own failures are
/// DeviceError. With `lesser` it works as it would on such a card.
std::unique_ptr<Backend> make_backend(int ordinal, std::optional<Abilities> lesser = {});

}  // namespace sumac::cuda
