#include "sumac/graph/filters.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/ordinals.hpp"
#include "sumac/graph/percentiles.hpp"
#include "sumac/graph/windows.hpp"

namespace sumac {
namespace {

/// Beyond this radius, the rounding of sums in f32 could pass 1e-5.
constexpr i64 kWidestInF32 = 128;

/// With its neighbours' samples, they are counted in 32 bits.
constexpr i64 kMostRankedSamples = 100'000'000;

/// The weighted sum of the samples, and the share of the whole weight that they hold.
using Weighted = std::array<Value, 2>;

Weighted weigh(const Weighted& terms, const method::Gauss& how) {
  if (how.radius[0] == 0 && how.radius[1] == 0) return terms;
  const DType type = terms[0].type();
  const Value core = add_core({how, {{Fold::Kind::Sum, type}, {Fold::Kind::Sum, type}}}, terms);
  return {result_of(core, type, 0), result_of(core, type, 1)};
}

}  // namespace

Value gauss(Value value, const std::array<f64, 3>& sigma) {
  const Shape shape = value.shape();
  Triple radius{};
  for (int axis = 0; axis < 3; ++axis) {
    const f64 own = sigma.at(axis);
    if (!std::isfinite(own) || own < 0) throw UsageError("sigma must be finite and not negative, but it is {}", own);
    radius.at(axis) = static_cast<i64>(std::min(std::floor(4 * own + 0.5), static_cast<f64>(shape[axis] - 1)));
  }
  const auto along = [&](bool with_x, Axis down, bool with_down) {
    const auto axis = static_cast<std::size_t>(down);
    return method::Gauss{down,
                         {with_x ? sigma[0] : 0, with_down ? sigma.at(axis) : 0},
                         {with_x ? radius[0] : 0, with_down ? radius.at(axis) : 0}};
  };
  const DType type = arithmetic_type({value});
  const DType working = std::ranges::max(radius) > kWidestInF32 ? DType::F64 : type;
  value = settled(value);
  const Value present = is_finite(value);
  Weighted terms{keep_if(present, convert(value, working), 0), convert(present, working)};
  terms = weigh(terms, along(false, Axis::Z, true));
  const bool joint = radius[0] <= method::Gauss::kWidestJointRadius;
  terms = weigh(terms, along(joint, Axis::Y, true));
  terms = weigh(terms, along(!joint, Axis::Y, false));
  return convert(apply(Op::Divide, {terms[0], terms[1]}), type);
}

Value box_percentile(Value value, f64 percent, const Triple& radius) {
  require_percentile(percent);
  const bool may_miss = !value.range().finite;
  const Ordinals ordinals(settled(value), may_miss);
  const method::Rank how{clipped_radius(radius, value.shape()), percent, may_miss};
  Triple box = how.radius;
  for (i64& side : box) side = 2 * side + 1;
  if (box[0] * box[1] * box[2] > kMostRankedSamples)
    throw UsageError("a median's or percentile's window may hold {} samples at most; give a smaller radius",
                     kMostRankedSamples);
  return ordinals.samples_of(fold_plane(how, Fold::Kind::Min, ordinals.codes()));
}

}  // namespace sumac
