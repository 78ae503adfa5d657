#include "sumac/core/image.hpp"

#include "sumac/core/error.hpp"

namespace sumac {

Image Image::allocate(ImageInfo info) {
  Image image{std::move(info), {}};
  image.planes.resize(image.info.channels.size());
  for (Buffer& plane : image.planes) plane = Buffer::allocate(image.info.plane_bytes());
  return image;
}

std::optional<TableInfo> table_of_part(const ImageInfo& whole, const ImageInfo& part, const Triple& corner) {
  if (!whole.table || corner != Triple{}) return std::nullopt;
  if (whole.table->padded && whole.shape.is_volume() && !part.shape.is_volume()) return std::nullopt;  // Only padding.
  return part.channels == whole.channels ? whole.table : TableInfo{TableInfo::Kind::Sums, whole.table->padded, {}};
}

Scale take_shared_scale(ImageInfo& info) {
  const Scale scale = info.meaning.of(info.channels.front()).scale;
  if (std::ranges::any_of(info.channels, [&](const std::string& name) { return info.meaning.of(name).scale != scale; }))
    return {};
  for (auto& [name, channel] : info.meaning.channels) channel.scale = {};
  return scale;
}

void require_same_window(const ImageInfo& a, const ImageInfo& b) {
  const auto& first = a.geometry.data_window;
  const auto& second = b.geometry.data_window;
  if (!first || !second || *first == *second) return;
  throw Error(
      "{} has its data window at ({},{}) but {} has it at ({},{}), so their pixels do not line up; see --extent",
      a.source, first->min_x, first->min_y, b.source, second->min_x, second->min_y);
}

std::vector<std::string> picture_channel_names(std::size_t count) {
  switch (count) {
    case 1: return {"Y"};
    case 2: return {"Y", "A"};
    case 3: return {"R", "G", "B"};
    case 4: return {"R", "G", "B", "A"};
    default: return numbered_channel_names(count);
  }
}

std::vector<std::string> numbered_channel_names(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = 'c' + std::to_string(i);
  return names;
}

}  // namespace sumac
