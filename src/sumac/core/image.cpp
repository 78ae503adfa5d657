#include "sumac/core/image.hpp"

namespace sumac {

Image Image::allocate(ImageInfo info) {
  Image image{std::move(info), {}};
  image.planes.resize(image.info.channels.size());
  for (Buffer& plane : image.planes) plane = Buffer::allocate(image.info.plane_bytes());
  return image;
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
