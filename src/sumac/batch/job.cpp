#include "sumac/batch/job.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "sumac/backend/cuda/backend.hpp"
#include "sumac/batch/batch.hpp"
#include "sumac/core/cgroups.hpp"
#include "sumac/engine/explain.hpp"

namespace sumac::batch {
namespace {

/// What --device auto takes the length of a batch in a pipe to be, which it cannot know.
constexpr i64 kAssumedFrames = 100;
/// With less, --device auto leaves the GPU alone: its driver and compiler take much of the host's memory.
constexpr u64 kLeastMemoryWithGpu = u64{1} << 30U;

/// oneTBB knows which cores the process may run on, but not for how much of the time.
f64 available_cores() {
  static const f64 cores = std::min<f64>(tbb::info::default_concurrency(), cgroup_cpu_quota());
  return cores;
}

std::vector<std::string> output_folders(const Job& job) {
  std::vector<std::string> folders;
  for (const OutputRequest& output : job.outputs) {
    if (const auto folder = Destination::folder_of(output.path)) folders.push_back(*folder);
  }
  return folders;
}

std::vector<Destination> destinations_of(const Job& job, const Items& items) {
  std::vector<Destination> destinations;
  destinations.reserve(job.outputs.size());
  for (const OutputRequest& output : job.outputs) destinations.emplace_back(output, items.has_files(), job.batch.each);
  const auto can_share = [&](const Destination& destination) {
    return destination.is_per_item() || destination.is_per_file() || (destination.is_store() && !items.is_batch());
  };
  if ((job.batch.skip_existing || job.batch.shard) && !std::ranges::all_of(destinations, can_share)) {
    throw UsageError(
        "{} needs a separate output for each image; give -o a folder/ or a name with {{{}}}, or write one image as "
        "Zarr",
        job.batch.shard ? "--shard" : "--skip-existing",
        items.is_batch() && !items.has_files() ? word_for(job.batch.each) : "stem");
  }
  if (job.chunks && !destinations.front().is_store())
    throw UsageError("--chunks is for Zarr; write to a name that ends in .zarr");
  if (std::ranges::any_of(destinations, &Destination::is_per_file))
    require_distinct_stems(items.leading_files(), "they would have one output");
  return destinations;
}

void require_local(const Plan& plan) {
  const auto whole = std::ranges::find_if_not(plan.stages, &Plan::Stage::is_local);
  if (whole == plan.stages.end()) return;
  const std::string step = std::visit([](const auto& kind) { return kind.describe(); }, whole->step);
  throw UsageError("--shard cannot share this work, since its result needs the whole image ({}); leave it out",
                   step.substr(0, step.find('\n')));
}

void print_plan(const Plan& plan, const Schedule& schedule, const Estimate& estimate, bool gpu) {
  io::Output out("-");
  out.write(explain(plan, schedule));
  out.write(fmt::format("device: {} (estimates: cpu {:.3g} s, cuda {:.3g} s)\n", gpu ? "cuda, if one is usable" : "cpu",
                        estimate.cpu, estimate.gpu));
  out.commit();
}

bool run_on_threads(const Job& job, Devices& devices, Console& console, int threads) {
  Timings timings;
  if (job.device.choice == DeviceRequest::Choice::Cuda && !job.explain) devices.start_gpu();

  const std::vector<std::string> folders = output_folders(job);
  Items items(job, folders, console.warner());
  const std::vector<Destination> destinations = destinations_of(job, items);
  const InputWatch shared_inputs(items.shared());
  Evaluator evaluator(job, items, destinations.front(), devices, timings, console.warner());
  Batch batch(job, items, shared_inputs, evaluator, console, timings);

  std::optional<FirstItem> first = batch.find_first();
  if (!first) return batch.conclude();
  // Items that --skip-existing will pass over count too, so that a resumed batch takes the same device.
  const std::shared_ptr<const Executable> on_cpu = evaluator.plan(first->opened);
  if (job.batch.shard && !items.is_batch()) require_local(on_cpu->plan());
  const bool is_auto = job.device.choice == DeviceRequest::Choice::Auto;
  const bool may_use_gpu = !is_auto || job.max_memory >= kLeastMemoryWithGpu;
  Estimate times =
      estimate(on_cpu->plan(), items.count().value_or(kAssumedFrames), std::min<f64>(threads, available_cores()));
  if (may_use_gpu) times = devices.for_this_gpu(times);
  const bool wants_gpu = may_use_gpu && devices.prefers_gpu(times);
  if (job.explain) {
    print_plan(on_cpu->plan(), evaluator.schedule(first->item, first->opened), times, wants_gpu);
    return true;
  }
  Sink sink(job, items, destinations, first->opened.work->kind);
  if (job.batch.skip_existing && !items.is_batch() && sink.has(first->item)) return true;
  if (wants_gpu && (!is_auto || items.is_batch() || evaluator.could_start_over(first->opened, sink)))
    devices.start_gpu();

  bool succeeded = true;
  if (items.is_batch()) {
    evaluator.load_shared();
    batch.run(std::move(*first), sink, devices, threads);
    succeeded = batch.conclude();
  } else {
    const Written held = evaluator.evaluate(first->item, first->opened, sink,
                                            sink.prints_to_terminal() ? nullptr : console.image_progress());
    shared_inputs.require_unchanged();
    i64 blocks_left = 0;
    timings.measure(Phase::Encode, [&] {
      sink.append(first->item, held);
      blocks_left = sink.finish(0);
    });
    if (blocks_left > 0 && !job.quiet)
      console.say(fmt::format("{}: this shard is done. The store appears when the others have done {} more blocks",
                              destinations.front().path(), blocks_left));
  }
  if (job.time) console.say(timings.report(devices.used()));
  return succeeded;
}

}  // namespace

int available_threads() { return static_cast<int>(std::ceil(available_cores())); }

bool run_job(const Job& job) {
  Console console(job.quiet);
  Devices devices(job.device, {[](int ordinal) { return cuda::make_backend(ordinal); }, cuda::f64_rate},
                  console.warner());
  return run_job(job, devices, console);
}

bool run_job(const Job& job, Devices& devices, Console& console) {
  const int threads = job.threads.value_or(available_threads());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute([&] { return run_on_threads(job, devices, console, threads); });
}

}  // namespace sumac::batch
