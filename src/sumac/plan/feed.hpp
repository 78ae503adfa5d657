// The ends of a load program that a sum's own loop can do in registers.
#pragma once

#include <vector>

#include "sumac/plan/program.hpp"

namespace sumac {

/// How samples come to a fold.
struct Feed {
  enum class Kind : u8 {
    Plain,    ///< Converted to the fold's type.
    Finite,   ///< Likewise, but NaN and infinite samples count as 0.
    Product,  ///< Times a second array.
  };

  Kind kind = Kind::Plain;
  DType type = DType::F64;
};

inline constexpr int kNoValue = -1;

/// One way to get a fold's first operand from earlier values of the load program.
struct FeedChoice {
  Feed feed;
  int value = kNoValue;
  int factor = kNoValue;
  /// The counter of the program's tally of the samples that a Finite feed skips, or of the sum of those that a Plain
  /// one widens to an integer; or -1.
  int counter = -1;
};

/// Those that leave the least to the program come first. The last is `operand` itself.
std::vector<FeedChoice> feeds_of(const Program& load, const Fold& fold, int operand);

/// The float channels of a moment table whose terms are the count of finite points, then each channel, then their
/// products in upper-triangle order.
struct PointChannels {
  /// Empty for any other table.
  std::vector<int> values;
  /// The counter of the program's tally of the points that are not finite, or -1.
  int counter = -1;
};

PointChannels point_channels_of(const Program& load);

}  // namespace sumac
