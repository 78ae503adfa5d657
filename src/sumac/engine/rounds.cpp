#include "sumac/engine/rounds.hpp"

#include <algorithm>
#include <limits>

namespace sumac {
namespace {

constexpr i64 kFar = std::numeric_limits<i64>::max();

}  // namespace

struct Rounds::Demand {
  /// The layers that this round reads.
  i64 first = kFar;
  i64 end = -kFar;
  /// The first that this round or a later one reads, and the first that a later one does.
  i64 kept = kFar;
  i64 kept_after = kFar;

  void add(const Member::Need& need, Band work, i64 readers_layers, i64 layers) {
    // Beyond the ends a read is clamped to them, unless it wraps.
    const auto first_read = [&](i64 layer) { return std::clamp<i64>(layer - need.margin.before, 0, layers - 1); };
    if (work.first < readers_layers) kept = std::min(kept, first_read(work.first));
    if (work.end() < readers_layers) kept_after = std::min(kept_after, first_read(work.end()));
    if (work.count == 0) return;
    first = std::min(first, need.wraps ? std::max(work.first - need.margin.before, -layers) : first_read(work.first));
    end = std::max(end, std::min(work.end() + need.margin.after, need.wraps ? 2 * layers : layers));
  }
};

Rounds::Rounds(const Pass& pass, const std::vector<Band>* wanted)
    : pass_(pass), wanted_(wanted), done_(pass.members.size()) {
  if (wanted != nullptr && wanted->empty()) reached_ = pass.layers;
}

void Rounds::skip_to(i64 layer) {
  std::vector<i64> needed(done_.size(), layer);
  for (std::size_t index = done_.size(); index-- > 0;) {
    const Member& member = pass_.members[index];
    const i64 first = std::clamp<i64>(needed[index], 0, member.shape.layers() - 1);
    done_[index] = std::max(done_[index], first - (first + member.phase) % member.grain);
    for (const Member::Need& need : member.needs)
      needed[need.from] = std::min(needed[need.from], done_[index] - need.margin.before);
  }
}

i64 Rounds::next_target() {
  if (wanted_ == nullptr) return reached_ = std::min(reached_ + pass_.band, pass_.layers);
  const Band wanted = (*wanted_)[next_wanted_];
  reached_ = std::max(reached_, wanted.first);
  skip_to(reached_);
  const i64 target = reached_ = std::min(reached_ + pass_.band, wanted.end());
  if (target == wanted.end() && ++next_wanted_ == wanted_->size()) reached_ = pass_.layers;
  return target;
}

Turn Rounds::turn_of(std::size_t index, i64 target, const Demand& demand) {
  const Member& member = pass_.members[index];
  if (member.refetches) {
    const Band read = demand.first == kFar ? Band{} : Band::between(demand.first, demand.end);
    return {read, read, true};
  }
  const i64 layers = member.shape.layers();
  const i64 needed = round_up(std::max(target, demand.end) + member.phase, member.grain) - member.phase;
  const Band work = Band::between(done_[index], std::clamp(needed, done_[index], layers));
  done_[index] = work.end();
  if (pass_.backward) return {{layers - work.end(), work.count}, {layers - work.end(), work.count}, true};
  return {work, Band::between(std::min(demand.kept, work.first), work.end()), demand.kept_after >= work.end()};
}

std::vector<Turn> Rounds::next() {
  const i64 target = next_target();
  std::vector<Turn> turns(pass_.members.size());
  std::vector<Demand> demands(turns.size());
  for (std::size_t index = turns.size(); index-- > 0;) {
    const Member& member = pass_.members[index];
    turns[index] = turn_of(index, target, demands[index]);
    for (const Member::Need& need : member.needs)
      demands[need.from].add(need, turns[index].work, member.shape.layers(), pass_.members[need.from].shape.layers());
  }
  return turns;
}

}  // namespace sumac
