#include <fmt/core.h>

#include <algorithm>

#include "sumac/backend/gpu/kernels/launch.hpp"
#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/gpu/steps.hpp"
#include "sumac/backend/gpu/tuning.hpp"

namespace sumac::gpu {
namespace {

std::string text_of(const BitOp& line) {
  switch (line.kind) {
    case BitOp::Kind::Test: return fmt::format("word.own({})", line.a);
    case BitOp::Kind::And: return fmt::format("b{} & b{}", line.a, line.b);
    case BitOp::Kind::Or: return fmt::format("b{} | b{}", line.a, line.b);
    case BitOp::Kind::Not: return fmt::format("~b{}", line.a);
    case BitOp::Kind::AnyNeighbour: break;
  }
  const Neighbourhood& near = line.neighbourhood;
  return fmt::format("word.any_neighbour<{}, {}, {}, {}, {}>({})", near.most_steps(), near.reach_z(), near.periodic[0],
                     near.periodic[1], near.periodic[2], line.a);
}

Kernels compile(Device& device, const SelectStep& step) {
  std::string lines;
  for (std::size_t i = 0; i < step.logic.size(); ++i)
    lines += fmt::format("    const u32 b{} = {};\n", i, text_of(step.logic[i]));

  Source source("select", step.shape);
  source.add_text(fmt::format(R"(struct Logic {{
  static SUMAC_INLINE u32 of(const BitWord& word) {{
{}    return b{};
  }}
}};
)",
                              lines, step.logic.size() - 1));
  add_test_kernel(source, step.tests, step.shape);
  source.add_kernel("combine", kThreads, "SelectLaunch", fmt::format("combine_bits<{}, Logic>", kThreads));
  source.add_kernel("list", kThreads, "SelectLaunch", fmt::format("list_bits<{}>", kThreads));
  return source.compile(device);
}

}  // namespace

void add_test_kernel(Source& source, const Program& tests, const Shape& shape) {
  std::vector<std::string> members(tests.results.size());
  for (std::size_t i = 0; i < members.size(); ++i) members[i] = fmt::format("test[{}]", i);
  source.add_text(fmt::format("struct Tests {{\n  bool test[{}];\n}};\n", members.size()));
  source.add_program("Load", tests, members);
  const int pixels = tested_in_flight(tests.code.size());
  int run = widest_run(tests);
  while (run > pixels || shape.width % run != 0) run = std::max(run / 4, 1);
  const int runs = std::min(pixels / run, kMostLoadsInFlight);
  source.add_kernel("test", kThreads, "SelectLaunch",
                    fmt::format("test_pixels<Tests, {}, {}, {}, Load>", members.size(), run, runs));
}

Task prepare_step(Device& device, const SelectStep& step) {
  const i64 row_words = divide_up(step.shape.width, kWarp);
  const auto run = [&device, &step, row_words, kernels = compile(device, step)](Frame& frame) {
    const Shape in_words{row_words, step.shape.height, step.shape.depth};
    const Band tested = in_words.pixels_in(widened(frame.band, step.margin(), in_words.layers()));
    const Band own = in_words.pixels_in(frame.band);
    const i64 blocks = divide_up(own.count, kThreads);
    const Buffer tests = device.allocate((step.tests.results.size() * tested.count + i64{2} * kWarp) * sizeof(u32));
    const Buffer chosen = device.allocate(own.count * sizeof(u32));
    // The count of the bands before comes first, and the entry after the last block's becomes the total.
    const Buffer counts = device.zeros((blocks + 2) * sizeof(i64));
    const Buffer total = counts.slice((blocks + 1) * sizeof(i64), sizeof(i64));
    if (step.counts) {
      Buffer& before = frame.carried([] { return Buffer(); });
      if (before.size() > 0) device.copy(counts.slice(0, sizeof(i64)), before);
      before = total;
    }
    SelectLaunch launch{
        row_words,        tested.first,         tested.count, own.first, own.count, tests.as<u32>() + kWarp,
        chosen.as<u32>(), counts.as<i64>() + 1, nullptr};

    const Arguments arguments = kernels.bind(frame, step.shape);
    kernels.launch("test", divide_up(tested.count, kThreads), arguments, launch);
    kernels.launch("combine", blocks, arguments, launch);
    device.exclusive_sum(counts);
    View& result = frame.slots[step.result];
    result = View::list(step.counts ? total : device.allocate(*device.download(total).as<i64>() * sizeof(i64)));
    if (step.counts) return;
    launch.indices = result.memory.as<i64>();
    kernels.launch("list", blocks, arguments, launch);
  };
  const auto row_bytes = static_cast<f64>((step.tests.results.size() + 2) * row_words * sizeof(u32));
  return {.run = run, .liked_layers = 8 * step.margin(), .pixel_bytes = row_bytes / static_cast<f64>(step.shape.width)};
}

}  // namespace sumac::gpu
