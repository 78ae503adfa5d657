#include "sumac/io/decoder.hpp"

namespace sumac::io {

ImageInfo checked_info(const Shape& shape, i64 channels, DType dtype, std::vector<std::string> (*names)(std::size_t)) {
  if (shape.width < 1 || shape.height < 1 || shape.depth < 1 || channels < 1) {
    throw Error("it holds no pixels: its size is {}x{}x{}, with {} channels", shape.width, shape.height, shape.depth,
                channels);
  }
  if (channels > kMostChannels)
    throw Error("it has {} channels, and the most that are read is {}", channels, kMostChannels);
  auto bytes = static_cast<f64>(channels * size_of(dtype));
  for (int axis = 0; axis < 3; ++axis) bytes *= static_cast<f64>(shape[axis]);
  if (bytes > kBeyondAnyDisk) throw Error("the header is damaged: it claims {} pixels", to_string(shape));
  ImageInfo info;
  info.shape = shape;
  info.dtype = dtype;
  info.channels = names(channels);
  return info;
}

}  // namespace sumac::io
