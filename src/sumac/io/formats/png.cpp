// PNG. libpng reads every kind of file. Plain rows also have a faster path through libdeflate.
#include <libdeflate.h>
#include <png.h>

#include <algorithm>
#include <cmath>

#include "sumac/io/codec.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/formats/exif.hpp"
#include "sumac/io/formats/png_rows.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
constexpr f64 kCentimetresInMetre = 100;
constexpr f64 kInchesInMetre = 100 / 2.54;

[[noreturn]] void fail_as_damaged(std::string_view cause) {
  throw Error("the PNG data is damaged ({}). Copy or export it again", cause);
}

u32 checksum(std::string_view type, std::string_view data) {
  const u32 of_type = libdeflate_crc32(0, type.data(), type.size());
  return data.empty() ? of_type : libdeflate_crc32(of_type, data.data(), data.size());
}

struct Chunk {
  std::string_view type;
  std::string_view data;
  u32 checksum;
};

std::vector<Chunk> chunks_of(std::string_view file) {
  constexpr std::size_t kFraming = 12;
  std::vector<Chunk> chunks;
  for (std::size_t at = kSignature.size(); chunks.empty() || chunks.back().type != "IEND";) {
    const std::size_t size = big_endian_at(file, at, 4);
    if (at + kFraming + size > file.size()) throw Error("the file is cut short. Copy or export it again");
    chunks.push_back({file.substr(at + 4, 4), file.substr(at + 8, size), big_endian_at(file, at + 8 + size, 4)});
    at += kFraming + size;
  }
  return chunks;
}

PlaneFiller filler_for(const ImageInfo& info, const ChannelList& channels) {
  Layout layout = Layout::interleaved(info.shape, info.channels.size(), info.dtype);
  layout.big_endian = true;
  return {layout, info.shape, channels};
}

/// libpng, having read the header. Its errors are thrown through it.
class LibPng {
 public:
  explicit LibPng(std::string_view file) : rest_(file) {
    state_.png = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char* message) { fail_as_damaged(message); },
        [](png_structp, const char*) {});
    png_structp png = state_.png;
    png_infop info = state_.info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, &rest_, [](png_structp reader, png_bytep bytes, std::size_t size) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(reader));
      if (size > rest.size()) fail_as_damaged("it ends early");
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), size));
    });
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Profiles and text cannot change a sample.
    png_read_info(png, info);
  }

  ImageInfo info() const {
    const bool palette = png_get_color_type(state_.png, state_.info) == PNG_COLOR_TYPE_PALETTE;
    const i64 channels = (palette ? 3 : png_get_channels(state_.png, state_.info)) + (has_transparency() ? 1 : 0);
    return checked_info({png_get_image_width(state_.png, state_.info), png_get_image_height(state_.png, state_.info)},
                        channels, png_get_bit_depth(state_.png, state_.info) == 16 ? DType::U16 : DType::U8);
  }

  /// Whether the rows, once unfiltered, are the pixels.
  bool has_plain_rows() const {
    return png_get_color_type(state_.png, state_.info) != PNG_COLOR_TYPE_PALETTE && !has_transparency() &&
           png_get_bit_depth(state_.png, state_.info) >= 8 &&
           png_get_interlace_type(state_.png, state_.info) == PNG_INTERLACE_NONE;
  }

  std::vector<Buffer> read_rows(const ImageInfo& header, const ChannelList& channels) const {
    const Shape& shape = header.shape;
    const PlaneFiller filler = filler_for(header, channels);
    png_set_expand(state_.png);
    png_set_benign_errors(state_.png, 0);  // A failed Adler checksum counts as one.
    const int passes = png_set_interlace_handling(state_.png);
    png_read_update_info(state_.png, state_.info);
    const std::size_t row_bytes = png_get_rowbytes(state_.png, state_.info);
    const Buffer rows = Buffer::allocate(row_bytes * (passes > 1 ? shape.height : 1));
    for (int pass = 1; pass <= passes; ++pass) {
      for (i64 y = 0; y < shape.height; ++y) {
        std::byte* row = rows.data() + (passes > 1 ? y * row_bytes : 0);
        png_read_row(state_.png, reinterpret_cast<png_bytep>(row), nullptr);
        if (pass == passes) filler.fill({y * shape.width, shape.width}, row);
      }
    }
    return filler.planes();
  }

 private:
  struct State {
    png_structp png = nullptr;
    png_infop info = nullptr;

    ~State() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  bool has_transparency() const { return png_get_valid(state_.png, state_.info, PNG_INFO_tRNS) != 0; }

  std::string_view rest_;
  State state_;
};

