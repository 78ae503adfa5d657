// Ranks in windows, tile by tile. Small boxes go through a network; large ones, and those that lack samples, slide.
#include <cstring>
#include <numeric>
#include <optional>

#include "sumac/backend/cpu/kernels/ranks.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/network.hpp"
#include "sumac/plan/percent_rank.hpp"

namespace sumac::cpu {
namespace {

/// A network on strips: first those of its samples, then those of its results, then as few more as it needs at once.
struct StripNetwork {
  explicit StripNetwork(const Network& network)
      : patch(network.patch), strips(network.samples() + static_cast<int>(network.results.size())) {
    const int first_spare = strips;
    std::vector<int> strip_of(network.samples() + 2 * network.exchanges.size(), -1);
    std::iota(strip_of.begin(), strip_of.begin() + network.samples(), 0);
    for (int strip = network.samples(); const int result : network.results) strip_of[result] = strip++;
    // Backwards, a value takes a strip at its last use and gives it up where it is made.
    std::vector<int> idle;
    for (i64 i = std::ssize(network.exchanges) - 1; i >= 0; --i) {
      const auto& [a, b, is_used] = network.exchanges[i];
      if (!is_used[0] && !is_used[1]) continue;
      const std::array made{strip_of[network.samples() + 2 * i], strip_of[network.samples() + 2 * i + 1]};
      std::ranges::copy_if(made, std::back_inserter(idle), [&](int strip) { return strip >= first_spare; });
      for (const int operand : {a, b}) {
        if (strip_of[operand] >= 0) continue;
        if (idle.empty()) idle.push_back(strips++);
        strip_of[operand] = idle.back();
        idle.pop_back();
      }
      exchanges.push_back({strip_of[a], strip_of[b], made[0], made[1]});
    }
    std::ranges::reverse(exchanges);
  }

  Shape patch;
  int strips;
  std::vector<StripExchange> exchanges;
};

struct Ranks {
  explicit Ranks(const RankStep& rank)
      : step(rank),
        load(step.load),
        store(step.store),
        kernels(rank_kernels(step.type())),
        bytes(static_cast<i64>(size_of(step.type()))),
        tile(step.how.radius[2] > 0 ? kDeepRankTile : kRankTile) {
    const i64 samples = step.box().pixels();
    if (samples > 1 && samples <= kMostNetworkSamples)
      network.emplace(rank_network(step.box(), {1, kNetworkRows}, percent_rank(samples, step.how.percent)));
    for (int axis = 0; axis < 3; ++axis) {
      const i64 radius = step.how.radius[axis];
      cell[axis] = radius == 0 ? 1 : std::max(std::min(kRankCellSide, tile[axis]), kRankCellRadii * radius);
      if (!network) tile[axis] = std::max<i64>(tile[axis] / cell[axis], 1) * cell[axis];
      tile[axis] = std::min(tile[axis], step.shape[axis]);
    }
  }

  /// A tile with its margins. A network takes whole strips and blocks, and reads outside the image too.
  Region room_for(Region region) const {
    if (!network) return widened(region, step.how.radius, step.shape);
    region[0].count = round_up(region[0].count, kExchangedBytes / bytes);
    region[1].count = round_up(region[1].count, kNetworkRows);
    // Whole cache lines on x keep the results' strips aligned.
    Triple margin = step.how.radius;
    margin[0] = round_up(margin[0], kCacheLine / bytes);
    for (int axis = 0; axis < 3; ++axis)
      region[axis] = {region[axis].first - margin[axis], region[axis].count + 2 * margin[axis]};
    return region;
  }

  /// For a part of that size, wherever it lies.
  i64 most_room(const Triple& size) const {
    Region middle;
    for (int axis = 0; axis < 3; ++axis)
      middle[axis] = {std::max<i64>(step.shape[axis] - size[axis], 0) / 2, size[axis]};
    return pixels_in(room_for(middle));
  }

  const RankStep& step;
  Routine load;
  Routine store;
  RankKernels kernels;
  i64 bytes;
  std::optional<StripNetwork> network;
  Triple tile;
  Triple cell{};
};

class RankWorker {
 public:
  RankWorker(const Ranks& ranks, const Frame& frame)
      : ranks_(ranks),
        shape_(ranks.step.shape),
        radius_(ranks.step.how.radius),
        load_(ranks.load, shape_, frame),
        store_(ranks.store, shape_, frame),
        in_(Buffer::allocate((ranks.most_room(ranks.tile) + kBlock) * ranks.bytes)),
        out_(Buffer::allocate(in_.size())),
        strips_(ranks.network ? ranks.network->strips : 0),
        spare_strips_(Buffer::allocate(strips_.size() * kExchangedBytes)) {
    load_.look_ahead(shape_.width);
    for (std::size_t i = 0; i < strips_.size(); ++i) strips_[i] = spare_strips_.data() + i * kExchangedBytes;
  }

