// The rules for channels in expressions: selecting, pairing, joining and naming them.
#pragma once

#include <functional>
#include <span>

#include "sumac/graph/graph.hpp"

namespace sumac {

/// One unnamed value.
Channels single(Value value, const std::string& source = "");

/// Whether it holds an around() that nothing has folded yet.
bool awaits_fold(const Channels& image);

/// The channel `path`, or the channels of that layer without its name.
Channels select_channel(const Channels& image, const std::string& path);
/// The channels from `first` up to `end`.
Channels select_channels(const Channels& image, i64 first, i64 end);
/// All their channels, in a type that holds them all.
Channels join_channels(std::span<const Channels> parts);

/// Applies `function` to the operands' channels, paired by position. A single channel goes with any number.
Channels pair_channels(std::span<const Channels> operands,
                       const std::function<Value(std::span<const Value>)>& function);

/// Drops the layer from the names, if all have the same one.
void drop_common_layer(std::vector<std::string>& names);

}  // namespace sumac
