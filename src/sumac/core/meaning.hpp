// What a file says beyond its samples and their place, and how much of that a result inherits.
//
// A reader fills in ImageInfo::meaning. Choosing channels, cropping and every operation then call after(), so a writer
// finds only what still holds, and writes all of it that its format has a field for. No node of a graph holds any of
// this, so files that differ only here share one plan.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/dtype.hpp"

namespace sumac {

/// Ways in which a result differs from its input.
struct Change {
  /// Its values are computed anew, as by every operation but `convert`.
  bool samples = false;
  /// It has other channels, or the same in another order.
  bool channels = false;
  /// It has other pixels, as after --crop, --stack or `scan --last`.
  bool extent = false;

  bool operator==(const Change&) const = default;
};

inline constexpr Change kAnyChange = {true, true, true};

/// A field that only its own format understands. sumac's pipes carry it too.
struct Attribute {
  /// Whose it is, such as "PNG". A writer takes those of its own format, and ignores the rest.
  std::string format;
  /// The format is free to choose these two. They may hold any bytes, and a name may repeat.
  std::string name;
  std::string value;
  /// Any of these drops it. An ICC profile goes with other channels, and a stored mean with any change.
  Change undone_by = {};

  bool operator==(const Attribute&) const = default;
};

enum class Alpha : u8 { None, Straight, Premultiplied };

/// A stored sample stands for sample * factor + offset.
struct Scale {
  f64 factor = 1;
  f64 offset = 0;

  bool operator==(const Scale&) const = default;
};

struct ChannelMeaning {
  /// If the file does not say, a channel named A is straight alpha. Ask Meaning::alpha_of().
  std::optional<Alpha> alpha = {};
  /// Where the file names it, the name that release 0.1.0 gave it instead. That still selects the channel.
  std::string older_name = {};
  /// Not yet applied. The reader applies it on --scaled.
  Scale scale = {};
  std::vector<Attribute> attributes = {};
  /// Whether it is part of a surface normal, which no cloud may take for a position.
  bool is_normal = false;

  bool operator==(const ChannelMeaning&) const = default;
};

/// The value that stands for a missing sample.
struct Nodata {
  enum class State : u8 {
    /// Missing samples hold it. A decoder says so, and the reader makes NaN of them.
    Stored,
    /// They are NaN, and would become this value again in an integer type.
    Replaced,
    /// As Stored, but --nodata none said to take them as numbers.
    Ignored,
  };

  /// As text, since no one type holds every i64 and every f64.
  std::string value;
  State state = State::Stored;

  f64 number() const;
  /// Whether a sample of this type can be that value.
  bool fits(DType type) const;
  bool operator==(const Nodata&) const = default;
};

/// Red, green, blue and opacity, from 0 to 65535.
using TableColour = std::array<u16, 4>;

/// What a file holds besides the image that was read.
struct Contents {
  /// The time points; 0 without such an axis.
  i64 frames = 0;
  /// Where there are several, what --part may name, and which of them was read.
  std::vector<std::string> parts = {};
  std::string part = {};

  bool operator==(const Contents&) const = default;
};

struct Meaning {
  /// By the channel's name. An entry follows that name through expressions, while `[...]` and --names start afresh.
  std::map<std::string, ChannelMeaning, std::less<>> channels = {};
  /// Whether the first three channels are red, green and blue, where their names would not tell.
  std::optional<bool> is_rgb = {};
  /// The colour of each value of the first channel, where the samples are read without it.
  std::vector<TableColour> colours = {};
  std::optional<Nodata> nodata = {};
  std::vector<Attribute> attributes = {};
  /// Only an input has them.
  Contents contents = {};

  /// Empty if nothing is said of that channel.
  const ChannelMeaning& of(std::string_view channel) const;
  Alpha alpha_of(std::string_view channel) const;
  bool is_scaled() const;
  /// The channel among `names` that has this name, or else had it in release 0.1.0.
  std::optional<std::size_t> find_channel(std::span<const std::string> names, std::string_view name) const;

  /// What still holds for a result whose channels are `names`. Alpha marks, older names and a replaced nodata value
  /// always do. Scales, the colour table and a stored nodata value go with the samples, so only `convert` keeps them.
  Meaning after(Change change, std::span<const std::string> names) const;
  /// Drops the attributes that any change undoes, for one that Change has no word for, such as rounding.
  void forget_figures();

  bool operator==(const Meaning&) const = default;
};

/// The value of the first attribute of that format and name.
std::optional<std::string_view> find_attribute(std::span<const Attribute> attributes, std::string_view format,
                                               std::string_view name);

}  // namespace sumac
