#include "sumac/engine/cost_model.hpp"

#include <algorithm>

namespace sumac {
namespace {

// docs/batches.md says how these were measured.

// One CPU core, in nanoseconds a pixel.
constexpr f64 kSimpleOperation = 0.06;
constexpr f64 kDivisionOrRoot = 0.15;
constexpr f64 kLibraryFunction = 5;
constexpr f64 kSlowLibraryFunction = 16;
constexpr f64 kRunningFold = 0.2;
constexpr f64 kWindowFoldAnAxis = 0.45;
// How much more each result of a fold costs where it is one of second moments.
constexpr f64 kMomentsFactor = 2.8;
constexpr f64 kPick = 4;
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

f64 cost_of(Op op) {
  switch (op) {
    case Op::Divide:
    case Op::Sqrt:
    case Op::WholePow: return kDivisionOrRoot;
    case Op::Mod:
    case Op::Atan2: return kSlowLibraryFunction;
    case Op::Pow:
    case Op::Hypot:
    case Op::Exp:
    case Op::Log:
    case Op::Log2:
    case Op::Log10:
    case Op::Sin:
    case Op::Cos:
    case Op::Tan:
    case Op::Asin:
    case Op::Acos:
    case Op::Atan: return kLibraryFunction;
    default: return kSimpleOperation;
  }
}

f64 cost_of(const Program& program) {
  f64 cost = 0;
  for (const Instruction& instruction : program.code) {
    if (instruction.kind == Instruction::Kind::Constant) continue;
    const f64 width = size_of(instruction.type) > sizeof(f32) ? 2 : 1;
    cost += width * (instruction.kind == Instruction::Kind::Scalar ? cost_of(instruction.op) : kSimpleOperation);
  }
  return cost;
}

f64 cost_of_folds(const FoldStep& step, f64 each) {
  f64 cost = cost_of(step.load);
  for (const Fold& fold : step.folds)
    cost += each * fold.results() * (fold.kind == Fold::Kind::Moments ? kMomentsFactor : 1);
  return cost;
}

// A list's length is not known ahead; most are short.
f64 cost_a_pixel(const MapStep& step) { return step.rows == kNoSlot ? cost_of(step.program) : 0; }
f64 cost_a_pixel(const FoldStep& step) { return cost_of_folds(step, kRunningFold) + cost_of(step.store); }
f64 cost_a_pixel(const ReduceStep& step) { return cost_of_folds(step, kRunningFold); }
f64 cost_a_pixel(const SelectStep& step) { return cost_of(step.tests); }
f64 cost_a_pixel(const PickStep& step) { return cost_of(step.load) + kPick; }
f64 cost_a_pixel(const WindowStep& step) {
  const auto axes = static_cast<f64>(std::ranges::count_if(step.radius, [](i64 radius) { return radius > 0; }));
  return cost_of_folds(step, axes * kWindowFoldAnAxis) + cost_of(step.store);
}

f64 bytes_of(const Plan& plan, const std::vector<Slot>& slots) {
  f64 bytes = 0;
  for (const Slot slot : slots) {
    if (slot == kNoSlot || plan.slots[slot].rows != kNoSlot) continue;
    bytes += static_cast<f64>(plan.slots[slot].shape.pixels()) * static_cast<f64>(size_of(plan.slots[slot].type));
  }
  return bytes;
}

}  // namespace

Estimate estimate(const std::vector<Plan>& plans, i64 items, int threads) {
  f64 arithmetic = 0;
  f64 traffic = 0;
  f64 latency = kGpuItem;
  for (const Plan& plan : plans) {
    for (const Plan::Stage& stage : plan.stages) {
      arithmetic += std::visit(
          [](const auto& step) { return static_cast<f64>(step.shape.pixels()) * cost_a_pixel(step); }, stage.step);
      traffic += bytes_of(plan, stage.created) + bytes_of(plan, stage.released);
      latency += kGpuStep;
    }
  }
  const f64 core = arithmetic + traffic * kCoreByte;
  const f64 cpu = std::max(core / threads, traffic * kMachineByte);

  const f64 moved = bytes_of(plans.front(), plans.front().inputs) + bytes_of(plans.back(), plans.back().outputs);
  const auto copying_threads = static_cast<f64>(std::clamp<i64>(items, 1, threads));
  const f64 gpu = moved * std::max(kStagingByte / copying_threads, kBusByte) + core / kGpuCores;

  const auto count = static_cast<f64>(items);
  return {count * cpu * 1e-9, kGpuStartAndExit + count * (gpu * 1e-9 + latency)};
}

}  // namespace sumac
