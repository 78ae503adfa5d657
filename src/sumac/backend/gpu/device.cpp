#include "sumac/backend/gpu/device.hpp"

#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

/// The size of a step's state decides its tiles, and they the order of its sums. So a fold that rounds shares a step
/// only where the tiles stay those that it would have alone.
bool may_share_step(const Method& how, std::span<const Fold> folds) {
  if (!rounds(folds)) return true;
  if (std::holds_alternative<method::Table>(how)) return false;
  // It may end a volume's table, which then becomes one step.
  if (how == Method(method::Scan{{Axis::Z}})) return false;
  return state_words(folds) <=
         (std::holds_alternative<method::Window>(how) ? kRoundingWindowWords : kRoundingLineWords);
}

}  // namespace

std::span<const EmbeddedHeader> kernel_headers() {
  static constexpr EmbeddedHeader kHeaders[] = {
#include "embedded_headers.inc"
  };
  return kHeaders;
}

SharingRule Device::sharing_rule() const { return may_share_step; }
std::optional<i64> Device::least_joined_slice() const { return kLeastJoinedSlice; }

Buffer Device::filled(std::size_t bytes, u8 byte) {
  Buffer buffer = allocate(bytes);
  fill(buffer, byte);
  return buffer;
}

Buffer Device::copy_of(const Buffer& buffer) {
  Buffer duplicate = allocate(buffer.size());
  copy(duplicate, buffer);
  return duplicate;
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
