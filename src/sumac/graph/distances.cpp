#include "sumac/graph/distances.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/parabolas.hpp"

namespace sumac {
namespace {

constexpr int kMostUnitsInSpacing = 100;
/// Their squares must not overflow.
constexpr f64 kMostUnequal = 1e50;

/// The results of a Distance.
enum Found : u8 { kSquares, kSteps, kDistances };

/// The spacings as multiples of one unit. Whole multiples, as 0.3 and 2 are of 0.1, keep squared distances and their
/// ties exact.
struct Metric {
  Metric(const Spacing& spacing, const Shape& shape) {
    for (const f64 one : spacing) {
      if (!std::isfinite(one) || one <= 0) throw UsageError("a spacing must be finite and positive, but it is {}", one);
    }
    const std::span used(spacing.data(), shape.is_volume() ? 3 : 2);
    const f64 least = std::ranges::min(used);
    if (std::ranges::max(used) / least > kMostUnequal)
      throw UsageError("one spacing is over {} times another", kMostUnequal);
    const auto is_whole = [&](f64 one) { return std::abs(one / unit - std::round(one / unit)) < 1e-13 * one / unit; };
    bool whole = false;
    for (int units = 1; units <= kMostUnitsInSpacing && !whole; ++units) {
      unit = least / units;
      whole = std::ranges::all_of(used, is_whole);
    }
    if (!whole) unit = least;
    f64 farthest = 0;
    for (int axis = 0; axis < std::ssize(used); ++axis) {
      const f64 step = whole ? std::round(used[axis] / unit) : used[axis] / unit;
      weights.at(axis) = step * step;
      farthest += std::pow(step * static_cast<f64>(shape[axis]), 2);
    }
    type = whole && farthest < kFar<u32> ? DType::U32 : DType::F64;
  }

  f64 unit = 1;
  std::array<f64, 3> weights{};
  DType type = DType::F64;
};

/// For each pixel, the nearest site.
class Search {
 public:
  Search(Value sites, const Spacing& spacing) : shape_(sites.shape()) {
    const Metric metric(spacing, shape_);
    if (std::max({shape_.width, shape_.height, shape_.depth}) >= kBeyondAnySide)
      throw Error("distances take sides of under 2^30 pixels, but the image is {}", to_string(shape_));
    Value given = settled(sites);
    for (int axis = 0; axis <= shape_.layer_axis(); ++axis) {
      const method::Distance how{static_cast<Axis>(axis), metric.type, metric.weights.at(axis), metric.unit};
      core_ = add_core({how, {}, axis == 0 ? 0U : 1U}, {&given, 1});
      given = result_of(core_, metric.type, kSquares);
      steps_.push_back(result_of(core_, DType::I32, kSteps));
    }
  }

  Value distances() const { return result_of(core_, DType::F32, kDistances); }

  Value at_site(Value plane) const {
    const Value index = position(plane.graph(), Axis::Flat, shape_);
    for (int axis = 0; axis <= shape_.layer_axis(); ++axis) {
      const Value site = index + steps_[axis] * static_cast<f64>(line_stride(shape_, static_cast<Axis>(axis)));
      const i64 reach = axis == shape_.layer_axis() ? shape_.layers() : 0;
      plane = gather(plane, convert(site, DType::I64), {reach, reach});
    }
    return plane;
  }

 private:
  Shape shape_;
  /// On each axis, from a pixel to the one whose site it shares.
  std::vector<Value> steps_;
  Value core_;
};

}  // namespace

Value distance(Value mask, const Spacing& spacing) { return Search(!mask, spacing).distances(); }

Value nearest(Value keys, const Spacing& spacing) {
  keys = stored(keys);
  const Value found = Search(truth(keys), spacing).at_site(keys);
  return keys.range().finite ? found : keep_if(truth(found), found, 0);
}

}  // namespace sumac