Buffer inflate_rows(const std::vector<Chunk>& chunks, std::size_t size) {
  std::size_t compressed_size = 0;
  for (const Chunk& chunk : chunks) compressed_size += chunk.type == "IDAT" ? chunk.data.size() : 0;
  const Buffer compressed = Buffer::allocate(compressed_size);
  char* end = compressed.as<char>();
  for (const Chunk& chunk : chunks) end += chunk.type == "IDAT" ? chunk.data.copy(end, chunk.data.size()) : 0;
  Buffer rows = Buffer::allocate(size);
  if (!inflate_exactly({compressed.as<char>(), compressed_size}, Wrapper::Zlib, {rows.data(), size})) {
    fail_as_damaged("it does not inflate to the image's size and checksum");
  }
  return rows;
}

std::vector<Buffer> read_plain_rows(const std::vector<Chunk>& chunks, const ImageInfo& info,
                                    const ChannelList& channels) {
  const auto pixel = static_cast<int>(pixel_bytes(info));
  const i64 width = info.shape.width;
  const i64 height = info.shape.height;
  const Buffer inflated = inflate_rows(chunks, (width * pixel + 1) * height);
  const FilteredRows rows{inflated.as<u8>(), height, width * pixel, pixel};
  // Threads can share the work wherever a row does not depend on the one above.
  std::vector<i64> starts = {0};
  const i64 fewest_rows = std::max(items_in_band(rows.row_bytes), 4 * kRowsAtOnce);
  for (i64 y = 0; y < height; ++y) {
    if (rows.filter(y) > PngFilter::Paeth) fail_as_damaged("a row has an unknown filter");
    if (rows.filter(y) <= PngFilter::Sub && y - starts.back() >= fewest_rows) starts.push_back(y);
  }
  starts.push_back(height);
  const std::vector<u8> zeros(rows.row_bytes);
  const PlaneFiller filler = filler_for(info, channels);
  for_each_band(std::ssize(starts) - 1, 1, [&](Band part) {
    const i64 first = starts[part.first];
    const i64 end = starts[part.end()];
    for (i64 y = first; y < end; ++y) {
      if ((y - first) % kRowsAtOnce == 0)
        unfilter_rows(rows.part(y, std::min(kRowsAtOnce, end - y)), y == first ? zeros.data() : rows.row(y - 1));
      filler.fill({y * width, width}, reinterpret_cast<std::byte*>(rows.row(y)));
    }
  });
  return filler.planes();
}

std::optional<Resolution> parse_resolution(std::string_view data) {
  const bool metric = big_endian_at(data, 8, 1) == 1;
  const f64 scale = metric ? kCentimetresInMetre : 1;
  return Resolution::checked(big_endian_at(data, 0, 4) / scale, big_endian_at(data, 4, 4) / scale,
                             metric ? Resolution::Unit::Centimetre : Resolution::Unit::None);
}

Decoder open_png(const Source& source, const ReadOptions& options) {
  std::vector<Chunk> chunks = chunks_of(source.text());
  Decoder decoder;
  decoder.info = LibPng(source.text()).info();
  for (const Chunk& chunk : chunks) {
    if (chunk.type == "pHYs") decoder.info.geometry.resolution = parse_resolution(chunk.data);
    if (chunk.type == "eXIf") decoder.info.geometry.orientation = exif_orientation(chunk.data);
    if (chunk.type == "acTL") options.warn("it is an animation, and only its first picture is read");
  }
  decoder.decode = [source, chunks = std::move(chunks), info = decoder.info](const ChannelList& channels) {
    for (const Chunk& chunk : chunks) {
      if (checksum(chunk.type, chunk.data) != chunk.checksum)
        fail_as_damaged("the checksum of " + excerpt(chunk.type) + " fails");
    }
    // libdeflate cannot stream, so the fast path holds the image twice for a moment.
    constexpr std::size_t kMostHeldTwice = std::size_t{64} << 20U;
    const LibPng png(source.text());
    const bool fast = png.has_plain_rows() && info.plane_bytes() * info.channels.size() <= kMostHeldTwice;
    return fast ? read_plain_rows(chunks, info, channels) : png.read_rows(info, channels);
  };
  return decoder;
}

