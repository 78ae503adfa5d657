// Exact percentiles, which skip NaN and are linear between ranks, and Otsu's threshold.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sumac/graph/grouping.hpp"

namespace sumac {

/// Throws UsageError unless it is from 0 to 100.
void require_percentile(f64 percent);
/// What "median" or a word such as "p99.9" asks for; nothing for other words.
std::optional<f64> percentile_named(std::string_view word);

/// Of a whole plane, as an f64 number.
Value image_percentile(Value plane, f64 percent);
/// A column of f64 for each percentage. `counts` says how many of each key's samples are not NaN.
std::vector<Value> key_percentiles(const Grouping& grouping, Value counts, Value plane, std::span<const f64> percents);
/// Of each line along `axis`, as a plane of f64 in reduced_shape().
Value line_percentile(Value plane, Axis axis, f64 percent);

/// The number t for which `plane > t` parts the finite samples into the two classes that vary least.
Value otsu(Value plane);

}  // namespace sumac
