// Distances along one axis. Each task takes some whole rows, or lines that lie side by side.
#include <cstring>

#include "sumac/backend/cpu/kernels/distances.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

template <class T = std::byte>
T* pixel_of(const Frame& frame, Slot slot, DType type, i64 index) {
  return slot == kNoSlot ? nullptr : reinterpret_cast<T*>(frame.slots[slot].origin + index * size_of(type));
}

Task along_rows(const DistanceStep& step) {
  const i64 width = step.shape.width;
  const auto run = [&step, width, tests = Routine(step.tests)](Frame& frame) {
    const Band pixels = step.shape.pixels_in(frame.band);
    parallel_ranges(pixels.count / width, divide_up(kTaskPixels, width), [&](i64 begin, i64 end) {
      Machine machine(tests, step.shape, frame);
      std::vector<u8> sites(width);
      for (i64 first = pixels.first + begin * width; first < pixels.first + end * width; first += width) {
        for (i64 x = 0; x < width; x += tests.strip) {
          const i64 count = std::min(tests.strip, width - x);
          machine.run(first + x, count);
          std::memcpy(&sites[x], machine.result(0), count);
        }
        find_row_distances(step.how, sites.data(), width, pixel_of(frame, step.squares, step.how.type, first),
                           pixel_of<i32>(frame, step.steps, DType::I32, first));
      }
    });
  };
  return {.run = run, .pixel_bytes = 1};
}

}  // namespace

Task task_for(const DistanceStep& step) {
  if (step.how.axis == Axis::X) return along_rows(step);
  const i64 length = line_length(step.shape, step.how.axis);
  const i64 stride = line_stride(step.shape, step.how.axis);
  const auto run = [&step, length, stride](Frame& frame) {
    const Band pixels = step.shape.pixels_in(frame.band);
    const i64 groups = pixels.count / (length * stride);
    const i64 share = divide_up(stride * groups, 2L * thread_count());
    const i64 width = round_up(std::min(share, kMostDistanceLines), kBlock);
    const i64 across = divide_up(stride, width);
    parallel_each(groups * across, [&](i64 task) {
      const i64 line = task % across * width;
      const i64 first = pixels.first + task / across * length * stride + line;
      find_distances(
          {step.how, std::min(width, stride - line), length, stride, pixel_of(frame, step.given, step.how.type, first),
           pixel_of(frame, step.squares, step.how.type, first), pixel_of<i32>(frame, step.steps, DType::I32, first),
           pixel_of<f32>(frame, step.lengths, DType::F32, first)});
    });
  };
  const i64 workers =
      std::min<i64>(thread_count(), step.shape.pixels() / (length * stride) * divide_up(stride, kBlock));
  return {.run = run, .grain = step.grain(), .fixed_bytes = static_cast<f64>(kDistanceBytes * length * workers)};
}

}  // namespace sumac::cpu
