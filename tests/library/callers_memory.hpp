// Memory as a user of the library has it: from the heap or from cudaMalloc, with nothing to spare around it.
#pragma once

#include <cstring>
#include <sumac/sumac.hpp>

#include "support/catch.hpp"

#ifdef SUMAC_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace sumac::test {

/// It starts `skew` samples past an allocation's start, and checks that what lies on both sides is never written.
template <class T>
class CallersMemory {
 public:
  CallersMemory(Device device, const std::vector<T>& samples, std::size_t skew = 0)
      : device_(device), first_(kFence + skew), size_(samples.size()), host_(first_ + size_ + kFence, kUntouched) {
    std::copy(samples.begin(), samples.end(), host_.begin() + static_cast<std::ptrdiff_t>(first_));
#ifdef SUMAC_HAS_CUDA
    if (!device.gpu) return;
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, host_.size() * sizeof(T)) == cudaSuccess);
    on_gpu_.reset(static_cast<T*>(memory), [](T* block) { CHECK(cudaFree(block) == cudaSuccess); });
    REQUIRE(cudaMemcpy(memory, host_.data(), host_.size() * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
#endif
  }

  T* data() { return (on_gpu_ ? on_gpu_.get() : host_.data()) + first_; }
  Image wrapped(Shape shape) { return wrap(data(), shape, device_); }

  std::vector<T> samples() {
#ifdef SUMAC_HAS_CUDA
    if (on_gpu_)
      REQUIRE(cudaMemcpy(host_.data(), on_gpu_.get(), host_.size() * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
#endif
    const T* first = host_.data() + first_;
    CHECK(std::vector(first - kFence, first) == std::vector(kFence, kUntouched));
    CHECK(std::vector(first + size_, first + size_ + kFence) == std::vector(kFence, kUntouched));
    return {first, first + size_};
  }

 private:
  static constexpr std::size_t kFence = 64;
  static constexpr T kUntouched = 77;

  Device device_;
  std::size_t first_;
  std::size_t size_;
  std::vector<T> host_;
  std::shared_ptr<T> on_gpu_;
};

}  // namespace sumac::test
