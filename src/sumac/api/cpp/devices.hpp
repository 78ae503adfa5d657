// The library's back ends, and memory that passes between them and the caller.
#pragma once

#include "sumac/api/cpp/term.hpp"

namespace sumac::v1 {

Backend& backend_of(Device device);
/// While it lives, this thread may use the GPUs. It is null if `needed` is not set.
std::shared_ptr<void> visit_gpus_if(bool needed);

/// It is the same buffer if the devices are.
Buffer moved(const Buffer& buffer, Device from, Device to);
Buffer copy_of(const Buffer& buffer, Device device);
/// The same memory, fit for the caller to drop on any thread.
Buffer handed_over(Buffer buffer, Device device);
/// Throws Error unless `device` is usable, and can reach `memory`.
void require_on(Device device, const Buffer& memory);

}  // namespace sumac::v1
