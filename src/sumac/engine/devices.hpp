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

class Devices {
 public:
  using MakeGpu = std::function<std::unique_ptr<Backend>(int ordinal)>;

  Devices(const DeviceRequest& request, MakeGpu make_gpu, Warn warn);

  /// Whether the job goes to the GPU, provided that one is usable.
  bool prefers_gpu(const Estimate& estimate) const;
  /// Creates the CUDA context on another thread. Without this call, nothing of CUDA is loaded.
  void start_gpu();

  Backend& cpu() { return *cpu_; }
  /// Waits for the GPU if it was started. Throws Error if it was asked for by name and is not usable.
  Backend& current();
  /// Calls `work` with the back end in use, and perhaps again if GPU memory runs out. Any thread may call it.
  void run(const std::function<void(Backend&)>& work);
  /// For --time.
  std::string used();

 private:
  DeviceRequest request_;
  MakeGpu make_gpu_;
  Warn warn_;
  std::unique_ptr<Backend> cpu_;
  /// It gives null where `auto` finds no GPU.
  std::shared_future<std::unique_ptr<Backend>> gpu_;
  /// Held alone by an item that did not fit beside the others.
  std::shared_mutex gpu_memory_;
  std::atomic<bool> left_gpu_ = false;
};

}  // namespace sumac
