// What the builders share: the nodes that are not pointwise, and the rules for what a sum or an extreme works on.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// The value as a plane in memory.
Value stored(Value value);
/// stored(), if the value is computed from a core's results. That core's step then writes one plane, not its results.
/// Likewise if it reads many other pixels.
Value settled(Value value);
/// `plane` at the raster indices in the i64 `indices`. They lie within `margin` of each pixel's own layer, and `wider`
/// more if that i64 number is given; or they are a list of the plane's own pixels.
Value gather(Value plane, Value indices, const Margin& margin = {}, Value wider = {});

/// Adds a core, over its first operand's shape unless another is given.
Value add_core(node::Core core, std::span<const Value> operands, std::optional<Shape> shape = {});
/// Result `index` of `core`, with the core's shape unless it is a reduction.
Value result_of(Value core, DType type, int index = 0);
/// Result `index` of `core`, where that is a number, or a list for the whole image.
Value number_of(Value core, DType type, int index = 0);
Value whole_list_of(Value core, DType type, int index = 0);
/// Likewise where it is a column as long as `rows`.
Value column_of(Value core, Value rows, int index);
/// The result of a core that folds one plane in that plane's type.
Value fold_plane(Method method, Fold::Kind fold, Value operand);
Value reduce(Fold::Kind fold, Value operand, Axis axis = Axis::Flat);

/// Counts `value` on the side; in the same pass as the core of the result `beside`, if that can be done.
NodeId tally(TallyKind kind, Value value, Value beside = {});
/// Fails the run with `message` if `fault` holds anywhere.
void forbid(Value fault, const std::string& message, Value beside = {});

/// What a sum adds for each sample: i64 for bool and integers of up to 32 bits, else f64 with missing samples as 0.
Value summand(Value value);
/// Fails the run if a sum of these i64 terms could overflow. It adds no work unless sizes and types allow that.
void guard_sum(Value terms);
/// The value in a type that extremes are taken in, and that holds it exactly.
Value comparable(Value value);

/// Each channel of `image` in f64, less its part of `origin`; or unchanged, if `origin` is empty.
std::vector<Value> centred(const Channels& image, const std::vector<f64>& origin);
/// One fold takes the moments of this many channels at most.
inline constexpr std::size_t kMostMomentChannels = 3;
/// Where a pixel counts towards the moments of these channels.
Value all_channels_finite(std::span<const Value> channels);
/// n, then FIRST_X for each channel, then SECOND_X_Y for each pair in upper-triangle order.
std::vector<std::string> moment_names(const Channels& image, const std::string& first, const std::string& second);

/// The same image with `function` of each channel. It is no longer a table.
template <class Function>
Channels each_channel(Channels image, const Function& function) {
  for (Value& value : image.values) value = function(value);
  image.table.reset();
  return image;
}

}  // namespace sumac
