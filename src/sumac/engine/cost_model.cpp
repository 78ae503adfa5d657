#include "sumac/engine/cost_model.hpp"

#include <algorithm>
#include <set>

namespace sumac {
namespace {

// docs/benchmarks.md says how these were measured.

// Nanoseconds a byte of memory traffic: for one core, and the least that all cores together reach.
constexpr f64 kCoreByte = 0.06;
constexpr f64 kMachineByte = 0.025;

// The GPU, in seconds.
constexpr f64 kGpuStartAndExit = 0.35;
constexpr f64 kGpuItem = 50e-6;
constexpr f64 kGpuStep = 20e-6;
// Nanoseconds a byte moved: for the thread that copies it through pinned memory, and for the bus.
constexpr f64 kStagingByte = 0.2;
constexpr f64 kBusByte = 0.05;
// How many CPU cores' work the GPU does.
constexpr f64 kGpuCores = 200;

// The GPU's f64 instructions for each: an operation that it has no instruction for, and a fold's result along an axis.
constexpr f64 kDivisionOrRootInstructions = 8;
constexpr f64 kLibraryFunctionInstructions = 25;
constexpr f64 kFoldInstructions = 3;
constexpr f64 kMomentsInstructions = 12;
// And for a distance along an axis, within an ordinary object.
constexpr f64 kSearchInstructions = 40;

f64 f64_instructions_of(const Program& program) {
  f64 all = 0;
  for (const Instruction& instruction : program.code) {
    if (instruction.kind != Instruction::Kind::Scalar || instruction.op == Op::Choose) continue;
    if (instruction.type != DType::F64 && program.code[instruction.operands[0]].type != DType::F64) continue;
    const Effort effort = effort_of(instruction.op);
    all += effort == Effort::Simple           ? 1
           : effort == Effort::DivisionOrRoot ? kDivisionOrRootInstructions
                                              : kLibraryFunctionInstructions;
  }
  return all;
}

/// For a pixel.
f64 f64_instructions_of_step(const auto& step) {
  f64 all = 0;
  if constexpr (requires { step.program.code; }) all += f64_instructions_of(step.program);
  if constexpr (requires { step.tests.code; }) all += f64_instructions_of(step.tests);
  if constexpr (requires { step.load.code; }) all += f64_instructions_of(step.load);
  constexpr bool kReduces = std::is_same_v<decltype(step), const ReduceStep&>;
  if constexpr (!kReduces && requires { step.store.code; }) all += f64_instructions_of(step.store);
  if constexpr (requires { step.down_weights; }) {
    if (step.type() == DType::F64) all += static_cast<f64>(step.across_weights.size() + step.down_weights.size());
  }
  if constexpr (requires { step.how.unit; }) {
    if (step.how.type == DType::F64) all += kSearchInstructions;
    if (step.lengths != kNoSlot && step.how.unit != 1) all += kDivisionOrRootInstructions;
  }
  if constexpr (requires { step.folds; }) {
    f64 axes = 1;
    if constexpr (requires { step.radius[0]; }) axes = static_cast<f64>(3 - std::ranges::count(step.radius, 0));
    for (const Fold& fold : step.folds) {
      if (fold.type == DType::F64)
        all += axes * fold.results() * (fold.kind == Fold::Kind::Moments ? kMomentsInstructions : kFoldInstructions);
    }
  }
  return all;
}

f64 bytes_of(const Plan& plan, const std::vector<Slot>& slots) {
  f64 bytes = 0;
  for (const Slot slot : std::set(slots.begin(), slots.end())) {
    if (slot != kNoSlot && !plan.slots[slot].is_list) bytes += static_cast<f64>(plan.slots[slot].bytes());
  }
  return bytes;
}

}  // namespace

Estimate estimate(const Plan& plan, i64 items, f64 cores) {
  f64 arithmetic = 0;
  f64 in_f64 = 0;
  f64 traffic = 0;
  f64 latency = kGpuItem;
  for (const Plan::Stage& stage : plan.stages) {
    const auto pixels = static_cast<f64>(stage.flow.shape.pixels());
    arithmetic += pixels * std::visit([](const auto& step) { return step.cost(); }, stage.step);
    in_f64 += pixels * std::visit([](const auto& step) { return f64_instructions_of_step(step); }, stage.step);
    std::vector<Slot> touched = stage.flow.writes;
    for (const Read& read : stage.flow.reads) touched.push_back(read.slot);
    traffic += bytes_of(plan, touched);
    latency += kGpuStep;
  }
  const f64 core = arithmetic + traffic * kCoreByte;
  const f64 cpu = std::max(core / cores, traffic * kMachineByte);

  const f64 moved = bytes_of(plan, plan.inputs) + bytes_of(plan, plan.outputs);
  const f64 copying_threads = std::min(std::max<f64>(static_cast<f64>(items), 1), cores);
  const f64 gpu = moved * std::max(kStagingByte / copying_threads, kBusByte) + core / kGpuCores;

  const auto count = static_cast<f64>(items);
  return {count * cpu * 1e-9, kGpuStartAndExit + count * (gpu * 1e-9 + latency), count * in_f64};
}

}  // namespace sumac
