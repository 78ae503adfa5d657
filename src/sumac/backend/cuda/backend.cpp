#include "sumac/backend/cuda/backend.hpp"

#include "sumac/backend/cuda/algorithms.hpp"
#include "sumac/backend/cuda/compiler.hpp"
#include "sumac/backend/cuda/driver.hpp"
#include "sumac/backend/cuda/kernel_cache.hpp"
#include "sumac/backend/cuda/runtime.hpp"
#include "sumac/backend/gpu/device.hpp"
#include "sumac/core/error.hpp"

namespace sumac::cuda {
namespace {

/// It stays loaded for as long as the context does.
class CudaModule final : public gpu::Module {
 public:
  CudaModule(int ordinal, const std::string& code) : ordinal_(ordinal) {
    use_device(ordinal);
    driver().check(driver().load(&module_, code.data()), "loading a kernel");
  }

  void launch(const char* kernel, i64 blocks, int threads, const void* arguments,
              const void* parameters) const override {
    if (blocks > INT32_MAX) throw DeviceError("the image is too large for one launch on the GPU");
    use_device(ordinal_);
    std::array pointers{const_cast<void*>(arguments), const_cast<void*>(parameters)};
    driver().check(driver().launch(function_named(kernel), static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0,
                                   current_stream, pointers.data(), nullptr),
                   "launching a kernel");
  }

 private:
  CUfunction function_named(const char* kernel) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = functions_.find(kernel); known != functions_.end()) return known->second;
    CUfunction function = nullptr;
    driver().check(driver().find(&function, module_, kernel), "finding a kernel");
    return functions_[kernel] = function;
  }

  int ordinal_;
  CUmodule module_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<std::string, CUfunction, std::less<>> functions_;
};

int architecture_of(int ordinal) {
  return 10 * attribute_of(ordinal, cudaDevAttrComputeCapabilityMajor) +
         attribute_of(ordinal, cudaDevAttrComputeCapabilityMinor);
}

Abilities abilities_of(int ordinal) {
  return {architecture_of(ordinal), attribute_of(ordinal, cudaDevAttrMemoryPoolsSupported) != 0};
}

/// The f32 instructions that a multiprocessor finishes in a cycle, which CUDA does not tell.
int f32_lanes(int architecture) { return architecture == 60 || (architecture >= 70 && architecture <= 80) ? 64 : 128; }

class CudaDevice final : public gpu::Device {
 public:
  CudaDevice(int ordinal, const Abilities& abilities)
      : ordinal_(ordinal), architecture_(abilities.architecture), memory_(ordinal, abilities.memory_pools) {}

  std::string name() const override { return fmt::format("cuda:{}", ordinal_); }
  Buffer allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  u64 free_bytes() override { return memory_.free_bytes(); }
  void upload_into(const Buffer& to, const Buffer& host) override { memory_.upload_into(to, host); }
  Buffer download(const Buffer& device) override { return memory_.download(device); }
  void finish() override {
    use_device(ordinal_);
    wait_for_stream();
  }

  void fill(const Buffer& buffer, u8 byte) override {
    use_device(ordinal_);
    check(cudaMemsetAsync(buffer.data(), byte, buffer.size(), current_stream), "filling memory");
  }
  void copy(const Buffer& to, const Buffer& from) override {
    use_device(ordinal_);
    check(cudaMemcpyAsync(to.data(), from.data(), to.size(), cudaMemcpyDefault, current_stream), "copying memory");
  }
  void exclusive_sum(const Buffer& counts) override { cuda::exclusive_sum(memory_, counts); }
  Buffer compact(const Buffer& entries, u64 mask) override { return cuda::compact(memory_, entries, mask); }
  Buffer least_by_key(const Buffer& keys, const Buffer& ranks, const Buffer& indices) override {
    return cuda::least_by_key(memory_, keys, ranks, indices);
  }
  void sort(const Buffer& keys, const Buffer& values) override { cuda::sort(memory_, keys, values); }
  Buffer sequence(i64 first, i64 count) override { return cuda::sequence(memory_, first, count); }

 private:
  std::unique_ptr<gpu::Module> compile(const std::string& source) override {
    const std::string code = cached(kernel_cache_folder(), compilation_key(source, architecture_),
                                    [&] { return compile_kernels(source, architecture_); });
    return std::make_unique<CudaModule>(ordinal_, code);
  }

  int ordinal_;
  int architecture_;
  Memory memory_;
};

int count_devices() {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "looking for the driver");
  if (driver_version == 0) throw Error("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw Error("{}", cudaGetErrorString(status));
  return count;
}

void require_device(int ordinal) {
  const int count = count_devices();
  if (ordinal < 0 || ordinal >= count)
    throw Error("there is no GPU {}: this machine has {}, numbered from 0", ordinal, count);
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices(count_devices());
  for (int ordinal = 0; DeviceInfo & device : devices) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "describing a GPU");
    device = {properties.name, architecture_of(ordinal++), properties.totalGlobalMem};
  }
  return devices;
}

f64 f64_rate(int ordinal) {
  require_device(ordinal);
  const f64 hertz = 1e3 * attribute_of(ordinal, cudaDevAttrClockRate);
  return hertz * attribute_of(ordinal, cudaDevAttrMultiProcessorCount) * f32_lanes(architecture_of(ordinal)) /
         attribute_of(ordinal, cudaDevAttrSingleToDoublePrecisionPerfRatio);
}

std::unique_ptr<Backend> make_backend(int ordinal, std::optional<Abilities> lesser) {
  require_device(ordinal);
  return std::make_unique<CudaDevice>(ordinal, lesser.value_or(abilities_of(ordinal)));
}

}  // namespace sumac::cuda
