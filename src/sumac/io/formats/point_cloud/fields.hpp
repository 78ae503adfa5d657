// Which channels of an image make which fields of a point.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

struct CloudField {
  /// As PCL names it.
  std::string name;
  /// One; or R, G, B and perhaps A, which are a byte each.
  std::vector<std::size_t> channels;

  bool is_colour() const { return channels.size() > 1; }
};

/// x, y and z, then any normal, then the rest. None if the image has no points.
std::vector<CloudField> cloud_fields(const ImageInfo& info);
/// Why PCD and PLY cannot hold the image; empty if they can.
std::string cloud_objection(const ImageInfo& info);

/// Of a packed colour, from its lowest: where R, G, B and A lie.
inline constexpr std::array<i64, 4> kColourBytes = {2, 1, 0, 3};

}  // namespace sumac::io
