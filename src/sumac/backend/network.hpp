// Sequences of minima and maxima that find a rank in small boxes without a branch. Neighbouring boxes share most of
// their samples, and so most of the work (Adams, 2021).
#pragma once

#include <vector>

#include "sumac/core/shape.hpp"

namespace sumac {

/// Its first values are the samples of a patch, in raster order. Each exchange makes two more: the lesser of its
/// operands, and the greater.
struct Network {
  struct Exchange {
    int a;
    int b;
    /// Whether anything reads each result.
    std::array<bool, 2> is_used{};
  };

  Shape patch;
  std::vector<Exchange> exchanges = {};
  std::vector<int> results = {};

  int samples() const { return static_cast<int>(patch.pixels()); }
};

/// For each of a block of boxes that lie one pixel apart, in raster order, the sample of that rank.
Network rank_network(const Shape& box, const Shape& block, i64 rank);
/// The samples of one box, in order.
Network sorting_network(const Shape& box);

}  // namespace sumac
