#include "sumac/engine/run.hpp"

#include <algorithm>

#include "sumac/core/interruption.hpp"
#include "sumac/engine/overlap.hpp"
#include "sumac/engine/planes.hpp"

namespace sumac {
namespace {

using Kind = Member::Kind;

/// One round on its way through the three stages.
struct Round {
  /// Layers on the host, for a consumer or for the scratch file.
  struct Parcel {
    const Member* member;
    Slot spilled;
    Band layers;
    std::vector<Buffer> planes;
  };

  std::vector<Turn> turns;
  /// For each member that fetches.
  std::map<std::size_t, std::vector<View>> fetched;
  std::vector<Parcel> parcels;
  bool is_last = false;
  f64 progress = 0;
};

/// What a pass is worth in the progress of the run.
f64 weight_of(const Pass& pass) { return pass.layers > 1 ? 1 : 1e-6; }

class Run {
 public:
  Run(const Executable& executable, const Schedule& schedule, std::span<const Source> sources,
      std::span<const Consumer> consumers, const RunOptions& options)
      : executable_(executable),
        plan_(executable.plan()),
        backend_(executable.backend()),
        schedule_(schedule),
        sources_(sources),
        consumers_(consumers),
        options_(options),
        planes_(executable, schedule, sources, options.timings),
        carries_(plan_.stages.size()) {
    frame_.slots.resize(plan_.slots.size());
    frame_.spare_bytes = schedule.spare_bytes;
    if (plan_.tallies > 0) frame_.tallies = backend_.zeros(plan_.tallies * sizeof(u64));
    for (std::size_t i = 0; i < options.targets.size(); ++i) {
      View& target = frame_.slots[plan_.outputs[i]] = options.targets[i];
      target.layers = {0, plan_.slots[plan_.outputs[i]].shape.layers()};
    }
    take_whole_sources();
  }

  std::vector<Buffer> to_end() {
    for (const Pass& pass : schedule_.passes) all_weight_ += weight_of(pass);
    for (const Pass& pass : schedule_.passes) {
      const std::optional<Pass> widened = with_known_margins(pass);
      go_through(widened ? *widened : pass);
      done_weight_ += weight_of(pass);
    }
    report(options_.warn);

    std::size_t taken = 0;
    for (const Consumer& consumer : consumers_) taken += consumer.outputs;
    std::vector<Buffer> results;
    results.reserve(plan_.outputs.size() - taken);
    for (const Slot slot : std::span(plan_.outputs).subspan(taken)) results.push_back(frame_.slots[slot].memory);
    return results;
  }

 private:
  void take_whole_sources() {
    auto slots = plan_.inputs.begin();
    for (int index = 0; index < std::ssize(sources_); ++index) {
      const Source& source = sources_[index];
      const std::span<const Slot> own(std::exchange(slots, slots + static_cast<i64>(source.size())), source.size());
      std::vector<View> read;
      if (std::ranges::count(schedule_.preloaded, index) > 0) {
        const Shape& shape = source.reader->info.shape;
        const Band all{0, shape.layers()};
        read = planes_.fetch({.kind = Kind::Read, .index = index, .shape = shape, .slots = {own.begin(), own.end()}},
                             {all, all});
      }
      const std::vector<View>& whole = source.reader == nullptr ? source.planes : read;
      for (std::size_t i = 0; i < whole.size(); ++i) {
        if (own[i] != kNoSlot) frame_.slots[own[i]] = planes_.adopt(own[i], whole[i], plan_.slots[own[i]].strided);
      }
    }
  }

  /// Where a margin depends on the samples, the pass with that margin and bands to suit it.
  std::optional<Pass> with_known_margins(const Pass& pass) {
    const auto is_unknown = [](const Member::Need& need) { return need.wider != kNoSlot; };
    const auto has_unknown = [&](const Member& member) { return std::ranges::any_of(member.needs, is_unknown); };
    if (pass.band >= pass.layers || std::ranges::none_of(pass.members, has_unknown)) return std::nullopt;
    Pass widened = pass;
    for (Member& member : widened.members) {
      for (Member::Need& need : member.needs) {
        const i64 more = is_unknown(need) ? *backend_.download(frame_.slots[need.wider].memory).as<i64>() : 0;
        need.margin = need.margin + Margin{more, more};
      }
    }
    size_bands(widened, executable_, sources_, consumers_, schedule_.limits);
    return widened;
  }

