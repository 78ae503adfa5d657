// Which channels are shown together, and the colour that their samples get.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sumac/view/canvas.hpp"
#include "sumac/view/range.hpp"

namespace sumac::view {

struct Panel {
  /// One channel through the colour map; three as red, green and blue; or three as a unit vector.
  enum class Kind { Map, Rgb, Normals };

  Kind kind = Kind::Map;
  std::string title;
  std::span<const Buffer> planes;
  DType type = DType::U8;
  ShownRange range;

  Colour colour_at(i64 index) const;
  /// The colour of a value, or of a grey, for a legend.
  Colour colour_of(f64 value) const;
};

/// They refer to the image's planes. Without `range`, each finds its own.
std::vector<Panel> panels_of(const Image& image, const std::optional<ShownRange>& range);

}  // namespace sumac::view
