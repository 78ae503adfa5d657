#include "sumac/backend/cpu/fed_load.hpp"

#include <algorithm>

#include "sumac/backend/cpu/kernels/points.hpp"
#include "sumac/backend/cpu/kernels/sweeps.hpp"

namespace sumac::cpu {
namespace {

/// Takes from the program the tally with this counter, if it has one, and gives the counter or -1.
int take_tally(Program& program, int counter) {
  const auto taken =
      std::erase_if(program.tallies, [&](const Program::Tally& tally) { return tally.counter == counter; });
  return taken > 0 ? counter : -1;
}

/// Makes `value` the program's next result.
FedLoad::Source add_source(Program& load, Feed feed, int value) {
  const Instruction& instruction = load.code[value];
  load.results.push_back(value);
  return {.feed = feed,
          .sample_bytes = static_cast<i64>(size_of(feed.type)),
          .result = load.results.size() - 1,
          .plane = instruction.kind == Instruction::Kind::Load ? instruction.slot : kNoSlot};
}

Program shortened(const FoldStep& step, FedLoad::Tallies tallies, const PointChannels& points, FedLoad& fed) {
  Program load = step.load;
  load.results.clear();
  if (tallies == FedLoad::Tallies::Dropped) load.tallies.clear();
  const bool in_kernels = tallies == FedLoad::Tallies::InKernels;

  const std::vector<int>& channels = points.values;
  if (!channels.empty() && channels.size() <= kMostPointChannels) {
    fed.point_channels = static_cast<int>(channels.size());
    // The terms that read no samples of their own repeat a channel.
    for (int term = 0; term < std::ssize(step.folds); ++term) {
      const int channel = channels[std::clamp(term - 1, 0, fed.point_channels - 1)];
      fed.sources.push_back(add_source(load, {Feed::Kind::Plain, load.code[channel].type}, channel));
    }
    if (in_kernels) fed.sources.front().counter = take_tally(load, points.counter);
    return load;
  }

  auto operands = step.load.results.begin();
  for (const Fold& fold : step.folds) {
    const std::vector<FeedChoice>& choices = step.feeds[fed.sources.size()];
    const FeedChoice& best = *std::find_if(choices.begin(), choices.end() - 1, [&](const FeedChoice& choice) {
      return sweep_kernel(Sweep::Down, fold, choice.feed) != nullptr;
    });
    fed.sources.push_back(add_source(load, best.feed, best.value));
    if (in_kernels) fed.sources.back().counter = take_tally(load, best.counter);
    if (best.factor != kNoValue) load.results.push_back(best.factor);
    load.results.insert(load.results.end(), operands + 1, operands + fold.operands());
    operands += fold.operands();
  }
  return load;
}

}  // namespace

FedLoad::FedLoad(const FoldStep& step, Tallies tallies, const PointChannels& points)
    : routine(shortened(step, tallies, points, *this)) {}

}  // namespace sumac::cpu
