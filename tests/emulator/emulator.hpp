#pragma once

#include <memory>

#include "sumac/backend/backend.hpp"

namespace sumac::test {

/// Runs the GPU's generated kernels on the host, for one thread at a time. Where the toolkit is installed, NVRTC must
/// compile each of them too. It checks their logic, their bounds and their alignment, but not races or Thrust.
std::unique_ptr<Backend> make_emulator();

}  // namespace sumac::test
