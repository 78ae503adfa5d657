// Which channels are shown together, and the colour that their samples get.
#pragma once

#include <optional>
#include <span>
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

/// The channels of one panel.
struct Group {
  Panel::Kind kind = Panel::Kind::Map;
  Band channels;
};

std::vector<Group> groups_of(const Survey& survey);
/// It refers to the planes of `shown`. Without `range`, it finds its own.
Panel panel_of(const Group& group, const Survey& survey, const Image& shown, const std::optional<ShownRange>& range);

/// How many panels an image may have. Only its samples can tell whether three channels are a normal.
struct PanelCounts {
  i64 fewest = 1;
  i64 most = 1;
};
PanelCounts panel_counts(const ImageInfo& info);

}  // namespace sumac::view
