// The steps that weigh or rank the samples of a box, clipped to the image. Each radius is less than its axis's length.
#pragma once

#include "sumac/plan/steps/folds.hpp"

namespace sumac {

/// Weighted sums along `down` and then x, of two operands: the samples, and how much of each is present. The second
/// result is divided by what a whole box gives, so it is exactly 1 where the second operand is 1 throughout a whole
/// box.
struct GaussStep : FoldStep {
  Axis down = Axis::Y;
  /// Each has an odd length, and adds up to 1.
  std::vector<f64> across_weights;
  std::vector<f64> down_weights;

  DType type() const { return folds.front().type; }
  i64 across_radius() const { return std::ssize(across_weights) / 2; }
  i64 down_radius() const { return std::ssize(down_weights) / 2; }
  i64 margin() const { return crosses_layers(shape, down) ? down_radius() : 0; }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

/// Of a box's unsigned ordinals, that at percent_rank(); or the type's greatest if all are missing.
struct RankStep : FoldStep {
  method::Rank how;

  DType type() const { return folds.front().type; }
  Shape box() const { return {2 * how.radius[0] + 1, 2 * how.radius[1] + 1, 2 * how.radius[2] + 1}; }
  i64 margin() const { return how.radius.at(shape.layer_axis()); }
  Flow flow() const;
  f64 cost() const;
  std::string describe() const;
};

GaussStep make_step(const method::Gauss& gauss, StepParts parts);
RankStep make_step(const method::Rank& rank, StepParts parts);

}  // namespace sumac
