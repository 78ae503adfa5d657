#include "sumac/io/source_builder.hpp"

#include <fcntl.h>

#include <algorithm>

#include "sumac/core/shape.hpp"

namespace sumac::io {
namespace {

constexpr u64 kLeastMemory = 64 << 10;
constexpr u64 kFirstMemory = 1 << 20;
constexpr u64 kMostMemory = 256 << 20;

}  // namespace

SourceBuilder::SourceBuilder(u64 max_memory)
    : limit_(memory_for(max_memory)), memory_(std::make_shared<Mapping>(std::min(kFirstMemory, limit_))) {}

u64 SourceBuilder::memory_for(u64 max_memory) {
  return std::clamp(spare_memory(max_memory), kLeastMemory, kMostMemory) / kLeastMemory * kLeastMemory;
}

std::span<std::byte> SourceBuilder::room() {
  if (used_ == memory_->size()) {
    if (file_ || used_ == limit_) {
      flush();
    } else {
      memory_->resize(std::min<u64>(2 * used_, limit_));
    }
  }
  return {memory_->data() + used_, memory_->size() - used_};
}

void SourceBuilder::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::span<std::byte> free = room();
    const std::size_t count = std::min(free.size(), bytes.size());
    std::copy_n(bytes.data(), count, free.data());
    advance(count);
    bytes = bytes.subspan(count);
  }
}

u64 SourceBuilder::append_from(int descriptor, u64 most) {
  u64 done = 0;
  while (done < most) {
    const std::span<std::byte> free = room();
    const std::size_t count = read_some(descriptor, free.first(std::min<u64>(free.size(), most - done)));
    if (count == 0) break;
    advance(count);
    done += count;
  }
  return done;
}

void SourceBuilder::flush() {
  if (!file_) file_.emplace();
  file_->write_at(flushed_, memory_->data(), used_);
  flushed_ += static_cast<i64>(std::exchange(used_, 0));
  memory_->resize(std::min(kFirstMemory, limit_));
}

Source SourceBuilder::finish() && {
  if (!file_) return {{}, {}, {{memory_, memory_->data()}, used_}};
  flush();
  return mapped_source(std::make_shared<Descriptor>(fcntl(file_->descriptor(), F_DUPFD_CLOEXEC, 0)), {0, flushed_});
}

}  // namespace sumac::io
