#include "sumac/engine/passes.hpp"

#include <algorithm>
#include <map>

#include "sumac/engine/pass_order.hpp"

namespace sumac {
namespace {

using Access = io::Reader::Access;
using Kind = Member::Kind;

/// The readers, the steps and the consumers are numbered in that order.
class Sorter {
 public:
  Sorter(const Plan& plan, std::span<const Source> sources, std::span<const Consumer> consumers)
      : plan_(plan), sources_(sources), makers_(plan.slots.size(), -1), uses_(plan.slots.size()) {
    result_.homes.assign(plan.slots.size(), Home::Bands);
    for (auto plane = plan.inputs.begin(); const Source& source : sources) {
      const auto end = plane + static_cast<i64>(source.size());
      const auto index = static_cast<int>(members_.size());
      Member member{Kind::Read, index, {}};
      member.slots.assign(std::exchange(plane, end), end);
      if (const io::Reader* reader = source.reader) {
        member.shape = reader->info.shape;
        member.grain = reader->grain;
        member.phase = reader->phase;
        member.refetches = reader->access == Access::Direct;
      }
      add(std::move(member), {});
    }
    for (int index = 0; const Plan::Stage& stage : plan.stages) {
      add({.kind = Kind::Compute, .index = index++, .shape = stage.flow.shape, .slots = stage.flow.outputs()},
          stage.flow.reads);
    }
    auto output = plan.outputs.begin();
    for (int index = 0; index < std::ssize(consumers); ++index) {
      std::vector<Slot> slots(output, output + static_cast<i64>(consumers[index].outputs));
      output += std::ssize(slots);
      std::vector<Read> reads;
      reads.reserve(slots.size());
      for (const Slot slot : slots) reads.push_back({slot});
      if (!slots.empty())
        add({.kind = Kind::Write, .index = index, .shape = plan.slots[slots.front()].shape, .slots = slots}, reads);
    }
    for (; output != plan.outputs.end(); ++output) uses_[*output].is_result = true;
  }

  Passes sort(bool is_host, bool spills) && {
    for (std::size_t source = 0; source < sources_.size(); ++source) settle_whole_source(static_cast<int>(source));
    number_passes();
    for (std::size_t index = 0; index < members_.size(); ++index) {
      if (members_[index].kind == Kind::Read) choose_source_home(static_cast<int>(index), is_host, spills);
      if (members_[index].kind == Kind::Compute) choose_step_homes(static_cast<int>(index), spills);
    }
    std::map<int, std::vector<int>> by_pass;
    for (int index = 0; index < std::ssize(members_); ++index) {
      if (members_[index].kind != Kind::Read || is_kept_source(index)) by_pass[pass_of_[index]].push_back(index);
    }
    for (const auto& [number, indices] : by_pass) result_.passes.push_back(make_pass(number, indices));
    return std::move(result_);
  }

 private:
  struct Uses {
    bool whole = false;
    /// Some step reads it out of order.
    bool scattered = false;
    bool is_result = false;
    int first_pass = std::numeric_limits<int>::max();
    int last_pass = -1;
  };

  const Flow* flow_of(int index) const {
    return members_[index].kind == Kind::Compute ? &plan_.stages[members_[index].index].flow : nullptr;
  }
  bool is_backward(int index) const {
    return flow_of(index) != nullptr && flow_of(index)->backward && members_[index].shape.layers() > 1;
  }

  void add(Member member, std::vector<Read> reads) {
    const auto index = static_cast<int>(members_.size());
    for (const Slot slot : member.slots) {
      if (member.kind != Kind::Write && slot != kNoSlot) makers_[slot] = index;
    }
    members_.push_back(std::move(member));
    for (const Read& read : reads) {
      uses_[read.slot].whole |= read.whole;
      uses_[read.slot].scattered |= read.wraps || is_backward(index);
    }
    reads_.push_back(std::move(reads));
  }

