#include <fmt/core.h>

#include "sumac/backend/gpu/lines.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

/// How many squares of `count` side by side fill one access.
i64 run_of(const DistanceStep& step, i64 count) {
  auto run = static_cast<i64>(Backend::kAlignment / size_of(step.how.type));
  while (count % run != 0) run /= 2;
  return run;
}

DistanceLaunch launch_of(const DistanceStep& step, const Frame& frame) {
  const Band pixels = step.shape.pixels_in(frame.band);
  const auto at = [&](Slot slot, DType type) {
    return slot == kNoSlot ? nullptr : frame.slots[slot].origin + pixels.first * size_of(type);
  };
  Lines lines = lines_along(step.shape, step.how.axis);
  lines.outer = pixels.count / (lines.length * lines.inner);
  return {lines,
          step.how.weight,
          step.how.unit,
          at(step.given, step.how.type),
          at(step.squares, step.how.type),
          at(step.steps, DType::I32),
          at(step.lengths, DType::F32),
          nullptr,
          nullptr};
}

Task along_rows(Device& device, const DistanceStep& step) {
  Source source("distance", step.shape);
  add_test_kernel(source, step.tests, step.shape);
  source.add_kernel("rows", kThreads, "DistanceLaunch",
                    fmt::format("search_rows<{}, {}>", name_of(step.how.type), run_of(step, step.shape.width)));
  const i64 row_words = divide_up(step.shape.width, kWarp);
  const auto run = [&step, row_words, kernels = source.compile(device)](Frame& frame) {
    const Band words = Shape{row_words, step.shape.height, step.shape.depth}.pixels_in(frame.band);
    const Buffer bits = kernels.device().allocate(words.count * sizeof(u32));
    const Arguments arguments = kernels.bind(frame, step.shape);
    kernels.launch("test", divide_up(words.count, kThreads), arguments,
                   SelectLaunch{row_words, words.first, words.count, 0, 0, bits.as<u32>(), nullptr, nullptr, nullptr});
    DistanceLaunch launch = launch_of(step, frame);
    launch.given = bits.data();
    kernels.launch("rows", divide_up(launch.lines.outer, kThreads / kWarp), arguments, launch);
  };
  return {.run = run, .pixel_bytes = sizeof(u32) * static_cast<f64>(row_words) / static_cast<f64>(step.shape.width)};
}

Task across_rows(Device& device, const DistanceStep& step) {
  const i64 run = run_of(step, line_stride(step.shape, step.how.axis));
  const std::string_view square = name_of(step.how.type);
  Source source("distance", step.shape);
  source.add_kernel("near", kThreads, "DistanceLaunch",
                    fmt::format("search_near<{}, {}, {}>", square, run, step.steps != kNoSlot));
  source.add_kernel("sweep", kSweepThreads, "DistanceLaunch", fmt::format("sweep_lines<{}>", square));
  const auto run_band = [&step, run, kernels = source.compile(device)](Frame& frame) {
    DistanceLaunch launch = launch_of(step, frame);
    const i64 lines = launch.lines.outer * launch.lines.inner;
    const Buffer unsettled = kernels.device().zeros(lines);
    const Buffer stacks = kernels.device().allocate(lines * launch.lines.length * sizeof(u32));
    launch.unsettled = unsettled.as<u8>();
    launch.stacks = stacks.as<u32>();
    const Arguments arguments = kernels.bind(frame, step.shape);
    kernels.launch("near", divide_up(lines * launch.lines.length, kThreads * run), arguments, launch);
    kernels.launch("sweep", divide_up(lines, kSweepThreads), arguments, launch);
  };
  const auto length = static_cast<f64>(line_length(step.shape, step.how.axis));
  return {.run = run_band, .grain = step.grain(), .pixel_bytes = sizeof(u32) + 1 / length};
}

}  // namespace

Task prepare_step(Device& device, const DistanceStep& step) {
  return step.how.axis == Axis::X ? along_rows(device, step) : across_rows(device, step);
}

}  // namespace sumac::gpu
