#include "sumac/engine/pass_order.hpp"

#include <algorithm>
#include <limits>

namespace sumac {
namespace {

constexpr int kWalks = 4;
constexpr int kUnbounded = std::numeric_limits<int>::max();

/// Work on one layer is done in one round, so what follows it may share its pass.
int gap_after(const Work& earlier, const Work::Input& input) {
  return earlier.walk != Work::Walk::OneLayer && (input.waits || earlier.walk == Work::Walk::Backward) ? 1 : 0;
}

int earliest(const std::vector<Work>& works, const std::vector<int>& passes, std::size_t index, int least = 0) {
  for (const Work::Input& input : works[index].inputs)
    least = std::max(least, passes[input.from] + gap_after(works[input.from], input));
  return least + (static_cast<int>(works[index].walk) + kWalks - least % kWalks) % kWalks;
}

}  // namespace

std::vector<int> passes_of(const std::vector<Work>& works) {
  std::vector<int> passes(works.size());
  int last_check = 0;
  for (std::size_t i = 0; i < works.size(); ++i) {
    const bool is_last = works[i].timing == Work::Timing::Last;
    passes[i] = earliest(works, passes, i, is_last ? last_check : 0);
    if (!is_last) last_check = std::max(last_check, passes[i]);
  }

  // Work that only counts for a check goes along with whatever it reads, so it must hold nothing back.
  std::vector<bool> is_read(works.size());
  for (const Work& work : works) {
    for (const Work::Input& input : work.inputs) is_read[input.from] = true;
  }
  const auto only_counts = [&](std::size_t i) { return !is_read[i] && works[i].timing == Work::Timing::Late; };
  int first_output = kUnbounded;
  std::vector<int> latest(works.size(), kUnbounded);
  std::vector<int> first_reader(works.size(), kUnbounded);
  for (std::size_t i = works.size(); i-- > 0;) {
    const auto walk = static_cast<int>(works[i].walk);
    if (works[i].timing == Work::Timing::Last) first_output = std::min(first_output, passes[i]);
    if (only_counts(i)) {
      const int deadline = first_output == kUnbounded ? last_check : first_output;
      passes[i] = deadline - (deadline - walk) % kWalks;
    } else if (works[i].timing == Work::Timing::Late && first_reader[i] != kUnbounded && first_reader[i] <= latest[i] &&
               first_reader[i] % kWalks == walk) {
      passes[i] = first_reader[i];
    }
    for (const Work::Input& input : works[i].inputs) {
      latest[input.from] = std::min(latest[input.from], passes[i] - gap_after(works[input.from], input));
      if (!only_counts(i)) first_reader[input.from] = std::min(first_reader[input.from], passes[i]);
    }
  }
  for (std::size_t i = 0; i < works.size(); ++i) {
    if (only_counts(i)) passes[i] = earliest(works, passes, i);
  }
  return passes;
}

}  // namespace sumac
