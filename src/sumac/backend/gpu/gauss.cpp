// A Gaussian's weights are compiled in, as a window's radius is.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "sumac/backend/gpu/filter.hpp"
#include "sumac/backend/gpu/steps.hpp"

namespace sumac::gpu {
namespace {

template <class T>
std::string weights_of(const GaussStep& step) {
  const std::vector<T> across(step.across_weights.begin(), step.across_weights.end());
  const std::vector<T> down(step.down_weights.begin(), step.down_weights.end());
  T column = 0;
  T whole = 0;
  for (const T weight : down) column += weight;
  for (const T weight : across) whole = std::fma(weight, column, whole);
  return fmt::format(R"(alignas(16) __device__ constexpr {0} kAcrossWeights[] = {{{1:a}}};
alignas(16) __device__ constexpr {0} kDownWeights[] = {{{2:a}}};
struct Weights {{
  using T = {0};
  static constexpr int kAcross = {3};
  static constexpr int kDown = {4};
  static constexpr T kColumn = {6:a};
  static constexpr T kWhole = {5:a};
  static SUMAC_INLINE T across(int tap) {{ return kAcrossWeights[tap]; }}
  static SUMAC_INLINE T down(int tap) {{ return kDownWeights[tap]; }}
}};
)",
                     name_of(step.type()), fmt::join(across, ", "), fmt::join(down, ", "), step.across_radius(),
                     step.down_radius(), whole, column);
}

}  // namespace

Task prepare_step(Device& device, const GaussStep& step) {
  Source source("gauss", step.shape);
  source.add_load(step);
  source.add_store(step);
  source.add_text(step.type() == DType::F32 ? weights_of<f32>(step) : weights_of<f64>(step));
  if (step.across_radius() > method::Gauss::kWidestJointRadius) {
    source.add_kernel("rows", kThreads, "CountLaunch",
                      fmt::format("weigh_rows<Weights, {}, {}, Load, Store>", kGaussRowOutputs, stored_run(step)));
    return {[&step, kernels = source.compile(device)](Frame& frame) {
      const Band rows = Shape{1, step.shape.height, step.shape.depth}.pixels_in(frame.band);
      kernels.launch("rows", divide_up(rows.count * divide_up(step.shape.width, kGaussRowOutputs), kThreads),
                     kernels.bind(frame, step.shape), CountLaunch{rows.first, rows.count, nullptr});
    }};
  }
  const i64 widest = std::max(step.across_radius(), step.down_radius());
  const auto words = static_cast<int>(size_of(step.type()) / sizeof(u32));
  const FilterTile tile = gauss_tile(widest, words);
  source.add_kernel(
      "tiles", tile.threads, "FilterLaunch",
      fmt::format("weigh_tiles<Weights, {}, {}, {}, {}, {}, Load, Store>", tile.threads, tile.down,
                  step.down == Axis::Z, gauss_chunk(widest, words, step.load.code.size()), stored_run(step)),
      tile.blocks);
  const auto run = [&step, tile, kernels = source.compile(device)](Frame& frame) {
    launch_tiles(kernels, frame, step.shape, tile, step.down, {step.across_radius(), step.down_radius()});
  };
  return {.run = run, .liked_layers = 8 * step.margin()};
}

}  // namespace sumac::gpu
