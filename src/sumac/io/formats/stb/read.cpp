// BMP, TGA and Radiance HDR, through stb_image.
#include <stb_image.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "sumac/io/array.hpp"
#include "sumac/io/formats/stb/palettes.hpp"

namespace sumac::io {
namespace {

/// Feeds stb_image, which on its own takes a cut file for a whole one, or waits for ever for the rest.
class Feed {
 public:
  explicit Feed(std::string_view file) : rest_(file) {}

  bool ran_out() const { return ran_out_; }

  static stbi_io_callbacks callbacks() {
    return {[](void* feed, char* bytes, int size) { return static_cast<Feed*>(feed)->read(bytes, size); },
            [](void* feed, int size) { static_cast<Feed*>(feed)->take(size); },
            [](void* feed) { return static_cast<int>(static_cast<Feed*>(feed)->rest_.empty()); }};
  }

 private:
  std::string_view take(std::size_t size) {
    ran_out_ |= size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  int read(char* bytes, int size) {
    // The first read fills stb's own buffer. Only reads into that may ask for more than they need.
    if (own_buffer_ == nullptr) own_buffer_ = bytes;
    if (bytes == own_buffer_ && !rest_.empty()) size = static_cast<int>(std::min<std::size_t>(size, rest_.size()));
    const std::size_t copied = take(size).copy(bytes, size);
    std::memset(bytes + copied, '\n', size - copied);  // Unlike zeros, this ends header lines and advances runs.
    return size;
  }

  std::string_view rest_;
  const char* own_buffer_ = nullptr;
  bool ran_out_ = false;
};

[[noreturn]] void fail_as_cut() { throw Error("the file is cut short. Copy or export it again"); }

[[noreturn]] void fail_as_damaged() {
  throw Error("the file is cut short, damaged or of a rare kind ({}). Save it as PNG, TIFF or EXR",
              stbi_failure_reason() != nullptr ? stbi_failure_reason() : "no cause given");
}

Buffer load_pixels(const Source& source, const Shape& shape, int count, DType dtype) {
  Feed feed(source.text());
  const stbi_io_callbacks callbacks = Feed::callbacks();
  int x = 0;
  int y = 0;
  int stored = 0;
  void* pixels = dtype == DType::F32
                     ? static_cast<void*>(stbi_loadf_from_callbacks(&callbacks, &feed, &x, &y, &stored, count))
                     : stbi_load_from_callbacks(&callbacks, &feed, &x, &y, &stored, count);
  Buffer bytes({pixels, stbi_image_free}, shape.pixels() * count * size_of(dtype));
  source.release(source.text());
  if (feed.ran_out()) fail_as_cut();
  if (pixels == nullptr || Shape{x, y} != shape) fail_as_damaged();
  return bytes;
}

Decoder open_with_stb(const Source& source, DType dtype, bool mirrored) {
  int width = 0;
  int height = 0;
  int count = 0;
  const auto size = static_cast<int>(std::min<std::size_t>(source.bytes.size(), INT_MAX));
  if (stbi_info_from_memory(source.bytes.as<stbi_uc>(), size, &width, &height, &count) == 0) fail_as_damaged();
  Decoder decoder;
  decoder.info = checked_info({width, std::abs(i64{height})}, count, dtype);  // A top-down BMP has a negative height.
  const Shape shape = decoder.info.shape;
  constexpr i64 kMostPixelsInByte = 64;  // What the best of these formats' run lengths can reach.
  if (shape.pixels() / kMostPixelsInByte > std::ssize(source.text())) fail_as_cut();
  Layout layout = Layout::interleaved(shape, count, dtype);
  if (mirrored) layout.flip(0, shape.width);
  decoder.start = std::bind_front(
      decode_held, [=] { return load_pixels(source, shape, count, dtype); },
      source.bytes.size() + decoder.info.plane_bytes() * count, layout);
  return decoder;
}

/// stb_image stretches channels of few bits to 0..255. This gives their stored numbers again.
void undo_stretching(Decoder& decoder, const std::array<int, 4>& bits) {
  if (std::ranges::max(bits) > 8)
    throw Error("--raw does not read channels of over 8 bits here. Save it as PNG or TIFF");
  decoder.start = [start = decoder.start, bits](const Request& request) {
    Decoding decoding = start(request);
    decoding.read = [read = decoding.read, bits](const Box& box, Planes planes) {
      read(box, planes);
      for (std::size_t c = 0; c < planes.size(); ++c) {
        if (planes[c] == nullptr) continue;
        for (std::byte& sample : std::span(planes[c], box.shape.pixels())) sample >>= 8 - bits.at(c);
      }
    };
    return decoding;
  };
}

u32 bmp_header_size(std::string_view bytes) { return little_endian_at(bytes, 14, 4); }

bool is_bmp(std::string_view bytes) {
  return bytes.starts_with("BM") && bmp_header_size(bytes) >= 12 && bmp_header_size(bytes) <= 124;
}

Decoder open_bmp(const Source& source, const ReadOptions& options) {
  const bool is_windows = bmp_header_size(source.text()) >= 40;
  const auto field = [&](std::size_t offset) { return is_windows ? little_endian_at(source.text(), offset, 4) : 0; };
  if (field(30) == 1 || field(30) == 2)
    throw Error("it is an RLE BMP, which is not read. Save it uncompressed, or as PNG");
  std::optional<Decoder> paletted = open_palette_bmp(source, options.raw);
  Decoder decoder = paletted ? std::move(*paletted) : open_with_stb(source, DType::U8, false);
  constexpr u32 kMasked = 3;
  const auto bits_in_mask = [&](std::size_t channel) {
    return channel < decoder.info.channels.size() ? std::popcount(field(54 + 4 * channel)) : 0;
  };
  if (options.raw && field(30) == kMasked)
    undo_stretching(decoder, {bits_in_mask(0), bits_in_mask(1), bits_in_mask(2), bits_in_mask(3)});
  if (options.raw && field(30) == 0 && (field(28) & 0xffffU) == 16) undo_stretching(decoder, {5, 5, 5, 8});
  // Without bit masks, the fourth byte of a pixel is defined as unused. Some programs put alpha there all the same.
  if (decoder.info.channels.size() == 4 && field(30) == 0) decoder.usual_channels = {0, 1, 2};
  decoder.info.geometry.resolution =
      Resolution::checked(field(38) / 100.0, field(42) / 100.0, Resolution::Unit::Centimetre);
  return decoder;
}

/// TGA has no signature, but few other files start with a valid map type, image type and pixel size.
bool is_tga(std::string_view bytes) {
  const u32 image_type = little_endian_at(bytes, 2, 1) & ~8U;
  const u32 bits = little_endian_at(bytes, 16, 1);
  return image_type >= 1 && image_type <= 3 && little_endian_at(bytes, 1, 1) <= 1 &&
         (bits == 15 || (bits >= 8 && bits <= 32 && bits % 8 == 0));
}

Decoder open_plain_tga(const Source& source) {
  constexpr u32 kRightToLeft = 0x10;
  return open_with_stb(source, DType::U8, (little_endian_at(source.text(), 17, 1) & kRightToLeft) != 0);
}

Decoder open_tga(const Source& source, const ReadOptions& options) {
  const auto field = [&](std::size_t offset) { return little_endian_at(source.text(), offset, 1); };
  const u32 image_type = field(2) & ~8U;
  if (image_type == 1 && field(1) == 1) return open_palette_tga(source, options.raw, open_plain_tga);
  Decoder decoder = open_plain_tga(source);
  if (options.raw && decoder.info.channels.size() == 3 && field(16) <= 16) undo_stretching(decoder, {5, 5, 5, 8});
  return decoder;
}

}  // namespace

const ReadCodec kBmpReader = {.recognises = is_bmp, .open = open_bmp};
const ReadCodec kTgaReader = {.recognises = is_tga, .open = open_tga};
const ReadCodec kHdrReader = {
    .recognises =
        [](std::string_view bytes) { return bytes.starts_with("#?RADIANCE\n") || bytes.starts_with("#?RGBE\n"); },
    .open = [](const Source& source, const ReadOptions&) { return open_with_stb(source, DType::F32, false); },
};

}  // namespace sumac::io
