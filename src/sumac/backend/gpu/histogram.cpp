#include <fmt/core.h>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const HistogramStep& step) {
  const i64 histograms = std::max<i64>(std::ssize(step.firsts), 1);
  // Each one's counts must start where a plane may.
  const i64 bins = step.how.bins;
  if (histograms > 1 && bins * i64{sizeof(i64)} % Backend::kAlignment != 0)
    throw std::logic_error("histograms of an odd size");
  const i64 parts = divide_up(histograms * bins, kMostSharedBytes / sizeof(u32));
  const int run = unrolled_run(step.load, step.shape);
  const int loads = step.load.code.size() * kHistogramLoads * run <= kMostUnrolledInstructions ? kHistogramLoads : 1;

  Source source("histogram", step.shape);
  std::string firsts;
  for (const Slot slot : step.firsts) firsts += fmt::format("read_one<u64>({}, 0), ", source.plane(slot));
  source.add_text(fmt::format(R"(struct Bins {{
  static constexpr int kHistograms = {};
  static constexpr int kCount = {};
  static constexpr int kShift = {};
  u64 first[kHistograms];
  SUMAC_INLINE Bins(const Args& args) : first{{{}}} {{}}
}};
)",
                              histograms, bins, step.how.shift, firsts));
  source.add_program("Load", step.load, std::array<std::string, 1>{"code"});
  source.add_kernel("count", kHistogramThreads, "HistogramLaunch",
                    fmt::format("count_codes<{}, Bins, {}, {}, {}, Load>", name_of(step.code_type()),
                                divide_up(histograms * bins, parts), run, loads));

  const std::size_t bytes = bins * sizeof(i64);
  const auto count = [=, &device, &step, kernels = source.compile(device)](Frame& frame) {
    const Buffer& counts = frame.carried([&] { return device.zeros(histograms * bytes); });
    const Band pixels = step.shape.pixels_in(frame.band);
    const i64 groups =
        std::min(divide_up(pixels.count, i64{kHistogramThreads} * run * loads), divide_up(kHistogramBlocks, parts));
    kernels.launch("count", groups * parts, kernels.bind(frame, step.shape),
                   HistogramLaunch{pixels.first, pixels.count, static_cast<u32>(parts), counts.as<u64>()});
    for (std::size_t i = 0; frame.band.end() == step.shape.layers() && i < step.counts.size(); ++i)
      frame.fill(step.counts[i], counts.slice(i * bytes, bytes));
  };
  return {.run = count, .carried_bytes = static_cast<f64>(histograms * bytes)};
}

}  // namespace sumac::gpu
