#include "sumac/engine/devices.hpp"

#include <mutex>

#include "sumac/backend/cpu/backend.hpp"

namespace sumac {

using Choice = DeviceRequest::Choice;

Devices::Devices(const DeviceRequest& request, MakeGpu make_gpu, Warn warn)
    : request_(request), make_gpu_(std::move(make_gpu)), warn_(std::move(warn)), cpu_(cpu::make_backend()) {}

bool Devices::prefers_gpu(const Estimate& estimate) const {
  return request_.choice == Choice::Auto ? estimate.gpu < estimate.cpu : request_.choice == Choice::Cuda;
}

void Devices::start_gpu() {
  if (gpu_.valid()) return;
  gpu_ = std::async(std::launch::async, [this]() -> std::unique_ptr<Backend> {
    try {
      return make_gpu_(request_.ordinal);
    } catch (const DeviceMemoryError& error) {
      if (request_.choice == Choice::Cuda) throw DeviceMemoryError("{}; use --device cpu", error.what());
      warn_(fmt::format("{}; using the CPU", error.what()));
    } catch (const Error& error) {
      if (request_.choice == Choice::Cuda) throw Error("cannot use --device cuda: {}", error.what());
    }
    return nullptr;
  });
}

Backend& Devices::current() { return gpu_.valid() && !left_gpu_ && gpu_.get() ? *gpu_.get() : *cpu_; }

void Devices::run(const std::function<void(Backend&)>& work) {
  Backend& backend = current();
  if (&backend != cpu_.get()) {
    try {
      const std::shared_lock beside_others(gpu_memory_);
      return work(backend);
    } catch (const DeviceMemoryError&) {  // NOLINT(bugprone-empty-catch): it may fit by itself.
    }
    try {
      const std::scoped_lock alone(gpu_memory_);
      return work(backend);
    } catch (const DeviceMemoryError& error) {
      if (request_.choice == Choice::Cuda) throw DeviceMemoryError("{}; use --device cpu", error.what());
      if (!left_gpu_.exchange(true)) warn_(fmt::format("{}; going on with the CPU", error.what()));
    }
  }
  work(*cpu_);
}

std::string Devices::used() { return left_gpu_ ? gpu_.get()->name() + ", then cpu" : current().name(); }

}  // namespace sumac
