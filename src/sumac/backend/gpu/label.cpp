#include <fmt/core.h>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"
#include "sumac/backend/seams.hpp"

namespace sumac::gpu {
namespace {

Kernels compile(Device& device, const LabelStep& step) {
  const Neighbourhood& near = step.how.neighbourhood;
  Source source("label", step.shape);
  add_test_kernel(source, step.tests, step.shape);
  for (const char* kernel : {"count_runs", "number_runs", "find_roots", "number_roots"})
    source.add_kernel(fmt::format("do_{}", kernel), kThreads, "LabelLaunch", fmt::format("{}<{}>", kernel, kThreads));
  const std::string value = step.values == kNoSlot ? "bool" : fmt::format("u{}", 8 * size_of(step.how.values));
  source.add_kernel("do_join_tiles", kThreads, "LabelLaunch",
                    fmt::format("join_tiles<{}, {}, {}, {}>", kThreads, kLabelTileWords, near.most_steps() > 1, value));
  source.add_kernel(
      "do_join_rest", kThreads, "LabelLaunch",
      fmt::format("join_rest<{}, {}, {}>", near.most_steps(), step.shape.is_volume() && near.reach_z() > 0, value));
  auto run = static_cast<i64>(Backend::kAlignment / size_of(step.how.type));
  while (step.shape.width % run != 0) run /= 2;
  source.add_kernel("paint", kThreads, "LabelLaunch", fmt::format("paint_runs<{}, {}>", name_of(step.how.type), run));
  return source.compile(device);
}

/// Room for as many runs as there could be spares a wait for their number. Only what they use is touched.
i64 most_runs_in_row(const LabelStep& step) {
  return step.values == kNoSlot ? divide_up(step.shape.width, 2) : step.shape.width;
}

Buffer label_band(const LabelStep& step, const Kernels& kernels, const Frame& frame, Band layers, u64 before) {
  Device& device = kernels.device();
  const Shape& shape = step.shape;
  const i64 row_words = divide_up(shape.width, kWarp);
  const Band words = Shape{row_words, shape.height, shape.depth}.pixels_in(layers);
  const i64 rows = words.count / row_words;
  const i64 blocks = divide_up(words.count, kThreads);
  const i64 tiles_across = divide_up(row_words, kLabelTileWords);
  const i64 most_runs = rows * most_runs_in_row(step);
  const Buffer bits = device.allocate(4 * words.count * sizeof(u32));
  const Buffer runs = device.allocate(2 * most_runs * sizeof(u32));
  const std::size_t count_bytes = (blocks + 1) * sizeof(i64);
  const Buffer counts = device.zeros(2 * count_bytes);
  const Buffer run_counts = counts.slice(0, count_bytes);
  const Buffer root_counts = counts.slice(count_bytes, count_bytes);

  const Arguments arguments = kernels.bind(frame, shape);
  kernels.launch("test", blocks, arguments,
                 SelectLaunch{row_words, words.first, words.count, 0, 0, bits.as<u32>(), nullptr, nullptr, nullptr});
  const LabelLaunch launch{.row_words = static_cast<u32>(row_words),
                           .words = static_cast<u32>(words.count),
                           .rows = static_cast<u32>(rows),
                           .height = static_cast<u32>(shape.is_volume() ? shape.height : rows),
                           .tiles_across = static_cast<u32>(tiles_across),
                           .first_pixel = shape.pixels_in(layers).first,
                           .inside = bits.as<u32>(),
                           .starts = bits.as<u32>() + words.count,
                           .has_breaks = step.values != kNoSlot,
                           .first_runs = bits.as<u32>() + 2 * words.count,
                           .unjoined = bits.as<u32>() + 3 * words.count,
                           .run_counts = run_counts.as<i64>(),
                           .root_counts = root_counts.as<i64>(),
                           .parents = runs.as<u32>(),
                           .roots = runs.as<u32>() + most_runs,
                           .values = step.values == kNoSlot ? nullptr : frame.slots[step.values].origin,
                           .labels = frame.slots[step.band_labels].origin,
                           .labels_before = before};
  kernels.launch("do_count_runs", blocks, arguments, launch);
  device.exclusive_sum(run_counts);
  kernels.launch("do_number_runs", blocks, arguments, launch);
  kernels.launch("do_join_tiles", tiles_across * divide_up(rows, kThreads / kLabelTileWords), arguments, launch);
  for (const char* kernel : {"do_join_rest", "do_find_roots"}) kernels.launch(kernel, blocks, arguments, launch);
  device.exclusive_sum(root_counts);
  for (const char* kernel : {"do_number_roots", "paint"}) kernels.launch(kernel, blocks, arguments, launch);
  return root_counts.slice(blocks * sizeof(i64), sizeof(i64));
}

}  // namespace

Task prepare_step(Device& device, const LabelStep& step) {
  const auto run = [&step, kernels = compile(device, step)](const Frame& frame, Band layers, u64 before) {
    return label_band(step, kernels, frame, layers, before);
  };
  // Four planes of words, less than a fifth for the counts, and two words for each run.
  const i64 row_bytes = (5 * divide_up(step.shape.width, kWarp) + 2 * most_runs_in_row(step)) * i64{sizeof(u32)};
  return label_in_bands(step, device, run, static_cast<f64>(row_bytes) / static_cast<f64>(step.shape.width));
}

Task prepare_step(Device& device, const RenumberStep& step) {
  Source source("label", {});
  source.add_kernel("renumber_pixels", kThreads, "RenumberLaunch", fmt::format("renumber<{}>", name_of(step.type)));
  return {[&step, kernels = source.compile(device)](Frame& frame) {
    const Band pixels = step.shape.pixels_in(frame.band);
    const View& merged = frame.slots[step.merged];
    const RenumberLaunch launch{pixels.first,
                                pixels.count,
                                frame.slots[step.band_labels].origin,
                                frame.slots[step.labels].origin,
                                merged.memory.as<u64>(),
                                frame.slots[step.numbers].memory.as<u64>(),
                                merged.list_rows()};
    if (launch.from != launch.to || launch.merged_count > 0)
      kernels.launch("renumber_pixels", divide_up(pixels.count, i64{4} * kThreads), kernels.bind(frame, step.shape),
                     launch);
  }};
}

}  // namespace sumac::gpu
