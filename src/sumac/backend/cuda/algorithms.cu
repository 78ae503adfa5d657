#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>

#include <cuda/std/functional>
#include <map>

#include "sumac/backend/cuda/algorithms.hpp"
#include "sumac/backend/cuda/runtime.hpp"
#include "sumac/backend/gpu/kernels/launch.hpp"

namespace sumac::cuda {
namespace {

/// Gives Thrust its working memory from the pool; by itself it would call cudaMalloc, which waits for the GPU.
class Scratch {
 public:
  using value_type = char;

  explicit Scratch(Memory& memory) : memory_(memory) {}

  char* allocate(std::ptrdiff_t bytes) {
    const Buffer block = memory_.allocate(bytes);
    blocks_[block.as<char>()] = block;
    return block.as<char>();
  }
  void deallocate(char* block, std::size_t /*bytes*/) { blocks_.erase(block); }

 private:
  Memory& memory_;
  std::map<char*, Buffer> blocks_;
};

template <class Work>
auto with_thrust(Memory& memory, const char* doing, const Work& work) {
  Scratch scratch(memory);
  try {
    return work(thrust::cuda::par_nosync(scratch).on(current_stream));
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), doing);
    throw;
  }
}

u64* begin(const Buffer& buffer) { return buffer.as<u64>(); }
// NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer counts bytes.
u64* end(const Buffer& buffer) { return begin(buffer) + buffer.size() / sizeof(u64); }
Buffer up_to(const Buffer& buffer, const u64* last) { return buffer.slice(0, (last - begin(buffer)) * sizeof(u64)); }

struct KeepBits {
  u64 mask;

  __host__ __device__ u64 operator()(u64 entry) const { return entry & mask; }
};

struct IsSomebody {
  __host__ __device__ bool operator()(u64 entry) const { return entry != gpu::kNobody; }
};

struct BetterPixel {
  const u64* ranks;
  u64 pixels;

  // The reduction may also combine values from beyond the last item, and discard the result.
  __host__ __device__ u64 operator()(u64 a, u64 b) const {
    if (a >= pixels || b >= pixels) return a;
    return ranks[b] < ranks[a] || (ranks[b] == ranks[a] && b < a) ? b : a;
  }
};

}  // namespace

void exclusive_sum(Memory& memory, const Buffer& counts) {
  with_thrust(memory, "summing counts",
              [&](auto policy) { thrust::exclusive_scan(policy, begin(counts), end(counts), begin(counts)); });
}

Buffer compact(Memory& memory, const Buffer& entries, u64 mask) {
  const Buffer kept = memory.allocate(entries.size());
  return with_thrust(memory, "compacting a list", [&](auto policy) {
    const auto masked = thrust::make_transform_iterator(begin(entries), KeepBits{mask});
    return up_to(kept, thrust::copy_if(policy, masked, masked + (end(entries) - begin(entries)), begin(entries),
                                       begin(kept), IsSomebody{}));
  });
}

Buffer least_by_key(Memory& memory, const Buffer& keys, const Buffer& ranks, const Buffer& indices) {
  const Buffer sorted_keys = memory.allocate(indices.size());
  return with_thrust(memory, "sorting by key", [&](auto policy) {
    thrust::gather(policy, begin(indices), end(indices), begin(keys), begin(sorted_keys));
    thrust::sort_by_key(policy, begin(sorted_keys), end(sorted_keys), begin(indices));
    const Buffer best = memory.allocate(indices.size());
    // The distinct keys are not wanted, and may overwrite the pixels' keys, which have served.
    const auto ends =
        thrust::reduce_by_key(policy, begin(sorted_keys), end(sorted_keys), begin(indices), begin(keys), begin(best),
                              ::cuda::std::equal_to<u64>{}, BetterPixel{begin(ranks), ranks.size() / sizeof(u64)});
    return up_to(best, ends.second);
  });
}

void sort(Memory& memory, const Buffer& keys, const Buffer& values) {
  with_thrust(memory, "sorting", [&](auto policy) {
    if (values.size() == 0) return thrust::sort(policy, begin(keys), end(keys));
    thrust::stable_sort_by_key(policy, begin(keys), end(keys), begin(values));
  });
}

Buffer sequence(Memory& memory, i64 first, i64 count) {
  Buffer numbers = memory.allocate(count * sizeof(i64));
  with_thrust(memory, "numbering rows",
              [&](auto policy) { thrust::sequence(policy, begin(numbers), end(numbers), static_cast<u64>(first)); });
  return numbers;
}

}  // namespace sumac::cuda
