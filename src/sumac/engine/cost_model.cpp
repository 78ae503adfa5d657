#include "sumac/engine/cost_model.hpp"

#include <algorithm>
#include <set>

namespace sumac {
namespace {

// docs/batches.md says how these were measured.

// Nanoseconds a byte of memory traffic: for one core, and the least that all cores together reach.
constexpr f64 kCoreByte = 0.06;
constexpr f64 kMachineByte = 0.025;

// The GPU, in seconds.
constexpr f64 kGpuStartAndExit = 0.4;
constexpr f64 kGpuItem = 50e-6;
constexpr f64 kGpuStep = 20e-6;
// Nanoseconds a byte moved: for the thread that copies it through pinned memory, and for the bus.
constexpr f64 kStagingByte = 0.2;
constexpr f64 kBusByte = 0.05;
// How many CPU cores' work the GPU does.
constexpr f64 kGpuCores = 200;

f64 bytes_of(const Plan& plan, const std::vector<Slot>& slots) {
  f64 bytes = 0;
  for (const Slot slot : std::set(slots.begin(), slots.end())) {
    if (slot != kNoSlot && !plan.slots[slot].is_list) bytes += static_cast<f64>(plan.slots[slot].bytes());
  }
  return bytes;
}

}  // namespace

Estimate estimate(const Plan& plan, i64 items, int threads) {
  f64 arithmetic = 0;
  f64 traffic = 0;
  f64 latency = kGpuItem;
  for (const Plan::Stage& stage : plan.stages) {
    arithmetic += static_cast<f64>(stage.flow.shape.pixels()) *
                  std::visit([](const auto& step) { return step.cost(); }, stage.step);
    std::vector<Slot> touched = stage.flow.writes;
    for (const Read& read : stage.flow.reads) touched.push_back(read.slot);
    traffic += bytes_of(plan, touched);
    latency += kGpuStep;
  }
  const f64 core = arithmetic + traffic * kCoreByte;
  const f64 cpu = std::max(core / threads, traffic * kMachineByte);

  const f64 moved = bytes_of(plan, plan.inputs) + bytes_of(plan, plan.outputs);
  const auto copying_threads = static_cast<f64>(std::clamp<i64>(items, 1, threads));
  const f64 gpu = moved * std::max(kStagingByte / copying_threads, kBusByte) + core / kGpuCores;

  const auto count = static_cast<f64>(items);
  return {count * cpu * 1e-9, kGpuStartAndExit + count * (gpu * 1e-9 + latency)};
}

}  // namespace sumac
