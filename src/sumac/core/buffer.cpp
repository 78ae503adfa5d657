#include "sumac/core/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>

#include "sumac/core/error.hpp"

namespace sumac {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;
constexpr std::size_t kSmallestRecycled = kHugePage / 2;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

void* allocate_aligned(std::size_t alignment, std::size_t bytes) {
  void* memory = std::aligned_alloc(alignment, bytes);
  if (memory == nullptr) throw OutOfMemoryError("out of memory: could not allocate {} MB", bytes >> 20U);
  return memory;
}

/// Straight from the system, since the heap would keep what is freed, in pieces that fit nothing else.
void* map_block(std::size_t bytes) {
  void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw OutOfMemoryError("out of memory: could not allocate {} MB", bytes >> 20U);
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % kHugePage;
  std::byte* const block = static_cast<std::byte*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(block + bytes, kHugePage - before);
  madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: small pages work too.
  return block;
}

/// Keeps freed blocks for the next request of their size. A request that none of them serves first frees as many
/// bytes as it takes, so the pool never raises the peak.
class BlockPool {
 public:
  void* take(std::size_t bytes) {
    {
      const std::scoped_lock lock(mutex_);
      if (auto block = idle_.extract(bytes)) return block.mapped();
    }
    release(bytes);
    return map_block(bytes);
  }

  void release(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t freed = 0; freed < bytes && !idle_.empty();) {
      const auto block = idle_.extract(idle_.begin());
      munmap(block.mapped(), block.key());
      freed += block.key();
    }
  }

  void give_back(void* memory, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    idle_.emplace(bytes, memory);
  }

 private:
  std::mutex mutex_;
  std::multimap<std::size_t, void*> idle_;
};

BlockPool& pool() {
  static auto* const instance = new BlockPool;  // Never destroyed: buffers may outlive main().
  return *instance;
}

}  // namespace

std::size_t Buffer::footprint(std::size_t bytes) {
  return bytes < kSmallestRecycled ? bytes : round_up(bytes, kHugePage);
}

void Buffer::release_idle() { pool().release(SIZE_MAX); }

Buffer Buffer::allocate(std::size_t bytes) {
  if (bytes > std::size_t{1} << 62U) throw OutOfMemoryError("out of memory: could not allocate {} MB", bytes >> 20U);
  if (bytes < kSmallestRecycled) {
    return {{allocate_aligned(kCacheLine, round_up(std::max<std::size_t>(bytes, 1), kCacheLine)), std::free}, bytes};
  }
  const std::size_t block = round_up(bytes, kHugePage);
  return {{pool().take(block), [block](void* memory) { pool().give_back(memory, block); }}, bytes};
}

}  // namespace sumac
