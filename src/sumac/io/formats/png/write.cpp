// Writes PNG, in pieces that threads filter and deflate.
#include <png.h>

#include <algorithm>
#include <cmath>

#include "sumac/io/deflate.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/exif.hpp"
#include "sumac/io/formats/png/attributes.hpp"
#include "sumac/io/formats/png/png.hpp"
#include "sumac/io/formats/png/rows.hpp"

namespace sumac::io {
namespace {

constexpr f64 kInchesInMetre = 100 / 2.54;

void write_chunk(Output& output, std::string_view type, std::string_view data) {
  output.write(big_endian(data.size()).append(type));
  output.write(data);
  output.write(big_endian(png_checksum(type, data)));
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

Pieces png_pieces(const ImageInfo& info, Compression compression) {
  const i64 width = info.shape.width;
  const i64 rows = rows_in_piece(info.shape, pixel_bytes(info));
  return {.pixels = rows * width,
          .cut = Pieces::Cut::Fixed,
          .overlap = width,
          .piece_bytes = 2 * most_deflated((rows + 1) * (width * pixel_bytes(info) + 1)),
          .thread_bytes = compressor_bytes(compression)};
}

class PngEncoder : public Encoder {
 public:
  PngEncoder(Output& output, const ImageInfo& info, Compression compression)
      : output_(output), info_(info), compression_(compression), stream_(Wrapper::Zlib, compression) {
    constexpr std::array<char, 4> kColourTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                                  PNG_COLOR_TYPE_RGBA};
    const char colour_type =
        keeps_png_palette(info) ? char{PNG_COLOR_TYPE_PALETTE} : kColourTypes.at(info.channels.size() - 1);
    output.write(kPngSignature);
    write_chunk(output, "IHDR",
                big_endian(info.shape.width) + big_endian(info.shape.height) +
                    static_cast<char>(8 * size_of(info.dtype)) + colour_type + std::string(3, '\0'));
    if (info.geometry.resolution) write_chunk(output, "pHYs", resolution_data(*info.geometry.resolution));
    const std::vector<PngChunk> kept = kept_chunks(info, colour_type);
    if (info.geometry.orientation.value_or(1) != 1 && std::ranges::count(kept, "eXIf", &PngChunk::type) == 0)
      write_chunk(output, "eXIf", exif_block(*info.geometry.orientation));
    for (const PngChunk& chunk : kept) write_chunk(output, chunk.type, chunk.data);
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    const std::size_t row_bytes = info_.shape.width * pixel_bytes(info_);
    const i64 rows = piece.count / info_.shape.width;
    const std::size_t zeros = piece.first == 0 ? row_bytes : 0;
    bytes.reserve(most_deflated((rows + 1) * (row_bytes + 1)));
    bytes.resize((rows + 1) * row_bytes);
    std::fill_n(bytes.begin(), zeros, '\0');
    interleave(pixels, bytes_of(bytes) + zeros, {.big_endian = true, .white = true});
    filter_rows(bytes, rows, scratch);
    stream_.compress(scratch, piece.first == 0, piece.end() == info_.shape.pixels(), bytes);
  }

  void store(Band /*piece*/, std::string_view bytes) override {
    constexpr std::size_t kLargestChunk = std::size_t{1} << 22U;
    const std::string_view data = stream_.join(bytes);
    for (std::size_t at = 0; at < data.size(); at += kLargestChunk)
      write_chunk(output_, "IDAT", data.substr(at, kLargestChunk));
  }

  void finish() override {
    write_chunk(output_, "IDAT", stream_.trailer());
    write_chunk(output_, "IEND", {});
  }

 private:
  /// `pixels` starts with the row above. Each filtered row has its filter byte before it.
  void filter_rows(std::string_view pixels, i64 rows, std::string& filtered) const {
    const auto pixel = static_cast<int>(pixel_bytes(info_));
    const i64 row_bytes = info_.shape.width * pixel;
    filtered.resize(rows * (row_bytes + 1));
    for (i64 y = 0; y < rows; ++y) {
      const u8* above = reinterpret_cast<const u8*>(pixels.data()) + y * row_bytes;
      u8* out = reinterpret_cast<u8*>(filtered.data()) + y * (row_bytes + 1);
      PngFilter filter = PngFilter::None;  // Runs compress a mask better than its differences do.
      if (compression_ != Compression::None && info_.dtype != DType::Bool) {
        filter = compression_ == Compression::Small ? best_filter(above + row_bytes, above, out + 1, row_bytes, pixel)
                                                    : PngFilter::Up;
      }
      *out = static_cast<u8>(filter);
      filter_row(filter, above + row_bytes, above, out + 1, row_bytes, pixel);
    }
  }

  Output& output_;
  ImageInfo info_;
  Compression compression_;
  DeflateStream stream_;
};

Alpha implied_alpha(const ImageInfo& info, std::size_t channel) {
  return channel % 2 == 1 && channel + 1 == info.channels.size() ? Alpha::Straight : Alpha::None;
}

}  // namespace

const WriteCodec kPngWriter = {
    .pieces = png_pieces,
    .open = open_encoder<PngEncoder>,
    .types = {DType::U8, DType::U16},
    .channel_counts = {1, 2, 3, 4},
    .longest_side = PNG_UINT_31_MAX,
    .implied_alpha = implied_alpha,
};

}  // namespace sumac::io
