// Watersheds. A tile is copied out with its border and flooded in order; where that changes its faces, the tiles beyond
// them take another turn. Tiles that touch never take their turns at once.
#include <queue>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/flooding.hpp"
#include "sumac/backend/regions.hpp"

namespace sumac::cpu {
namespace {

using flood::kNone;

std::vector<Triple> neighbours_in(const FloodStep& step) {
  std::vector<Triple> offsets = step.how.neighbourhood.offsets();
  std::erase_if(offsets, [&](const Triple& offset) { return offset[2] != 0 && !step.crosses_slices(); });
  return offsets;
}

template <class Rule>
class TileFlood {
 public:
  using Ground = typename Rule::Ground;
  using Value = typename Rule::Value;

  TileFlood(const FloodStep& step, const Ground* grounds, Value* values)
      : step_(step), offsets_(neighbours_in(step)), all_grounds_(grounds), all_values_(values) {}

  /// Gives the faces that changed. After a tile's first turn, only its border has anything new to offer.
  u32 run(const Region& tile, bool is_first_turn) {
    if (!copy_in(tile)) return 0;
    const auto cells = static_cast<u32>(values_.size());
    for (u32 cell = slack_; cell < cells - slack_; ++cell) {
      if (grounds_[cell] != kNone<Ground> && values_[cell] != kNone<Value> && (is_first_turn || faces_[cell] == 0))
        spread_from(cell);
    }
    while (true) {
      // What is final can wait for nothing, and by spreading first it spares the queue most of the rest.
      for (std::size_t i = 0; i < final_.size(); ++i)
        spread_from(final_[i]);  // NOLINT(modernize-loop-convert): it grows.
      final_.clear();
      for (const Offer& offer : waiting_) {
        if (offer.first == values_[offer.second]) queue_.push(offer);
      }
      waiting_.clear();
      if (queue_.empty()) break;
      const auto [value, cell] = queue_.top();
      queue_.pop();
      if (value == values_[cell]) spread_from(cell);
    }
    if (changed_ != 0) {
      for_each_row(tile, [&](i64 y, i64 z) {
        std::copy_n(&values_[cell_at(tile[0].first, y, z)], tile[0].count,
                    all_values_ + Layout::of(step_.shape)(tile[0].first, y, z));
      });
    }
    return std::exchange(changed_, 0) & ~kInside;
  }

 private:
  using Offer = std::pair<Value, u32>;
  static constexpr u8 kInside = 64;

  i64 cell_at(i64 x, i64 y, i64 z) const { return slack_ + layout_(x, y, z); }

  /// Fails if no pixel could change.
  bool copy_in(const Region& tile) {
    const Layout image = Layout::of(step_.shape);
    bool is_final = true;
    for_each_row(tile, [&](i64 y, i64 z) {
      const Band row{image(tile[0].first, y, z), tile[0].count};
      for (i64 i = row.first; is_final && i < row.end(); ++i)
        is_final = Rule::is_final(all_grounds_[i], all_values_[i]);
    });
    if (is_final) return false;

    const Triple margin{1, 1, step_.crosses_slices() ? 1 : 0};
    Region room = tile;
    for (int axis = 0; axis < 3; ++axis)
      room[axis] = {tile[axis].first - margin[axis], tile[axis].count + 2 * margin[axis]};
    layout_ = Layout::of(room);
    steps_.clear();
    for (const auto& [x, y, z] : offsets_) steps_.push_back(x + y * layout_.row_pitch + z * layout_.slice_pitch);
    slack_ = static_cast<u32>(steps_.back());
    const i64 cells = pixels_in(room) + 2L * slack_;
    grounds_.assign(cells, kNone<Ground>);
    values_.assign(cells, kNone<Value>);
    faces_.assign(cells, 0);
    const Region known = widened(tile, margin, step_.shape);
    for_each_row(known, [&](i64 y, i64 z) {
      const i64 x = known[0].first;
      std::copy_n(all_grounds_ + image(x, y, z), known[0].count, &grounds_[cell_at(x, y, z)]);
      std::copy_n(all_values_ + image(x, y, z), known[0].count, &values_[cell_at(x, y, z)]);
    });
    for_each_row(tile, [&](i64 y, i64 z) {
      const auto on = [&](int axis, i64 at) { return flood::faces_at(axis, at - tile[axis].first, tile[axis].count); };
      std::fill_n(&faces_[cell_at(tile[0].first, y, z)], tile[0].count, kInside | on(1, y) | on(2, z));
      for (const i64 x : {tile[0].first, tile[0].end() - 1}) faces_[cell_at(x, y, z)] |= on(0, x);
    });
    return true;
  }

  void spread_from(u32 cell) {
    const Ground* const grounds = grounds_.data();
    Value* const values = values_.data();
    const Ground ground = grounds[cell];
    const Value value = values[cell];
    for (const i64 step : steps_) {
      const auto near = static_cast<u32>(cell + step);
      const Value offer = Rule::offer(grounds[near], ground, value);
      if (offer >= values[near] || faces_[near] == 0) continue;
      values[near] = offer;
      changed_ |= faces_[near];
      Rule::is_final(grounds[near], offer) ? final_.push_back(near) : waiting_.push_back({offer, near});
    }
  }

