#include "sumac/engine/schedule.hpp"

#include <algorithm>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/core/memory_limit.hpp"
#include "sumac/engine/executable.hpp"

namespace sumac {
namespace {

using Kind = Member::Kind;

/// A band should repay the start of each step's threads, and still be in the cache for the next step.
constexpr i64 kBandPixelsAThread = 1 << 20;
constexpr f64 kBandBytesAThread = 8 << 20;
/// Nothing overlaps the reading of the first band or the writing of the last. So a pass that writes several is cut
/// into this many, if they are at most so many times thinner.
constexpr i64 kLikedRounds = 32;
constexpr i64 kMostThinning = 4;
/// On a GPU it should repay the launches and the waits.
constexpr i64 kGpuBandPixels = 8 << 20;
constexpr f64 kGpuBandBytes = 256 << 20;
/// Overlapping is not worth bands thinner than this.
constexpr i64 kFewestOverlappedPixels = 128 << 10;
/// Reading, computing and writing.
constexpr int kRoundsInFlight = 3;
/// A reader's piece that is no larger than this is one thread's work, so it is asked for one for each thread.
constexpr f64 kLargestPieceForOneThread = 8 << 20;
/// The thinnest bands may pass the limit by this much. With the program's own memory that is within 64 MB.
constexpr f64 kLeeway = 24 << 20;

class Sizer {
 public:
  Sizer(Pass& pass, const Executable& executable, std::span<const Source> sources, std::span<const Consumer> consumers)
      : pass_(pass),
        executable_(executable),
        sources_(sources),
        consumers_(consumers),
        is_host_(executable.backend().is_host()) {
    for (Member& member : pass.members) {
      layer_pixels_ = std::max(layer_pixels_, member.shape.layer_pixels());
      if (member.kind == Kind::Write) grain_ = std::max(grain_, consumers[member.index].grain);
      if (member.kind != Kind::Compute) continue;
      member.grain = task_of(member).grain;
      grain_ = std::max(grain_, member.grain);
      liked_ = std::max(liked_, task_of(member).liked_layers);
    }
  }

  Footprint size(const Limits& limits) {
    const auto fits = [&](const Footprint& need, f64 host) {
      return need.host <= host && need.device <= static_cast<f64>(limits.device_bytes);
    };
    const auto host = static_cast<f64>(limits.host_bytes);
    if (limits.band) return choose(*limits.band, kRoundsInFlight);
    const bool only_in_memory =
        std::ranges::all_of(pass_.members, [](const Member& one) { return one.kind == Kind::Compute; });
    const i64 fastest = only_in_memory ? pass_.layers : fastest_band();
    for (i64 band = fastest;; band = thinner(band)) {
      if (const Footprint need = choose(band, kRoundsInFlight); fits(need, host)) return need;
      if (band == 1 || band <= grain_ || band * layer_pixels_ <= kFewestOverlappedPixels) break;
    }

    const Footprint least = choose(1, 1);
    if (least.host > host + kLeeway) {
      const bool takes_all = std::ranges::any_of(pass_.members, [&](const Member& one) {
        return one.kind == Kind::Compute && pass_.layers > 1 && one.grain >= pass_.layers;
      });
      throw MemoryLimitError(
          "the work needs at least {} of memory{}, but the limit is {}; raise --max-memory, or take a part with --crop",
          bytes_text(least.host), takes_all ? " (steps such as distance and watershed hold the whole image)" : "",
          bytes_text(host));
    }
    if (!fits(least, least.host)) {
      throw DeviceMemoryError("the work needs at least {} of the GPU's memory, but there is {}",
                              bytes_text(least.device), bytes_text(static_cast<f64>(limits.device_bytes)));
    }
    for (i64 band = fastest;; band = thinner(band)) {
      // Where a step or a reader takes many layers at once anyway, thicker bands cost little more.
      const Footprint need = choose(band, 1);
      if (fits(need, std::max(host, std::min(1.25 * least.host, host + kLeeway)))) return need;
    }
  }

 private:
  /// For one member.
  struct Extent {
    /// How far beyond the round's band it may go, and how far before its last round's its readers may reach.
    i64 lead = 0;
    i64 trail = 0;
    /// What its planes take.
    f64 bytes = 0;
  };

