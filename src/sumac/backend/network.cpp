#include "sumac/backend/network.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "sumac/backend/regions.hpp"

namespace sumac {
namespace {

using Values = std::vector<int>;

class Builder {
 public:
  Builder(const Shape& box, const Shape& block)
      : box_(box),
        block_(block),
        network_{{box.width + block.width - 1, box.height + block.height - 1, box.depth + block.depth - 1}} {}

  Network ranks(i64 rank) && {
    network_.results.resize(block_.pixels());
    select({{{0, block_.width}, {0, block_.height}, {0, block_.depth}}}, {}, {}, rank);
    return finished();
  }

  Network order() && {
    network_.results = sorted(common_to({{{0, 1}, {0, 1}, {0, 1}}}));
    return finished();
  }

 private:
  /// Asked for the same two values again, it adds nothing. That is all the sharing there is.
  int exchange(int a, int b) {
    const int next = network_.samples() + 2 * static_cast<int>(network_.exchanges.size());
    const auto [entry, is_new] = lesser_of_.try_emplace(std::minmax(a, b), next);
    if (is_new) network_.exchanges.push_back({a, b});
    return entry->second;
  }

  /// Batcher's odd-even merge.
  Values merged(const Values& a, const Values& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    if (a.size() == 1 && b.size() == 1) {
      const int lesser = exchange(a[0], b[0]);
      return {lesser, lesser + 1};
    }
    const auto every_other = [](const Values& values, std::size_t first) {
      Values some;
      for (std::size_t i = first; i < values.size(); i += 2) some.push_back(values[i]);
      return some;
    };
    const Values even = merged(every_other(a, 0), every_other(b, 0));
    const Values odd = merged(every_other(a, 1), every_other(b, 1));
    Values all{even[0]};
    for (std::size_t i = 0; i < std::max(odd.size(), even.size() - 1); ++i) {
      if (i < odd.size() && i + 1 < even.size()) {
        const int lesser = exchange(odd[i], even[i + 1]);
        all.insert(all.end(), {lesser, lesser + 1});
      } else {
        all.push_back(i < odd.size() ? odd[i] : even[i + 1]);
      }
    }
    return all;
  }

  /// Lines across the block's longest axis are sorted first, since the most boxes share them.
  Values sorted(const Region& region) {
    if (pixels_in(region) == 0) return {};
    for (const int axis : block_.width > block_.height ? std::array{0, 1, 2} : std::array{1, 0, 2}) {
      const Band side = region[axis];
      if (side.count == 1) continue;
      // Cuts at round places give overlapping regions the same parts.
      const i64 round = static_cast<i64>(std::bit_floor(static_cast<u64>(side.first ^ (side.end() - 1))));
      const i64 cut = (side.end() - 1) / round * round;
      Region first = region;
      Region second = region;
      first[axis] = Band::between(side.first, cut);
      second[axis] = Band::between(cut, side.end());
      const Values sorted_first = sorted(first);
      return merged(sorted_first, sorted(second));
    }
    const Shape& patch = network_.patch;
    return {static_cast<int>((region[2].first * patch.height + region[1].first) * patch.width + region[0].first)};
  }

  Region common_to(Region boxes) const {
    for (int axis = 0; axis < 3; ++axis)
      boxes[axis] = Band::between(boxes[axis].end() - 1, boxes[axis].first + box_[axis]);
    return boxes;
  }

  /// `candidates` are, in order, those of the samples in `seen` that may yet have `rank` among them and the unseen.
  void select(const Region& boxes, const Region& seen, Values candidates, i64 rank) {
    const Region common = common_to(boxes);
    Region added = common;
    for (int axis = 0; axis < 3 && pixels_in(seen) > 0; ++axis) {
      if (common[axis].first < seen[axis].first) added[axis] = Band::between(common[axis].first, seen[axis].first);
      if (common[axis].end() > seen[axis].end()) added[axis] = Band::between(seen[axis].end(), common[axis].end());
    }
    candidates = merged(candidates, sorted(added));
    candidates.resize(std::min<i64>(std::ssize(candidates), rank + 1));
    const i64 too_low = std::max<i64>(rank - (box_.pixels() - pixels_in(common)), 0);
    candidates.erase(candidates.begin(), candidates.begin() + too_low);

    const auto axis = std::ranges::max_element(boxes, {}, &Band::count) - boxes.begin();
    const Band side = boxes[axis];
    if (side.count == 1) {
      network_.results[(boxes[2].first * block_.height + boxes[1].first) * block_.width + boxes[0].first] =
          candidates[0];
      return;
    }
    for (const Band half : {Band{side.first, side.count / 2}, Band::between(side.first + side.count / 2, side.end())}) {
      Region part = boxes;
      part[axis] = half;
      select(part, common, candidates, rank - too_low);
    }
  }

  Network finished() {
    const auto use = [&](int value) {
      if (const int made = value - network_.samples(); made >= 0)
        network_.exchanges[made / 2].is_used.at(made % 2) = true;
    };
    std::ranges::for_each(network_.results, use);
    for (auto one = network_.exchanges.rbegin(); one != network_.exchanges.rend(); ++one) {
      if (one->is_used[0] || one->is_used[1]) std::ranges::for_each(std::array{one->a, one->b}, use);
    }
    return std::move(network_);
  }

  Shape box_;
  Shape block_;
  Network network_;
  std::map<std::pair<int, int>, int> lesser_of_;
};

}  // namespace

Network rank_network(const Shape& box, const Shape& block, i64 rank) { return Builder(box, block).ranks(rank); }
Network sorting_network(const Shape& box) { return Builder(box, {}).order(); }

}  // namespace sumac