void write_chunk(Output& output, std::string_view type, std::string_view data) {
  output.write(big_endian(data.size()).append(type).append(data) + big_endian(checksum(type, data)));
}

std::string resolution_data(const Resolution& resolution) {
  const bool has_unit = resolution.unit != Resolution::Unit::None;
  // Without a unit only the ratio counts, and fractions must survive the rounding.
  constexpr f64 kRatioPrecision = 1e5;
  f64 scale = resolution.unit == Resolution::Unit::Inch ? kInchesInMetre : kCentimetresInMetre;
  if (!has_unit)
    scale = std::fmod(resolution.x, 1) + std::fmod(resolution.y, 1) == 0 ? 1 : kRatioPrecision / resolution.x;
  const auto field = [&](f64 density) {
    return big_endian(std::lround(std::min<f64>(density * scale, PNG_UINT_31_MAX)));
  };
  return field(resolution.x) + field(resolution.y) + static_cast<char>(has_unit);
}

/// Each row with its filter byte before it.
void filter_band(const Image& image, Band rows, Compression compression, std::string& filtered) {
  const auto pixel = static_cast<int>(pixel_bytes(image.info));
  const i64 width = image.info.shape.width;
  const i64 row_bytes = width * pixel;
  const i64 first = std::max<i64>(rows.first - 1, 0);
  thread_local std::string pixels;
  interleave(image, {first * width, (rows.end() - first) * width}, pixels, {.big_endian = true, .white = true});
  if (rows.first == 0) pixels.insert(0, row_bytes, '\0');
  filtered.resize(rows.count * (row_bytes + 1));
  for (i64 y = 0; y < rows.count; ++y) {
    const u8* above = reinterpret_cast<const u8*>(pixels.data()) + y * row_bytes;
    u8* out = reinterpret_cast<u8*>(filtered.data()) + y * (row_bytes + 1);
    PngFilter filter = PngFilter::None;  // Runs compress a mask better than its differences do.
    if (compression != Compression::None && image.info.dtype != DType::Bool) {
      filter = compression == Compression::Small ? best_filter(above + row_bytes, above, out + 1, row_bytes, pixel)
                                                 : PngFilter::Up;
    }
    *out = static_cast<u8>(filter);
    filter_row(filter, above + row_bytes, above, out + 1, row_bytes, pixel);
  }
}

void write_png(Output& output, const Image& image, Compression compression) {
  constexpr std::array<char, 4> kColourTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                                PNG_COLOR_TYPE_RGBA};
  const ImageInfo& info = image.info;
  output.write(kSignature);
  write_chunk(output, "IHDR",
              big_endian(info.shape.width) + big_endian(info.shape.height) +
                  static_cast<char>(8 * size_of(info.dtype)) + kColourTypes.at(info.channels.size() - 1) +
                  std::string(3, '\0'));
  if (info.geometry.resolution) write_chunk(output, "pHYs", resolution_data(*info.geometry.resolution));
  if (info.geometry.orientation.value_or(1) != 1) write_chunk(output, "eXIf", exif_block(*info.geometry.orientation));
  deflate_bands(
      info.shape.height, items_in_band(info.shape.width * pixel_bytes(info)), Wrapper::Zlib, compression,
      [&](Band rows, std::string& filtered) { filter_band(image, rows, compression, filtered); },
      [&](std::string_view bytes) {
        constexpr std::size_t kLargestChunk = std::size_t{1} << 22U;
        for (std::size_t at = 0; at < bytes.size(); at += kLargestChunk)
          write_chunk(output, "IDAT", bytes.substr(at, kLargestChunk));
      });
  write_chunk(output, "IEND", {});
}

}  // namespace

const ImageCodec kPng = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with(kSignature); },
    .open = open_png,
    .write = write_png,
    .types = {DType::U8, DType::U16},
    .channel_counts = {1, 2, 3, 4},
    .longest_side = PNG_UINT_31_MAX,
};

}  // namespace sumac::io
