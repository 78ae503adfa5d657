#include "io/libraries.hpp"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "io/helpers.hpp"

namespace sumac::test {
namespace {

/// In the order of Imf::PixelType.
constexpr std::array kExrTypes = {DType::U32, DType::F16, DType::F32};

[[noreturn]] void throw_error(png_structp /*png*/, const char* message) { throw std::runtime_error(message); }
void ignore_warning(png_structp /*png*/, const char* /*message*/) {}

/// Calls `visit` with each sample of a row in its plane, and its place among the row's bytes.
template <class Visit>
void for_each_sample(const Image& image, i64 y, const Visit& visit) {
  const std::size_t size = size_of(image.info.dtype);
  std::size_t place = 0;
  for (i64 i = y * image.info.shape.width; i < (y + 1) * image.info.shape.width; ++i) {
    for (const Buffer& plane : image.planes) visit(plane.data() + i * size, std::exchange(place, place + size), size);
  }
}

Image read_png(png_structp png, png_infop info) {
  png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, nullptr);
  const Shape shape{png_get_image_width(png, info), png_get_image_height(png, info)};
  const DType type = png_get_bit_depth(png, info) == 16 ? DType::U16 : DType::U8;
  Image image = Image::allocate({"sample", shape, type, picture_channel_names(png_get_channels(png, info)), {}, {}});
  for (i64 y = 0; y < shape.height; ++y) {
    const png_byte* row = png_get_rows(png, info)[y];
    for_each_sample(image, y,
                    [&](std::byte* to, std::size_t at, std::size_t size) { std::memcpy(to, row + at, size); });
  }
  return image;
}

Image read_exr(std::string_view file) {
  Imf::StdISStream stream;
  stream.str(std::string(file));
  Imf::InputFile input(stream, 0);
  const Imf::Header& header = input.header();
  const Imath::Box2i window = header.dataWindow();
  Image image;
  image.info.shape = {window.size().x + 1, window.size().y + 1};
  Imf::FrameBuffer slices;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
    image.info.dtype = kExrTypes.at(channel.channel().type);
    image.info.channels.emplace_back(channel.name());
    image.planes.push_back(Buffer::allocate(image.info.plane_bytes()));
    slices.insert(channel.name(), Imf::Slice::Make(channel.channel().type, image.planes.back().data(), window));
  }
  input.setFrameBuffer(slices);
  input.readPixels(window.min.y, window.max.y);
  return image;
}

Image sorted_by_name(Image image) {
  const Image given = image;
  std::ranges::sort(image.info.channels);
  for (std::size_t c = 0; c < given.planes.size(); ++c) {
    const auto place = std::ranges::find(image.info.channels, given.info.channels[c]);
    image.planes[place - image.info.channels.begin()] = given.planes[c];
  }
  return image;
}

}  // namespace

std::optional<Image> read_with_libpng(std::string_view file) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, [](png_structp reader, png_bytep bytes, std::size_t size) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(reader));
    if (size > rest.size()) throw_error(reader, "it ends early");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), size));
  });
  std::optional<Image> image;
  try {
    image = read_png(png, info);
  } catch (const std::runtime_error&) {
    image.reset();
  }
  png_destroy_read_struct(&png, &info, nullptr);
  return image;
}

std::optional<Image> read_with_openexr(std::string_view file) {
  try {
    return read_exr(file);
  } catch (const Iex::BaseExc&) {
    return std::nullopt;
  }
}

std::string write_with_libpng(const Image& image, std::string_view filters) {
  constexpr std::array kColourTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  const Shape& shape = image.info.shape;
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<char*>(bytes), size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, shape.width, shape.height, 8 * static_cast<int>(size_of(image.info.dtype)),
               kColourTypes.at(image.planes.size() - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
               PNG_FILTER_TYPE_BASE);
  png_write_info(png, info);
  png_set_swap(png);
  std::vector<png_byte> row(png_get_rowbytes(png, info));
  for (i64 y = 0; y < shape.height; ++y) {
    // It keeps the row above only if the first row may use it.
    png_set_filter(png, 0, y == 0 ? PNG_ALL_FILTERS : PNG_FILTER_NONE << (filters[y % filters.size()] - '0'));
    for_each_sample(image, y,
                    [&](std::byte* from, std::size_t at, std::size_t size) { std::memcpy(&row[at], from, size); });
    png_write_row(png, row.data());
  }
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return file;
}

std::string write_with_openexr(const Image& image, bool bottom_up, int top) {
  const int width = static_cast<int>(image.info.shape.width);
  const int height = static_cast<int>(image.info.shape.height);
  const Imath::Box2i window({-3, top}, {width - 4, top + height - 1});
  Imf::Header header(window, window);
  header.compression() = Imf::ZIP_COMPRESSION;
  header.lineOrder() = bottom_up ? Imf::DECREASING_Y : Imf::INCREASING_Y;
  const auto type = static_cast<Imf::PixelType>(std::ranges::find(kExrTypes, image.info.dtype) - kExrTypes.begin());
  Imf::FrameBuffer slices;
  for (std::size_t c = 0; c < image.planes.size(); ++c) {
    header.channels().insert(image.info.channels[c], Imf::Channel(type));
    slices.insert(image.info.channels[c], Imf::Slice::Make(type, image.planes[c].data(), window));
  }
  Imf::StdOSStream stream;
  {
    Imf::OutputFile output(stream, header, 0);
    output.setFrameBuffer(slices);
    output.writePixels(height);
  }
  return stream.str();
}

bool same_channels(const Image& left, const Image& right) {
  return std::ranges::is_permutation(left.info.channels, right.info.channels) &&
         same_samples(sorted_by_name(left), sorted_by_name(right));
}

}  // namespace sumac::test
