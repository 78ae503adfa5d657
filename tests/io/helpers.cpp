#include "io/helpers.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstring>
#include <future>
#include <random>

#include "sumac/io/number_text.hpp"

namespace sumac::test {

Image random_image(const Shape& shape, std::size_t channels, DType dtype) {
  Image image = Image::allocate({"sample", shape, dtype, picture_channel_names(channels), {}, {}});
  std::mt19937 random(shape.pixels() + channels);
  for (const Buffer& plane : image.planes) {
    for (std::size_t i = 0; i < plane.size(); ++i) plane.as<u8>()[i] = random() & (dtype == DType::Bool ? 1U : 255U);
  }
  return image;
}

Image image_of(const Shape& shape, DType dtype, const std::vector<Numbers>& channels) {
  Image image = random_image(shape, channels.size(), dtype);
  for (std::size_t c = 0; c < channels.size(); ++c) {
    for (i64 i = 0; i < shape.pixels(); ++i) {
      if (!io::parse_sample(io::number_text(channels[c].at(i)), dtype, image.planes[c].data(), i)) {
        throw std::logic_error("the type lacks this value");
      }
    }
  }
  return image;
}

Numbers samples_of(const Image& image, std::size_t channel) {
  Numbers samples(image.info.shape.pixels());
  for (i64 i = 0; i < std::ssize(samples); ++i)
    samples[i] = sample_as_f64(image.planes.at(channel).data(), image.info.dtype, i);
  return samples;
}

std::string grid_text(const Image& image, std::size_t channel) {
  std::string text;
  for (i64 i = 0; i < image.info.shape.pixels(); ++i) {
    if (i > 0) text += i % image.info.shape.width == 0 ? "; " : " ";
    text += io::sample_text(image.planes.at(channel).data(), image.info.dtype, i);
  }
  return text;
}

bool same_samples(const Image& left, const Image& right) {
  const DType type = left.info.dtype;
  if (left.info.shape != right.info.shape || type != right.info.dtype || left.planes.size() != right.planes.size())
    return false;
  const std::size_t size = size_of(type);
  for (std::size_t c = 0; c < left.planes.size(); ++c) {
    const std::byte* a = left.planes[c].data();
    const std::byte* b = right.planes[c].data();
    for (i64 i = 0; i < left.info.shape.pixels(); ++i) {
      if (std::memcmp(a + i * size, b + i * size, size) == 0) continue;
      if (!std::isnan(sample_as_f64(a, type, i)) || !std::isnan(sample_as_f64(b, type, i))) return false;
    }
  }
  return true;
}

io::Source source_of(std::string_view bytes) {
  const auto block = std::make_shared<std::vector<char>>(bytes.begin(), bytes.end());
  return {"sample", {}, Buffer({block, block->data()}, block->size())};
}

std::string piped(const std::function<void(io::Output&)>& write) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("no pipe");
  // Declared first, so that the output closes before anything waits for its end.
  std::future<std::string> received;
  io::Output output("/dev/fd/" + std::to_string(ends[1]));
  close(ends[1]);
  received = std::async(std::launch::async, [&ends] {
    std::string bytes;
    std::array<char, 1 << 16> block{};
    for (ssize_t size = 0; (size = read(ends[0], block.data(), block.size())) > 0;) bytes.append(block.data(), size);
    close(ends[0]);
    return bytes;
  });
  write(output);
  output.commit();
  return received.get();
}

std::string encoded(const Image& image, std::string_view format, io::Compression compression) {
  return piped([&](io::Output& output) { io::write_image(output, io::format_named(format), image, compression); });
}

Image decoded(std::string_view bytes, const io::ReadOptions& options) {
  return io::open_image(source_of(bytes), options).read();
}

std::string warnings_of(std::string_view bytes, io::ReadOptions options) {
  std::string lines;
  options.warn = [&](const std::string& remark) { lines += remark + '\n'; };
  io::open_image(source_of(bytes), options);
  return lines;
}

}  // namespace sumac::test