  const Task& task_of(const Member& member) const { return executable_.tasks()[member.index]; }
  const Plan::SlotInfo& slot(Slot index) const { return executable_.plan().slots[index]; }

  /// For so many layers of a member's planes, with the longest lists that it could make.
  f64 bytes_of(const Member& member, i64 layers) const {
    f64 bytes = 0;
    for (const Slot index : member.slots) bytes += index == kNoSlot ? 0 : bytes_of(index, layers);
    return bytes;
  }
  f64 bytes_of(Slot index, i64 layers) const {
    const i64 held = slot(index).shape.layers() == 1 ? 1 : layers;
    return static_cast<f64>(Buffer::footprint(held * slot(index).layer_bytes()));
  }

  i64 fastest_band() const {
    const i64 threads = cpu::thread_count();
    f64 layer_bytes = 1;
    for (const Member& member : pass_.members) {
      for (const Slot index : member.slots) {
        const bool flows = index != kNoSlot && !slot(index).is_list && slot(index).shape.layers() > 1;
        layer_bytes += flows && member.kind != Kind::Write ? bytes_of(index, 1) : 0;
      }
    }
    const f64 most_bytes = is_host_ ? kBandBytesAThread * static_cast<f64>(threads) : kGpuBandBytes;
    const i64 by_pixels = (is_host_ ? kBandPixelsAThread * threads : kGpuBandPixels) / layer_pixels_;
    i64 band = std::min(by_pixels, static_cast<i64>(most_bytes / layer_bytes));
    const bool writes = std::ranges::count(pass_.members, Kind::Write, &Member::kind) > 0;
    if (is_host_ && writes && pass_.layers >= 2 * band)
      band = std::min(band, std::max(pass_.layers / kLikedRounds, by_pixels / kMostThinning));
    band = std::max(band, liked_);
    // The last band should not be much thinner than the others.
    const i64 rounds = std::max<i64>(pass_.layers / band, 1);
    return std::min(round_up(divide_up(pass_.layers, rounds), grain_), pass_.layers);
  }

  i64 thinner(i64 band) const {
    const i64 less = band * 3 / 4;
    return std::max<i64>(less > grain_ ? less / grain_ * grain_ : band > grain_ ? grain_ : less, 1);
  }

  Footprint choose(i64 band, int rounds_in_flight) {
    pass_.band = band;
    pass_.rounds_in_flight = static_cast<int>(std::min<i64>(rounds_in_flight, divide_up(pass_.layers, band)));
    const bool skips = std::ranges::any_of(consumers_, [](const Consumer& one) { return one.wanted.has_value(); });
    for (Member& member : pass_.members) {
      if (member.kind != Kind::Read || member.refetches) continue;
      member.grain = sources_[member.index].reader->grain;
      const bool shares = rounds_in_flight > 1 && !skips && bytes_of(member, member.grain) <= kLargestPieceForOneThread;
      const i64 pieces = shares ? cpu::thread_count() : 1;
      if (band < pieces * member.grain) member.grain *= pieces;
    }
    return footprint();
  }

  std::vector<Extent> extents() const {
    std::vector<Extent> all(pass_.members.size());
    for (std::size_t index = all.size(); index-- > 0;) {
      const Member& member = pass_.members[index];
      Extent& own = all[index];
      const bool in_step = pass_.band % member.grain == 0 && member.phase == 0;
      own.lead = in_step ? round_up(own.lead, member.grain) : own.lead + member.grain - 1;
      const i64 most = member.shape.layers() + (member.refetches ? own.lead + own.trail : 0);
      own.bytes = bytes_of(member, std::min(pass_.band + own.lead + own.trail, most));
      for (const Member::Need& need : member.needs) {
        all[need.from].lead = std::max(all[need.from].lead, own.lead + need.margin.after);
        all[need.from].trail = std::max(all[need.from].trail, need.margin.before);
      }
    }
    return all;
  }