  /// The uses of all of a source's planes together.
  Uses uses_of_source(int source) const {
    Uses all;
    for (const Slot slot : members_[source].slots) {
      if (slot == kNoSlot) continue;
      const Uses& one = uses_[slot];
      all = {all.whole || one.whole, all.scattered || one.scattered, all.is_result || one.is_result,
             std::min(all.first_pass, one.first_pass), std::max(all.last_pass, one.last_pass)};
    }
    return all;
  }

  void set_source_home(int source, Home home) {
    for (const Slot slot : members_[source].slots) {
      if (slot != kNoSlot) result_.homes[slot] = home;
    }
  }

  /// One that is whole from the start belongs to no pass.
  void settle_whole_source(int source) {
    const Uses uses = uses_of_source(source);
    if (sources_[source].reader != nullptr && !uses.whole && !uses.is_result) return;
    if (sources_[source].reader != nullptr) result_.preloaded.push_back(source);
    set_source_home(source, Home::Memory);
    for (const Slot slot : members_[source].slots) {
      if (slot != kNoSlot) makers_[slot] = -1;
    }
  }

  /// Whether one pass reads it for all.
  bool is_kept_source(int source) const {
    return std::ranges::any_of(members_[source].slots, [&](Slot slot) {
      return slot != kNoSlot && makers_[slot] == source && result_.homes[slot] != Home::Bands;
    });
  }

  void number_passes() {
    std::vector<Work> works;
    for (int index = 0; index < std::ssize(members_); ++index) {
      const Member& member = members_[index];
      const Flow* flow = flow_of(index);
      const bool is_result =
          std::ranges::any_of(member.slots, [&](Slot slot) { return slot != kNoSlot && uses_[slot].is_result; });
      Work work{Work::walk_of(member.shape, is_backward(index)), Work::Timing::Late};
      if (flow != nullptr && (flow->ends_last || is_result)) work.timing = Work::Timing::Early;
      if (member.kind == Kind::Write) work.timing = Work::Timing::Last;
      for (const Read& read : reads_[index]) {
        const int from = makers_[read.slot];
        const bool scattered = read.wraps || is_backward(index);
        if (from < 0 || (scattered && members_[from].refetches)) continue;
        work.inputs.push_back(
            {from, read.whole || scattered || (flow_of(from) != nullptr && flow_of(from)->ends_last)});
      }
      works.push_back(std::move(work));
    }
    pass_of_ = passes_of(works);
    for (int index = 0; index < std::ssize(members_); ++index) {
      for (const Read& read : reads_[index]) {
        Uses& uses = uses_[read.slot];
        uses.first_pass = std::min(uses.first_pass, pass_of_[index]);
        uses.last_pass = std::max(uses.last_pass, pass_of_[index]);
      }
    }
  }

  void choose_source_home(int source, bool is_host, bool spills) {
    const Uses uses = uses_of_source(source);
    if (sources_[source].reader == nullptr || uses.whole || uses.is_result || uses.last_pass < 0) return;
    const Access access = sources_[source].reader->access;
    if (access == Access::Direct && (is_host || uses.scattered)) return;
    if (!uses.scattered) pass_of_[source] = uses.first_pass;
    if (uses.last_pass == pass_of_[source]) return;
    result_.could_spill |= !spills;
    const bool reads_again = access != Access::Once && !uses.scattered;
    set_source_home(source, !spills ? Home::Memory : reads_again ? Home::Bands : Home::Disk);
  }

  void choose_step_homes(int index, bool spills) {
    for (const Slot slot : members_[index].slots) {
      const Uses& uses = uses_[slot];
      if (!uses.is_result && uses.last_pass <= pass_of_[index]) continue;
      const bool must_be_whole = uses.is_result || uses.whole || flow_of(index)->ends_last ||
                                 plan_.slots[slot].is_list || plan_.slots[slot].shape.layers() == 1;
      result_.could_spill |= !must_be_whole && !spills;
      result_.homes[slot] = must_be_whole || !spills ? Home::Memory : Home::Disk;
    }
  }