  void run(const Region& tile) {
    layout_ = Layout::of(ranks_.room_for(tile));
    const Region samples = widened(tile, radius_, shape_);
    bool misses = false;
    for_each_strip(load_, samples, [&](i64 index, i64 count, i64 offset) {
      load_.run(index, count);
      std::memcpy(in_.data() + offset, load_.result(0), count * ranks_.bytes);
      misses = misses || (ranks_.step.how.may_miss && ranks_.kernels.has_greatest(load_.result(0), count));
    });
    if (ranks_.network) run_network(tile);
    if (ranks_.network && !misses) {
      slide_borders(tile);
    } else {
      const Partition cells{tile, ranks_.cell};
      for (i64 i = 0; i < cells.count(); ++i)
        ranks_.network && !misses_samples(cells[i]) ? slide_borders(cells[i]) : slide(cells[i]);
    }
    for_each_strip(store_, tile, [&](i64 index, i64 count, i64 offset) {
      store_.run(index, count, std::array<const std::byte*, 1>{out_.data() + offset});
    });
  }

 private:
  i64 offset_of(i64 x, i64 y, i64 z) const { return layout_(x, y, z) * ranks_.bytes; }

  template <class Visit>
  void for_each_strip(const Machine& machine, const Region& region, const Visit& visit) const {
    for_each_row(region, [&](i64 y, i64 z) {
      for (i64 x = region[0].first; x < region[0].end(); x += machine.strip())
        visit(Layout::of(shape_)(x, y, z), std::min(machine.strip(), region[0].end() - x), offset_of(x, y, z));
    });
  }

  void run_network(const Region& tile) {
    const Shape box = ranks_.step.box();
    const bool is_median = percent_rank(box.pixels(), ranks_.step.how.percent) == box.pixels() / 2;
    if (is_median && (box == Shape{3, 3} || box == Shape{5, 5})) {
      // A few rows at a time stay in L1.
      for (i64 y = tile[1].first; y < tile[1].end(); y += 2 * kNetworkRows) {
        const i64 offset = offset_of(tile[0].first, y, tile[2].first);
        ranks_.kernels.small_medians.at(radius_[0] - 1)(out_.data() + offset, in_.data() + offset, layout_.row_pitch,
                                                        tile[0].count, std::min(2 * kNetworkRows, tile[1].end() - y));
      }
      return;
    }
    const Shape& patch = ranks_.network->patch;
    for (i64 z = tile[2].first; z < tile[2].end(); ++z) {
      for (i64 y = tile[1].first; y < tile[1].end(); y += kNetworkRows) {
        for (i64 x = tile[0].first; x < tile[0].end(); x += kExchangedBytes / ranks_.bytes) {
          auto strip = strips_.begin();
          for_each_row({{{}, {y - radius_[1], patch.height}, {z - radius_[2], patch.depth}}}, [&](i64 row, i64 slice) {
            for (i64 i = 0; i < patch.width; ++i) *strip++ = in_.data() + offset_of(x - radius_[0] + i, row, slice);
          });
          for (i64 i = 0; i < kNetworkRows; ++i) *strip++ = out_.data() + offset_of(x, y + i, z);
          ranks_.kernels.exchange(ranks_.network->exchanges, strips_.data());
        }
      }
    }
  }

  bool misses_samples(const Region& cell) const {
    const Region samples = widened(cell, radius_, shape_);
    bool misses = false;
    for_each_row(samples, [&](i64 y, i64 z) {
      misses = misses || ranks_.kernels.has_greatest(in_.data() + offset_of(samples[0].first, y, z), samples[0].count);
    });
    return misses;
  }

  /// The pixels whose boxes are clipped.
  void slide_borders(Region rest) {
    for (int axis = 2; axis >= 0; --axis) {
      const Band side = rest[axis];
      const i64 first = std::clamp(radius_[axis], side.first, side.end());
      const i64 end = std::clamp(shape_[axis] - radius_[axis], first, side.end());
      for (const Band border : {Band::between(side.first, first), Band::between(end, side.end())}) {
        rest[axis] = border;
        const Partition cells{rest, ranks_.cell};
        for (i64 i = 0; i < cells.count(); ++i) slide(cells[i]);
      }
      rest[axis] = Band::between(first, end);
    }
  }

  void slide(const Region& cell) {
    ranks_.kernels.slide({ranks_.step.how, cell, widened(cell, radius_, shape_), layout_, in_.data(), out_.data()},
                         scratch_);
  }

  const Ranks& ranks_;
  Shape shape_;
  Triple radius_;
  Machine load_;
  Machine store_;
  /// The tile's ordinals and its results.
  Layout layout_{};
  Buffer in_;
  Buffer out_;
  std::vector<std::byte*> strips_;
  Buffer spare_strips_;
  std::vector<u64> scratch_;
};

}  // namespace

Task task_for(const RankStep& step) {
  const Ranks ranks(step);
  const auto run = [ranks](Frame& frame) {
    const Partition tiles{region_of(ranks.step.shape, frame.band), ranks.tile};
    parallel_ranges(tiles.count(), 1, [&](i64 begin, i64 end) {
      RankWorker worker(ranks, frame);
      for (i64 tile = begin; tile < end; ++tile) worker.run(tiles[tile]);
    });
  };
  const i64 worker_bytes = 2 * ranks.bytes * ranks.most_room(ranks.tile) + kSlidingBytes * ranks.most_room(ranks.cell);
  const i64 workers =
      std::min<i64>(thread_count(), Partition{region_of(step.shape, {0, step.shape.layers()}), ranks.tile}.count());
  return {.run = run, .liked_layers = 8 * step.margin(), .fixed_bytes = static_cast<f64>(worker_bytes * workers)};
}

}  // namespace sumac::cpu
