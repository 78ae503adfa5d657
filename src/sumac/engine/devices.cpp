#include "sumac/engine/devices.hpp"

#include <mutex>
#include <utility>

#include "sumac/backend/cpu/backend.hpp"
#include "sumac/io/output.hpp"

namespace sumac {
namespace {

using Choice = DeviceRequest::Choice;

/// Any other Error is about an input, an output or the command, and would only come again.
bool cpu_may_manage(const std::exception& failure) {
  if (dynamic_cast<const io::ClosedPipe*>(&failure) != nullptr) return false;
  return dynamic_cast<const DeviceError*>(&failure) != nullptr ||
         dynamic_cast<const MemoryLimitError*>(&failure) != nullptr || dynamic_cast<const Error*>(&failure) == nullptr;
}

[[noreturn]] void rethrow_with_remedy() {
  try {
    throw;
  } catch (const DeviceError& error) {
    throw DeviceError("{}; use --device cpu", error.what());
  }
}

}  // namespace

Devices::Devices(const DeviceRequest& request, GpuDriver driver, Warn warn)
    : request_(request), driver_(std::move(driver)), warn_(std::move(warn)), cpu_(cpu::make_backend()) {}

Estimate Devices::for_this_gpu(Estimate estimate) const {
  if (request_.choice != Choice::Auto || !prefers_gpu(estimate)) return estimate;
  try {
    estimate.gpu += std::exchange(estimate.f64_instructions, 0) / driver_.f64_rate(request_.ordinal);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): starting the GPU meets it again.
  }
  return estimate;
}

bool Devices::prefers_gpu(const Estimate& estimate) const {
  return request_.choice == Choice::Auto ? estimate.gpu < estimate.cpu : request_.choice == Choice::Cuda;
}

void Devices::start_gpu() {
  if (gpu_.valid()) return;
  // If no thread can start, the first to need the GPU makes it.
  gpu_ = std::async(std::launch::async | std::launch::deferred, [this]() -> std::unique_ptr<Backend> {
    try {
      return driver_.make_backend(request_.ordinal);
    } catch (const DeviceError& error) {
      if (request_.choice == Choice::Cuda) rethrow_with_remedy();
      warn_(fmt::format("{}; using the CPU", error.what()));
    } catch (const Error& error) {
      if (request_.choice == Choice::Cuda) throw Error("cannot use --device cuda: {}", error.what());
    }
    return nullptr;
  });
}

Backend& Devices::current() { return gpu_.valid() && !left_gpu_ && gpu_.get() ? *gpu_.get() : *cpu_; }

bool Devices::may_leave_gpu() { return request_.choice == Choice::Auto && &current() != cpu_.get(); }

void Devices::run_on_gpu(const std::function<void(Backend&)>& work) {
  try {
    const std::shared_lock beside_others(gpu_memory_);
    return work(*gpu_.get());
  } catch (const DeviceMemoryError&) {  // NOLINT(bugprone-empty-catch): it may fit by itself.
  }
  const std::scoped_lock alone(gpu_memory_);
  work(*gpu_.get());
}

void Devices::run(const std::function<void(Backend&)>& work) {
  if (&current() != cpu_.get()) {
    try {
      return run_on_gpu(work);
    } catch (const std::exception& failure) {
      if (request_.choice == Choice::Cuda) rethrow_with_remedy();
      if (!cpu_may_manage(failure)) throw;
      if (!left_gpu_.exchange(true)) warn_(fmt::format("{}; going on with the CPU", failure.what()));
    }
  }
  work(*cpu_);
}

std::string Devices::used() { return left_gpu_ ? gpu_.get()->name() + ", then cpu" : current().name(); }

}  // namespace sumac
