#include <fmt/format.h>

#include <optional>

#include "sumac/backend/gpu/filter.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/network.hpp"
#include "sumac/plan/percent_rank.hpp"

namespace sumac::gpu {
namespace {

std::string function_of(const char* name, const Network& network) {
  const auto value = [&](int number) {
    return fmt::format(fmt::runtime(number < network.samples() ? "in[{}]" : "v{}"), number);
  };
  std::string lines;
  for (int made = network.samples(); const auto& [a, b, is_used] : network.exchanges) {
    for (int side = 0; side < 2; ++side, ++made) {
      if (is_used.at(side))
        lines +=
            fmt::format("    Word v{} = {}({}, {});\n", made, side == 0 ? "lesser" : "greater", value(a), value(b));
    }
  }
  for (std::size_t i = 0; i < network.results.size(); ++i)
    lines += fmt::format("    out[{}] = {};\n", i, value(network.results[i]));
  return fmt::format("  template <class Word>\n  static SUMAC_INLINE void {}(const Word* in, Word* out) {{\n{}  }}\n",
                     name, lines);
}

Source source_of(const RankStep& step, const std::string& networks = "") {
  Source source("rank", step.shape);
  source.add_load(step);
  source.add_store(step);
  const auto [x, y, z] = step.how.radius;
  source.add_text(fmt::format(R"(struct Box {{
  using T = {};
  static constexpr int kX = {}, kY = {}, kZ = {};
  static constexpr bool kMayMiss = {};
{}}};
)",
                              name_of(step.type()), x, y, z, step.how.may_miss, networks));
  return source;
}

/// The highest that fits, if the box is small enough for a network.
std::optional<FilterTile> network_tile(const RankStep& step) {
  const Shape box = step.box();
  const auto row_bytes = static_cast<i64>(kThreads * std::max(size_of(step.type()), sizeof(u32)));
  for (int down = kMostRankRows; box.pixels() <= kMostNetworkSamples && down >= kNetworkDown; down /= 2) {
    if (box.depth * (down + box.height - 1) * row_bytes <= kMostSharedBytes) return FilterTile{kThreads, down};
  }
  return std::nullopt;
}

Task by_network(Device& device, const RankStep& step, const FilterTile& tile) {
  const i64 rank = percent_rank(step.box().pixels(), step.how.percent);
  Source source = source_of(step, function_of("ranks", rank_network(step.box(), {kNetworkAcross, kNetworkDown}, rank)) +
                                      function_of("sort", sorting_network(step.box())));
  source.add_kernel("tiles", tile.threads, "FilterLaunch",
                    fmt::format("rank_tiles<Box, {}, {}, {}, {}, {}, Load, Store>", tile.threads, tile.down,
                                kNetworkAcross, kNetworkDown, stored_run(step)));
  return {[&step, tile, kernels = source.compile(device)](Frame& frame) {
    launch_tiles(kernels, frame, step.shape, tile, Axis::Y, {step.how.radius[0], step.how.radius[1]}, step.how.percent);
  }};
}

Task by_bits(Device& device, const RankStep& step) {
  Source source = source_of(step);
  source.add_kernel("planes", kThreads, "BitPlaneLaunch", "make_bit_planes<Box, Load>");
  source.add_kernel("ranks", kThreads, "BitPlaneLaunch", fmt::format("select_bits<Box, {}, Store>", kMostKeptPieces));
  const Shape box = step.box();
  const i64 own_words = divide_up(step.shape.width, kWarp);
  const i64 words = own_words + divide_up(box.width, kWarp);
  const auto word_bytes = static_cast<i64>((8 * size_of(step.type()) + 1) * sizeof(u32));
  const auto run = [=, &step, kernels = source.compile(device)](Frame& frame) {
    const Region band = region_of(step.shape, frame.band);
    const i64 rows = band[1].count + box.height - 1;
    const i64 slices = band[2].count + box.depth - 1;
    const Buffer planes = kernels.device().allocate(slices * words * rows * word_bytes);
    const BitPlaneLaunch launch{planes.as<u32>(), words, rows, slices, band[1].first, band[2].first, step.how.percent};
    const Arguments arguments = kernels.bind(frame, step.shape);
    kernels.launch("planes", divide_up(slices * words * rows, kThreads / kWarp), arguments, launch);
    kernels.launch("ranks", divide_up(band[2].count * own_words * band[1].count, kThreads / kWarp), arguments, launch);
  };
  const auto layer_bytes =
      static_cast<f64>(words * word_bytes * (step.shape.is_volume() ? step.shape.height + box.height - 1 : 1));
  return {.run = run,
          .fixed_bytes = layer_bytes * static_cast<f64>(2 * step.margin()),
          .pixel_bytes = layer_bytes / static_cast<f64>(step.shape.layer_pixels())};
}

}  // namespace

Task prepare_step(Device& device, const RankStep& step) {
  const std::optional<FilterTile> tile = network_tile(step);
  Task task = tile ? by_network(device, step, *tile) : by_bits(device, step);
  task.liked_layers = 8 * step.margin();
  return task;
}

}  // namespace sumac::gpu