  /// The layers that a pass may keep to, if its steps are local. A stream is read to its end, which may be bad.
  const std::vector<Band>* wanted_layers(const Pass& pass) const {
    const Member& last = pass.members.back();
    const auto can_skip = [&](const Member& member) {
      if (!member.spilled.empty() || is_whole(member)) return false;
      if (member.kind != Kind::Read)
        return member.kind == Kind::Compute && plan_.stages[member.index].is_local() &&
               consumers_[last.index].spares_steps;
      const io::Reader& reader = *sources_[member.index].reader;
      return reader.access != io::Reader::Access::Once && !reader.checks_at_end;
    };
    if (last.kind != Kind::Write || !consumers_[last.index].wanted) return nullptr;
    return std::all_of(pass.members.begin(), pass.members.end() - 1, can_skip) ? &*consumers_[last.index].wanted
                                                                               : nullptr;
  }

  bool is_whole(const Member& member) const {
    return std::ranges::any_of(member.slots,
                               [&](Slot slot) { return slot != kNoSlot && schedule_.homes[slot] == Home::Memory; });
  }

  void go_through(const Pass& pass) {
    // The first stage fills these while the second changes the frame.
    std::map<std::size_t, std::vector<View>> whole_inputs;
    for (std::size_t index = 0; index < pass.members.size(); ++index) {
      const Member& member = pass.members[index];
      if (member.kind != Kind::Read || !is_whole(member)) continue;
      for (const Slot slot : member.slots)
        whole_inputs[index].push_back(slot == kNoSlot ? View() : (frame_.slots[slot] = planes_.allocate_whole(slot)));
    }
    // A GPU keeps only one thread's work in order.
    const bool changes_thread = pass.rounds_in_flight > 1;
    if (changes_thread) backend_.finish();

    Rounds rounds(pass, wanted_layers(pass));
    std::vector<Round> under_way(pass.rounds_in_flight);
    const auto fetch = [&](int place) {
      if (rounds.is_over()) return false;
      Round& round = under_way[place];
      round.turns = rounds.next();
      round.is_last = rounds.is_over();
      round.progress = rounds.progress();
      for (std::size_t index = 0; index < pass.members.size(); ++index) {
        const Member& member = pass.members[index];
        if ((member.kind != Kind::Read && member.kind != Kind::Reload) || round.turns[index].work.count == 0) continue;
        if (const auto whole = whole_inputs.find(index); whole != whole_inputs.end())
          planes_.fetch(member, round.turns[index], whole->second);
        else
          round.fetched[index] = planes_.fetch(member, round.turns[index]);
      }
      return true;
    };
    const auto work = [&](int place) {
      compute(pass, under_way[place]);
      if (changes_thread) measure(options_.timings, Phase::Compute, [&] { backend_.finish(); });
    };
    overlap(pass.rounds_in_flight, fetch, work, [&](int place) { deliver(pass, under_way[place]); });
    // The next pass has bands of other sizes.
    if (pass.band < pass.layers && &pass != &schedule_.passes.back()) Buffer::release_idle();
  }

  void compute(const Pass& pass, Round& round) {
    for (std::size_t index = 0; index < pass.members.size(); ++index) {
      Interruptible::ask();
      const Member& member = pass.members[index];
      const Turn& turn = round.turns[index];
      if (auto fetched = round.fetched.extract(index)) {
        for (std::size_t i = 0; i < member.slots.size(); ++i) {
          if (member.slots[i] != kNoSlot) renew(member.slots[i], std::move(fetched.mapped()[i]), turn);
        }
      } else if (member.kind == Kind::Compute && turn.work.count > 0) {
        measure(options_.timings, Phase::Compute, [&] { run_step(member, round, turn); });
        for (const Slot slot : member.spilled)
          round.parcels.push_back({&member, slot, turn.work, {on_host(slot, turn.work)}});
      } else if (member.kind == Kind::Write && turn.work.count > 0) {
        round.parcels.push_back({&member, kNoSlot, turn.work, {}});
        for (const Slot slot : member.slots) round.parcels.back().planes.push_back(on_host(slot, turn.work));
      }
      for (const Member::LastUse& use : member.last_uses) {
        if (is_spent(use, round)) frame_.slots[use.slot] = {};
      }
    }
    const auto is_output = [](const Round::Parcel& parcel) { return parcel.spilled == kNoSlot; };
    if (std::ranges::any_of(round.parcels, is_output) && is_bound_to_fail()) std::erase_if(round.parcels, is_output);
  }

  static bool is_spent(const Member::LastUse& use, const Round& round) {
    return round.is_last || (use.from >= 0 && round.turns[use.from].spent);
  }

