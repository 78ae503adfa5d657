#include "sumac/backend/cuda/memory.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cstdio>
#include <cstring>

#include "sumac/backend/cuda/runtime.hpp"

namespace sumac::cuda {
namespace {

/// Pinned memory moves ten times as fast as pageable, but pinning costs more than the copy saves. So a few small
/// blocks are pinned once, and everything passes through them.
constexpr std::size_t kPinnedBytes = std::size_t{1} << 20U;
/// This many threads, each copying on the host, fill the bus.
constexpr std::size_t kMostLanes = 6;

/// For destructors. At exit the runtime may be gone already, which frees everything anyway. A GPU that has
/// failed fails again for every block.
void report(cudaError_t status) {
  static std::atomic<bool> reported = false;
  if (status == cudaSuccess || status == cudaErrorCudartUnloading || reported.exchange(true)) return;
  std::fprintf(stderr, "sumac: CUDA failed while freeing memory: %s\n", cudaGetErrorString(status));
}

cudaMemPool_t default_pool(int ordinal) {
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, ordinal), "finding the GPU's memory pool");
  return pool;
}

cudaError_t free_after_queued_work(void* block) {
  const cudaError_t status = cudaStreamSynchronize(current_stream);
  return status == cudaSuccess ? cudaFree(block) : status;
}

void copy_and_wait(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, current_stream), "copying between host and GPU");
  wait_for_stream();
}

}  // namespace

Memory::Memory(int ordinal, bool has_pool) : ordinal_(ordinal), has_pool_(has_pool) {
  use_device(ordinal);
  if (!has_pool) return;
  std::uint64_t keep_everything = UINT64_MAX;
  check(cudaMemPoolSetAttribute(default_pool(ordinal), cudaMemPoolAttrReleaseThreshold, &keep_everything),
        "setting up the memory pool");
}

Buffer Memory::allocate(std::size_t bytes) const {
  use_device(ordinal_);
  if (bytes == 0) return {};
  void* memory = nullptr;
  check(has_pool_ ? cudaMallocAsync(&memory, bytes, current_stream) : cudaMalloc(&memory, bytes),
        "allocating an image");
  const auto release = [ordinal = ordinal_, has_pool = has_pool_](void* block) {
    const cudaError_t status = cudaSetDevice(ordinal);
    if (status != cudaSuccess) return report(status);
    report(has_pool ? cudaFreeAsync(block, current_stream) : free_after_queued_work(block));
  };
  return {{memory, release}, bytes};
}

u64 Memory::free_bytes() const {
  use_device(ordinal_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking how much memory is free");
  if (!has_pool_) return free;
  const auto pool_has = [pool = default_pool(ordinal_)](cudaMemPoolAttr amount) {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool, amount, &bytes), "asking how much memory is free");
    return bytes;
  };
  return free + pool_has(cudaMemPoolAttrReservedMemCurrent) - pool_has(cudaMemPoolAttrUsedMemCurrent);
}

void Memory::upload_into(const Buffer& device, const Buffer& host) {
  use_device(ordinal_);
  transfer(host, device, true);
}

Buffer Memory::download(const Buffer& device) {
  use_device(ordinal_);
  Buffer host = Buffer::allocate(device.size());
  transfer(host, device, false);
  return host;
}

void Memory::transfer(const Buffer& host, const Buffer& device, bool to_device) {
  const std::size_t lanes = std::min(kMostLanes, (host.size() + 4 * kPinnedBytes - 1) / (4 * kPinnedBytes));
  if (lanes != 1) wait_for_stream();  // The other threads' streams know nothing of what this one has queued.
  const auto run_lane = [&](std::size_t lane) {
    use_device(ordinal_);
    const Buffer pinned = borrow_pinned();
    const std::size_t end = host.size() * (lane + 1) / lanes;
    for (std::size_t at = host.size() * lane / lanes; at < end; at += kPinnedBytes) {
      const std::size_t bytes = std::min(kPinnedBytes, end - at);
      if (to_device) {
        std::memcpy(pinned.data(), host.data() + at, bytes);
        copy_and_wait(device.data() + at, pinned.data(), bytes);
      } else {
        copy_and_wait(pinned.data(), device.data() + at, bytes);
        std::memcpy(host.data() + at, pinned.data(), bytes);
      }
    }
    return_pinned(pinned);
  };
  if (lanes == 1) return run_lane(0);
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, lanes, run_lane); });
}

Buffer Memory::borrow_pinned() {
  if (const std::scoped_lock lock(mutex_); !idle_pinned_.empty()) {
    Buffer block = std::move(idle_pinned_.back());
    idle_pinned_.pop_back();
    return block;
  }
  void* memory = nullptr;
  check(cudaMallocHost(&memory, kPinnedBytes), "pinning host memory");
  return {{memory, [](void* block) { report(cudaFreeHost(block)); }}, kPinnedBytes};
}

void Memory::return_pinned(Buffer block) {
  const std::scoped_lock lock(mutex_);
  idle_pinned_.push_back(std::move(block));
}

}  // namespace sumac::cuda