  const FloodStep& step_;
  std::vector<Triple> offsets_;
  const Ground* all_grounds_;
  Value* all_values_;
  /// The cells are the tile and its border, with slack at both ends for the border's neighbours.
  Layout layout_{};
  u32 slack_ = 0;
  std::vector<i64> steps_;
  std::vector<Ground> grounds_;
  std::vector<Value> values_;
  /// 0 outside the tile.
  std::vector<u8> faces_;
  u32 changed_ = 0;
  std::vector<u32> final_;
  std::vector<Offer> waiting_;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> queue_;
};

template <class Rule>
void settle(const FloodStep& step, const typename Rule::Ground* grounds, typename Rule::Value* values) {
  const Partition tiles{region_of(step.shape, {0, step.shape.layers()}),
                        step.crosses_slices() ? kDeepFloodTile : kFloodTile};
  const flood::Tiles grid{{tiles.across(0), tiles.across(1), tiles.across(2)}, step.crosses_slices()};
  enum class Turn : u8 { First, Again, None };
  std::vector<Turn> turns(tiles.count(), Turn::First);
  // By whether each of a tile's coordinates is odd.
  std::array<std::vector<i64>, 8> waiting;
  const auto enlist = [&](i64 tile) {
    const i64 row = tile / grid.count[0];
    waiting.at(tile % grid.count[0] % 2 + row % grid.count[1] % 2 * 2 + row / grid.count[1] % 2 * 4).push_back(tile);
  };
  for (i64 tile = 0; tile < tiles.count(); ++tile) enlist(tile);

  for (std::size_t colour = 0; std::ranges::any_of(waiting, [](const auto& some) { return !some.empty(); }); ++colour) {
    const std::vector<i64> now = std::exchange(waiting.at(colour % waiting.size()), {});
    std::vector<u32> faces(now.size());
    parallel_ranges(std::ssize(now), 1, [&](i64 begin, i64 end) {
      TileFlood<Rule> worker(step, grounds, values);
      for (i64 i = begin; i < end; ++i)
        faces[i] = worker.run(tiles[now[i]], std::exchange(turns[now[i]], Turn::None) == Turn::First);
    });
    for (std::size_t i = 0; i < now.size(); ++i) {
      for (int direction = 0; faces[i] != 0 && direction < flood::Tiles::kDirections; ++direction) {
        const i64 tile = grid.beyond(now[i], faces[i], direction);
        if (tile < 0 || turns[tile] != Turn::None) continue;
        turns[tile] = Turn::Again;
        enlist(tile);
      }
    }
  }
}

template <class Height>
void start_links(const FloodStep& step, const Height* levels, const bool* seeds, u64* links) {
  const Shape& shape = step.shape;
  const std::vector<Triple> offsets = neighbours_in(step);
  parallel_ranges(shape.height * shape.depth, divide_up(kTaskPixels, shape.width), [&](i64 begin, i64 end) {
    // The steps to the neighbours that exist: from any of the row's pixels, and from its two ends.
    std::array<std::vector<i64>, 3> steps;
    for (i64 row = begin; row < end; ++row) {
      for (auto& some : steps) some.clear();
      for (const auto& [dx, dy, dz] : offsets) {
        const i64 y = row % shape.height + dy;
        const i64 z = row / shape.height + dz;
        if (y < 0 || y >= shape.height || z < 0 || z >= shape.depth || (dx != 0 && shape.width == 1)) continue;
        for (int place = 0; place < 3; ++place) {
          if (place == 1 || dx != place - 1) steps.at(place).push_back(Layout::of(shape)(dx, dy, dz));
        }
      }
      for (i64 x = 0, index = row * shape.width; x < shape.width; ++x, ++index) {
        links[index] = flood::first_link(levels, seeds, index, [&](const auto& visit) {
          for (const i64 to : steps[x == 0 ? 0 : x == shape.width - 1 ? 2 : 1]) visit(index + to);
        });
      }
    }
  });
}

/// Each path is shortened once it has been walked. Whatever other threads store meanwhile is still on the way.
void follow_links(i64 pixels, const u64* links, u32* ends) {
  parallel_ranges(pixels, kTaskPixels, [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) ends[i] = static_cast<u32>(links[i]);
  });
  parallel_ranges(pixels, kTaskPixels, [ends](i64 begin, i64 end) {
    const auto next = [ends](u32 at) { return std::atomic_ref(ends[at]).load(std::memory_order_relaxed); };
    for (auto first = static_cast<u32>(begin); first < end; ++first) {
      u32 last = next(first);
      if (last == first) continue;
      while (next(last) != last) last = next(last);
      for (u32 at = first, after = next(at); after != last; at = after, after = next(at))
        std::atomic_ref(ends[at]).store(last, std::memory_order_relaxed);
    }
  });
}

template <class Height>
void flood_image(const FloodStep& step, const Frame& frame) {
  const i64 pixels = step.shape.pixels();
  const auto* const heights = reinterpret_cast<const Height*>(frame.slots[step.heights].origin);
  const auto* const seeds = reinterpret_cast<const bool*>(frame.slots[step.seeds].origin);
  const Buffer levels = Buffer::allocate(pixels * sizeof(Height));
  const Buffer links = Buffer::allocate(pixels * sizeof(u64));
  parallel_ranges(pixels, kTaskPixels, [=, out = levels.as<Height>()](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i)
      out[i] = flood::first_level(heights[i], reinterpret_cast<const u8*>(seeds)[i] != 0);
  });
  settle<flood::Levels<Height>>(step, heights, levels.as<Height>());
  start_links(step, levels.as<Height>(), seeds, links.as<u64>());
  settle<flood::Links<Height>>(step, levels.as<Height>(), links.as<u64>());
  follow_links(pixels, links.as<u64>(), reinterpret_cast<u32*>(frame.slots[step.ends].origin));
}

}  // namespace

Task task_for(const FloodStep& step) {
  return {.run =
              [&step](Frame& frame) {
                step.how.type == DType::U32 ? flood_image<u32>(step, frame) : flood_image<u64>(step, frame);
              },
          .grain = step.shape.layers(),
          .pixel_bytes = step.scratch_bytes()};
}

}  // namespace sumac::cpu