  Footprint footprint() const {
    const std::vector<Extent> all = extents();
    const bool one_round = pass_.band >= pass_.layers;
    const auto keeps = [&](std::size_t index) {
      return !one_round && !pass_.members[index].refetches && all[index].lead + all[index].trail > 0;
    };
    const auto layers_of = [&](std::size_t index) {
      return std::min(pass_.band + all[index].lead + all[index].trail, pass_.members[index].shape.layers());
    };
    // In the back end's memory: what stays through the pass, and what comes and goes within a round.
    f64 staying = pass_.whole_bytes;
    f64 passing = 0;
    f64 most_passing = 0;
    f64 on_host = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Member& member = pass_.members[index];
      const f64 bytes = all[index].bytes;
      if (member.kind == Kind::Compute) {
        const Task& task = task_of(member);
        staying += task.carried_bytes + (keeps(index) ? bytes : 0);
        passing += bytes;
        const auto pixels = static_cast<f64>(layers_of(index) * member.shape.layer_pixels());
        most_passing = std::max(most_passing, passing + task.fixed_bytes + task.pixel_bytes * pixels);
        if (keeps(index)) passing -= bytes;
        for (const Slot spilled : member.spilled)
          on_host += pass_.rounds_in_flight * bytes_of(spilled, layers_of(index));
      } else if (member.kind == Kind::Write) {
        // On the CPU, this round's are the steps' own planes.
        on_host += static_cast<f64>(consumers_[member.index].working_bytes);
        on_host += (pass_.rounds_in_flight - (is_host_ ? 1 : 0)) * bytes;
      } else {
        const i64 ahead = divide_up((pass_.rounds_in_flight - 1) * pass_.band, std::max(member.grain, pass_.band));
        const i64 copies =
            std::min(1 + ahead + (keeps(index) ? 1 : 0), divide_up(member.shape.layers() + member.phase, member.grain));
        staying += static_cast<f64>(copies) * bytes;
        on_host += is_host_ ? 0 : bytes;
        if (member.kind == Kind::Read) on_host += static_cast<f64>(sources_[member.index].reader->working_bytes);
      }
      for (const auto& [used, from] : member.last_uses) {
        if (from >= 0 && pass_.members[from].kind == Kind::Compute && !keeps(from))
          passing -= bytes_of(used, layers_of(from));
      }
    }
    const f64 own = staying + most_passing;
    return is_host_ ? Footprint{own + on_host, 0} : Footprint{on_host, own};
  }

  Pass& pass_;
  const Executable& executable_;
  std::span<const Source> sources_;
  std::span<const Consumer> consumers_;
  bool is_host_;
  i64 layer_pixels_ = 1;
  i64 grain_ = 1;
  i64 liked_ = 1;
};

/// Whether a step gathers a list whose length nothing bounds.
bool gathers_a_list(const Plan& plan) { return std::ranges::any_of(plan.slots, &Plan::SlotInfo::is_whole_list); }

}  // namespace

Footprint size_bands(Pass& pass, const Executable& executable, std::span<const Source> sources,
                     std::span<const Consumer> consumers, const Limits& limits) {
  return Sizer(pass, executable, sources, consumers).size(limits);
}

Schedule make_schedule(const Executable& executable, std::span<const Source> sources,
                       std::span<const Consumer> consumers, const Limits& limits) {
  const Plan& plan = executable.plan();
  const bool is_host = executable.backend().is_host();
  const auto sized = [&](Passes passes) {
    Schedule schedule{std::move(passes), limits, {}};
    if (gathers_a_list(plan)) schedule.limits.host_bytes /= 2;
    for (Pass& pass : schedule.passes) {
      const Footprint need = size_bands(pass, executable, sources, consumers, schedule.limits);
      schedule.peak = {std::max(schedule.peak.host, need.host), std::max(schedule.peak.device, need.device)};
    }
    const f64 spare = static_cast<f64>(limits.host_bytes) + kLeeway - schedule.peak.host;
    if (limits.host_bytes != Limits::kNone) schedule.spare_bytes = static_cast<u64>(std::max(spare, kLeeway / 4));
    return schedule;
  };

  Passes in_memory = make_passes(plan, sources, consumers, is_host, false);
  if (!in_memory.could_spill) return sized(std::move(in_memory));
  const f64 room = static_cast<f64>(is_host ? limits.host_bytes : limits.device_bytes) / 2;
  if (std::ranges::all_of(in_memory.passes, [&](const Pass& pass) { return pass.whole_bytes <= room; })) {
    try {
      return sized(std::move(in_memory));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may fit with less kept.
    }
  }
  return sized(make_passes(plan, sources, consumers, is_host, true));
}

}  // namespace sumac
