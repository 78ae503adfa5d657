#pragma once

#include <mutex>
#include <vector>

#include "sumac/core/buffer.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::cuda {

/// One GPU's memory, and the way to and from it.
class Memory {
 public:
  Memory(int ordinal, bool has_pool);

  /// From a pool that keeps what is freed, if the GPU has one. Both are ordered with the calling thread's other work.
  Buffer allocate(std::size_t bytes) const;
  void upload_into(const Buffer& device, const Buffer& host);
  Buffer download(const Buffer& device);
  /// With what the pool keeps.
  u64 free_bytes() const;

 private:
  void transfer(const Buffer& host, const Buffer& device, bool to_device);
  Buffer borrow_pinned();
  void return_pinned(Buffer block);

  int ordinal_;
  bool has_pool_;
  std::mutex mutex_;
  std::vector<Buffer> idle_pinned_;
};

}  // namespace sumac::cuda
