// Plain loops that say whether a case's result is right. Lists are checked whole, images at many scattered pixels.
#pragma once

#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::bench {

struct Plane {
  Buffer samples;
  DType type = DType::F32;

  f64 operator[](i64 index) const { return sample_as_f64(samples.data(), type, index); }
  i64 size() const { return static_cast<i64>(samples.size() / size_of(type)); }
};

/// The planes that went into a case and those that came out, on the host.
struct Outcome {
  Shape shape;
  std::vector<Plane> in;
  std::vector<Plane> out;
};

bool is_table(const Outcome& outcome);
bool is_moment_table(const Outcome& outcome);
bool is_sum_of_three(const Outcome& outcome);
/// The pixels below 0 that have no neighbour above 1.
bool is_mask(const Outcome& outcome);
bool is_box_mean(const Outcome& outcome, i64 radius);
bool is_sauvola(const Outcome& outcome, i64 radius);
bool is_running_max_along_x(const Outcome& outcome);
bool is_running_sum_along_y(const Outcome& outcome);
/// The first input holds the values, the second the keys.
bool is_least_of_each_key(const Outcome& outcome);
bool is_normals(const Outcome& outcome, i64 radius);

}  // namespace sumac::bench
