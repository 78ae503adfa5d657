#include "sumac/ops/storing.hpp"

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/graph/normals.hpp"

namespace sumac::ops {
namespace {

Channels with_colours_in_bytes(Channels cloud) {
  const std::vector<std::size_t> channels = io::cloud_colours(cloud.info());
  if (channels.empty()) return cloud;
  Channels colours{{}, {}, cloud.source, {}, std::nullopt};
  for (const std::size_t channel : channels) {
    colours.values.push_back(cloud.values[channel]);
    colours.names.push_back(cloud.names[channel]);
  }
  colours = narrow(colours, DType::U8, Narrowing::Imposed, "a cloud's colours are whole numbers from 0 to 255");
  for (std::size_t i = 0; i < channels.size(); ++i)
    cloud.values[channels[i]] = convert(colours.values[i], cloud.type());
  return cloud;
}

}  // namespace

Channels as_stored(const io::Format& format, const Channels& image, const io::TypeRequest& request) {
  const DType type = io::stored_type(format, image.info(), request);
  if (const std::string remark = io::alpha_remark(format, image.info()); !remark.empty())
    image.values.front().graph().add_warning(image.source.empty() ? remark : image.source + ": " + remark);
  if (!format.is_point_cloud()) return type == image.type() ? image : narrow(image, type, Narrowing::Imposed);
  const Channels cloud = with_colours_in_bytes(image);
  return type == cloud.type() ? cloud : narrow(cloud, type, Narrowing::Imposed, kExactPointsRemedy);
}

}  // namespace sumac::ops
