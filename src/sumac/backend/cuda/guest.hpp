// What the library needs to share a GPU with its caller, who has memory, streams and a context of their own.
#pragma once

#include <memory>

#include "sumac/core/buffer.hpp"

namespace sumac::cuda {

/// When the result is dropped, the thread's current context is again what it is now.
std::shared_ptr<void> keep_callers_context();

/// Throws Error unless both ends of `memory` are on this GPU, or managed.
void require_device_memory(int ordinal, const Buffer& memory);
/// Waits for every stream.
void wait_for_device(int ordinal);
/// Until the result is dropped, this thread's work goes to this cudaStream_t.
std::shared_ptr<void> use_stream(void* stream);

}  // namespace sumac::cuda