  void renew(Slot slot, View fresh, const Turn& turn) {
    planes_.keep_earlier(slot, fresh, frame_.slots[slot], turn.work.first);
    frame_.slots[slot] = std::move(fresh);
  }

  void run_step(const Member& member, const Round& round, const Turn& turn) {
    const Plan::Stage& stage = plan_.stages[member.index];
    const Flow& flow = stage.flow;
    const bool ends = flow.backward ? turn.work.first == 0 : turn.work.end() == flow.shape.layers();
    for (const Slot slot : flow.writes) {
      View& view = frame_.slots[slot];
      const bool whole = flow.ends_last || schedule_.homes[slot] == Home::Memory;
      if (flow.rows != kNoSlot) {
        view = View::list(backend_.allocate(frame_.slots[flow.rows].list_rows() * size_of(plan_.slots[slot].type)));
      } else if ((whole && view.origin != nullptr) || (flow.ends_last && !ends)) {
        continue;
      } else if (const View* spent = replaceable(member, round, slot, whole ? Band{0, flow.shape.layers()} : turn.held);
                 spent != nullptr && spent->layers == turn.work) {
        view = *spent;
      } else if (whole) {
        view = planes_.allocate_whole(slot);
      } else {
        renew(slot, planes_.allocate(slot, turn.held), turn);
      }
    }
    frame_.band = turn.work;
    frame_.carry = &carries_[member.index];
    executable_.tasks()[member.index].run(frame_);
    if (ends) carries_[member.index].reset();
    if (options_.timings != nullptr) backend_.finish();
  }

  /// A view of `layers` that the step reads and may write `slot` over, since nothing else needs it.
  const View* replaceable(const Member& member, const Round& round, Slot slot, Band layers) const {
    const auto& in_place_of = plan_.stages[member.index].in_place_of;
    const auto source = in_place_of.find(slot);
    if (source == in_place_of.end() || schedule_.homes[source->second] == Home::Disk) return nullptr;
    const auto use = std::ranges::find(member.last_uses, source->second, &Member::LastUse::slot);
    if (use == member.last_uses.end() || !is_spent(*use, round) || std::ranges::count(plan_.inputs, use->slot) > 0)
      return nullptr;
    return frame_.slots[use->slot].layers == layers ? &frame_.slots[use->slot] : nullptr;
  }

  Buffer on_host(Slot slot, Band layers) {
    const Plan::SlotInfo& info = plan_.slots[slot];
    const View& view = frame_.slots[slot];
    const Buffer samples = info.is_list ? view.memory : view.part(layers, info.layer_bytes());
    return measure(options_.timings, Phase::Transfer, [&] { return backend_.download(samples); });
  }

  void deliver(const Pass& pass, Round& round) {
    for (Round::Parcel& parcel : std::exchange(round.parcels, {})) {
      if (parcel.spilled != kNoSlot) {
        planes_.spill(parcel.spilled, parcel.layers, parcel.planes.front());
      } else {
        measure(options_.timings, Phase::Encode,
                [&] { consumers_[parcel.member->index].take(parcel.layers, std::move(parcel.planes)); });
      }
    }
    if (options_.progress) options_.progress((done_weight_ + round.progress * weight_of(pass)) / all_weight_);
  }

  /// The run then goes on without output, so that its message has the whole image's figures.
  bool is_bound_to_fail() {
    try {
      report(nullptr);
      return false;
    } catch (const Error&) {
      return true;
    }
  }

  void report(const Warn& warn) {
    Buffer tallies;
    for (std::size_t index = 0; index < options_.checks.size(); ++index) {
      const Check& check = options_.checks[index];
      if (!warn && !check.may_fail) continue;
      if (tallies.size() == 0) tallies = backend_.download(frame_.tallies);
      std::vector<u64> values;
      for (const int counter : plan_.counters.at(index)) values.push_back(tallies.as<u64>()[counter]);
      check.report(values, warn);
    }
  }

  const Executable& executable_;
  const Plan& plan_;
  Backend& backend_;
  const Schedule& schedule_;
  std::span<const Source> sources_;
  std::span<const Consumer> consumers_;
  const RunOptions& options_;
  Planes planes_;
  Frame frame_;
  /// For each stage.
  std::vector<std::any> carries_;
  f64 all_weight_ = 0;
  f64 done_weight_ = 0;
};

}  // namespace

std::vector<Buffer> run(const Executable& executable, const Schedule& schedule, std::span<const Source> sources,
                        std::span<const Consumer> consumers, const RunOptions& options) {
  return Run(executable, schedule, sources, consumers, options).to_end();
}

}  // namespace sumac
