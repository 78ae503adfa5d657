#include "sumac/backend/gpu/device.hpp"

#include "sumac/backend/gpu/steps.hpp"

namespace sumac::gpu {

std::span<const EmbeddedHeader> kernel_headers() {
  static constexpr EmbeddedHeader kHeaders[] = {
#include "embedded_headers.inc"
  };
  return kHeaders;
}

Task Device::prepare(const Step& step) {
  return std::visit([this](const auto& kind) { return prepare_step(*this, kind); }, step);
}

const Module& Device::module_for(const std::string& source) {
  std::unique_lock all(mutex_);
  Compiled& entry = modules_[source];
  all.unlock();
  const std::scoped_lock one(entry.mutex);
  if (!entry.module) entry.module = compile(source);
  return *entry.module;
}

}  // namespace sumac::gpu
