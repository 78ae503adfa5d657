#include "sumac/io/codec.hpp"

#include "sumac/io/text.hpp"

namespace sumac::io {

ImageInfo checked_info(const Shape& shape, i64 channels, DType dtype, std::vector<std::string> (*names)(std::size_t)) {
  if (shape.width < 1 || shape.height < 1 || shape.depth < 1 || channels < 1) {
    throw Error("it holds no pixels: its size is {}x{}x{}, with {} channels", shape.width, shape.height, shape.depth,
                channels);
  }
  if (channels > kMostChannels)
    throw Error("it has {} channels, and the most that are read is {}", channels, kMostChannels);
  constexpr u64 kBeyondAnyMachine = u64{1} << 56U;
  require_memory(shape, channels, dtype, kBeyondAnyMachine);
  ImageInfo info;
  info.shape = shape;
  info.dtype = dtype;
  info.channels = names(channels);
  return info;
}

void require_memory(const Shape& shape, std::size_t channels, DType dtype, u64 max_memory) {
  auto bytes = static_cast<f64>(channels * size_of(dtype));
  for (int axis = 0; axis < 3; ++axis) bytes *= static_cast<f64>(shape[axis]);
  if (bytes <= static_cast<f64>(max_memory)) return;
  throw Error("its {} pixels need {} of memory, more than --max-memory allows. Raise that if the size is right",
              to_string(shape), bytes_text(bytes));
}

void warn_of_surplus(const Source& source, const Decoder& decoder, const Warn& warn) {
  const f64 end = end_of(*decoder.layout, decoder.info.shape, decoder.info.channels.size());
  if (end >= static_cast<f64>(source.bytes.size())) return;
  const std::string_view surplus = source.text().substr(static_cast<std::size_t>(end));
  if (!trim(surplus).empty()) warn(fmt::format("{} bytes follow the image, and are not read", surplus.size()));
}

}  // namespace sumac::io
