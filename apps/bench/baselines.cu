#include <dlfcn.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>

#include <string>
#include <vector>

#include "baselines.hpp"

namespace sumac::bench {
namespace {

/// Gives Thrust its temporary memory from the back end's pool, as sumac's own steps get theirs.
struct PooledAllocator {
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) { return held.emplace_back(source(bytes)).as<char>(); }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}

  const Allocate& source;
  std::vector<Buffer> held;
};

struct RowOf {
  u32 width;
  __host__ __device__ u32 operator()(u32 index) const { return index / width; }
};

struct Transposed {
  u32 width;
  u32 height;
  __host__ __device__ u32 operator()(u32 index) const { return index % height * width + index / height; }
};

template <class T>
struct Widen {
  template <class From>
  __host__ __device__ T operator()(From sample) const {
    return sample;
  }
};

template <class From, class T>
void scan_and_transpose(const From* samples, T* table, T* spare, u32 width, u32 height, const Allocate& allocate) {
  PooledAllocator allocator{allocate, {}};
  const auto policy = thrust::cuda::par_nosync(allocator).on(cudaStreamPerThread);
  const auto pass = [&](auto in, u32 columns, u32 rows) {
    const auto keys = thrust::make_transform_iterator(thrust::counting_iterator<u32>(0), RowOf{columns});
    const auto places = thrust::make_transform_iterator(thrust::counting_iterator<u32>(0), Transposed{columns, rows});
    const i64 count = i64{columns} * rows;
    thrust::inclusive_scan_by_key(policy, keys, keys + count, in, spare);
    thrust::gather(policy, places, places + count, spare, table);
  };
  pass(thrust::make_transform_iterator(samples, Widen<T>{}), width, height);
  pass(table, height, width);
}

// NPP is an optional part of the toolkit, so it is opened at run time. These mirror NppiSize and NppStreamContext.
struct NppSize {
  int width;
  int height;
};
struct NppContext {
  cudaStream_t stream;
  int device;
  int multiprocessors;
  int threads_per_multiprocessor;
  int threads_per_block;
  std::size_t shared_bytes_per_block;
  int major;
  int minor;
  unsigned stream_flags;
  int reserved;
};
using NppIntegral = int (*)(const u8* in, int in_step, i32* out, int out_step, NppSize size, i32 start, NppContext);

NppIntegral find_npp_integral() {
  const std::string name = "libnppist.so." + std::to_string(CUDART_VERSION / 1000);
  void* library = dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen(("/usr/local/cuda/lib64/" + name).c_str(), RTLD_NOW);
  return library == nullptr ? nullptr : reinterpret_cast<NppIntegral>(dlsym(library, "nppiIntegral_8u32s_C1R_Ctx"));
}

NppContext npp_context() {
  int device = 0;
  cudaDeviceProp gpu{};
  cudaGetDevice(&device);
  cudaGetDeviceProperties(&gpu, device);
  return {cudaStreamPerThread,
          device,
          gpu.multiProcessorCount,
          gpu.maxThreadsPerMultiProcessor,
          gpu.maxThreadsPerBlock,
          gpu.sharedMemPerBlock,
          gpu.major,
          gpu.minor,
          cudaStreamDefault,
          0};
}

}  // namespace

void copy_on_gpu(const Buffer& to, const Buffer& from) {
  const cudaError_t status =
      cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDeviceToDevice, cudaStreamPerThread);
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

Buffer thrust_table(const Buffer& samples, const Shape& shape, DType type, const Allocate& allocate) {
  Buffer table = allocate(shape.pixels() * size_of(type));
  const Buffer spare = allocate(table.size());
  const auto run = [&](const auto* in, auto* out) {
    scan_and_transpose(in, out, reinterpret_cast<decltype(out)>(spare.data()), static_cast<u32>(shape.width),
                       static_cast<u32>(shape.height), allocate);
  };
  if (type == DType::U32) run(samples.as<u8>(), table.as<u32>());
  if (type == DType::I64) run(samples.as<u8>(), table.as<i64>());
  if (type == DType::F64) run(samples.as<f32>(), table.as<f64>());
  return table;
}

Buffer npp_table(const Buffer& samples, const Shape& shape, const Allocate& allocate) {
  static const NppIntegral integral = find_npp_integral();
  static const NppContext context = npp_context();
  if (integral == nullptr) return {};
  const NppSize size{static_cast<int>(shape.width), static_cast<int>(shape.height)};
  const int row_bytes = (size.width + 1) * static_cast<int>(sizeof(i32));
  Buffer table = allocate(row_bytes * (shape.height + 1));
  return integral(samples.as<u8>(), size.width, table.as<i32>(), row_bytes, size, 0, context) < 0 ? Buffer() : table;
}

}  // namespace sumac::bench
