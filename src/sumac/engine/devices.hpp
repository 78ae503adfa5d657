// The back ends of one job, and which of them is in use.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <shared_mutex>

#include "sumac/backend/backend.hpp"
#include "sumac/engine/cost_model.hpp"

namespace sumac {

struct DeviceRequest {
  enum class Choice { Auto, Cpu, Cuda };

  Choice choice = Choice::Auto;
  int ordinal = 0;
};

/// Both throw Error if that GPU is not usable.
struct GpuDriver {
  std::function<std::unique_ptr<Backend>(int ordinal)> make_backend;
  /// Instructions a second.
  std::function<f64(int ordinal)> f64_rate;
};

class Devices {
 public:
  Devices(const DeviceRequest& request, GpuDriver driver, Warn warn);

  /// With the time that the card takes for f64. The driver is asked only if that could change what `auto` chooses.
  Estimate for_this_gpu(Estimate estimate) const;
  /// Whether the job goes to the GPU, provided that one is usable.
  bool prefers_gpu(const Estimate& estimate) const;
  /// Creates the CUDA context on another thread. It is slow.
  void start_gpu();

  Backend& cpu() { return *cpu_; }
  /// Waits for the GPU if it was started. Throws Error if it was asked for by name and is not usable.
  Backend& current();
  /// Whether work goes to a GPU that the CPU would replace if it failed. It waits as current() does.
  bool may_leave_gpu();
  /// Calls `work` with the back end in use, and perhaps again if that is a GPU and fails. Any thread may call it.
  void run(const std::function<void(Backend&)>& work);
  /// For --time.
  std::string used();

 private:
  void run_on_gpu(const std::function<void(Backend&)>& work);

  DeviceRequest request_;
  GpuDriver driver_;
  Warn warn_;
  std::unique_ptr<Backend> cpu_;
  /// It gives null where `auto` finds no GPU.
  std::shared_future<std::unique_ptr<Backend>> gpu_;
  /// Held alone by an item that did not fit beside the others.
  std::shared_mutex gpu_memory_;
  std::atomic<bool> left_gpu_ = false;
};

}  // namespace sumac