  Pass make_pass(int number, const std::vector<int>& indices) {
    Pass pass;
    // For each slot that is made or fetched in this pass, the member that does so.
    std::map<Slot, int> givers;
    std::map<Slot, int> last_users;
    const auto join = [&](Member member) {
      const auto place = static_cast<int>(pass.members.size());
      for (const Slot slot : member.slots) {
        if (slot == kNoSlot || member.kind == Kind::Write) continue;
        givers[slot] = last_users[slot] = place;
      }
      pass.layers = std::max(pass.layers, member.shape.layers());
      pass.members.push_back(std::move(member));
    };
    for (const int index : indices) {
      Member member = members_[index];
      // What is kept is read once, in order.
      if (member.kind == Kind::Read) member.refetches = false;
      std::ranges::copy_if(member.slots, std::back_inserter(member.spilled), [&](Slot slot) {
        return member.kind != Kind::Write && slot != kNoSlot && result_.homes[slot] == Home::Disk;
      });
      pass.backward |= is_backward(index);
      for (const Read& read : reads_[index]) {
        if (!givers.contains(read.slot) && result_.homes[read.slot] != Home::Memory)
          join(fetcher_of(read.slot, number));
        const auto giver = givers.find(read.slot);
        if (giver != givers.end() && !read.whole)
          add_need(member, {giver->second, read.margin, read.wraps, read.wider});
      }
      for (const Read& read : reads_[index]) last_users[read.slot] = static_cast<int>(pass.members.size());
      join(std::move(member));
    }

    for (const auto& [slot, user] : last_users) {
      if (result_.homes[slot] != Home::Memory) {
        pass.members[user].last_uses.push_back({slot, givers.at(slot)});
      } else if (!uses_[slot].is_result && uses_[slot].last_pass <= number) {
        pass.members[user].last_uses.push_back({slot, -1});
      }
    }
    pass.whole_bytes = whole_bytes_in(number);
    return pass;
  }

  /// What brings a slot that no step of this pass makes.
  Member fetcher_of(Slot slot, int number) const {
    if (result_.homes[slot] == Home::Disk)
      return {
          .kind = Kind::Reload, .index = slot, .shape = plan_.slots[slot].shape, .refetches = true, .slots = {slot}};
    Member reader = members_[makers_[slot]];
    if (reader.kind != Kind::Read) throw std::logic_error("a plane is read before it is made");
    for (Slot& channel : reader.slots) {
      if (channel != kNoSlot && (uses_[channel].first_pass > number || uses_[channel].last_pass < number))
        channel = kNoSlot;
    }
    return reader;
  }

  static void add_need(Member& member, const Member::Need& need) {
    const auto known = std::ranges::find_if(
        member.needs, [&](const Member::Need& other) { return other.from == need.from && other.wider == need.wider; });
    if (known == member.needs.end()) return member.needs.push_back(need);
    known->margin = {std::max(known->margin.before, need.margin.before),
                     std::max(known->margin.after, need.margin.after)};
    known->wraps |= need.wraps;
  }

  /// The callers' own planes are not counted.
  f64 whole_bytes_in(int number) const {
    f64 bytes = 0;
    for (int index = 0; index < std::ssize(members_); ++index) {
      const Member& member = members_[index];
      if (member.kind == Kind::Write || (member.kind == Kind::Read && sources_[index].reader == nullptr)) continue;
      for (const Slot slot : member.slots) {
        if (slot == kNoSlot || result_.homes[slot] != Home::Memory) continue;
        const bool made = makers_[slot] < 0 || pass_of_[index] <= number;
        if (made && (uses_[slot].is_result || uses_[slot].last_pass >= number))
          bytes += static_cast<f64>(Buffer::footprint(plan_.slots[slot].bytes()));
      }
    }
    return bytes;
  }

  const Plan& plan_;
  std::span<const Source> sources_;
  std::vector<Member> members_;
  std::vector<std::vector<Read>> reads_;
  std::vector<int> pass_of_;
  /// For each slot; -1 if it is whole from the start.
  std::vector<int> makers_;
  std::vector<Uses> uses_;
  Passes result_;
};

}  // namespace

Passes make_passes(const Plan& plan, std::span<const Source> sources, std::span<const Consumer> consumers, bool is_host,
                   bool spills) {
  return Sorter(plan, sources, consumers).sort(is_host, spills);
}

}  // namespace sumac
