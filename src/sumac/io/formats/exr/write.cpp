// Writes OpenEXR in scanline chunks, raw or ZIP. The library makes only the header, since its zlib takes over twice as
// long as libdeflate does.
#include <ImfChannelList.h>
#include <ImfHeader.h>
#include <ImfStdIO.h>
#include <ImfStringAttribute.h>
#include <ImfVersion.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <map>
#include <set>

#include "sumac/io/deflate.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/exr/attributes.hpp"
#include "sumac/io/formats/exr/exr.hpp"
#include "sumac/io/formats/exr/residual.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

constexpr i64 kRowsInZipChunk = 16;
/// Each chunk starts with its first row's number and its size.
constexpr std::size_t kLabelBytes = 8;
constexpr std::size_t kOffsetsAtOnce = 4096;

Imath::Box2i box_of(const PixelWindow& window) {
  return {{static_cast<int>(window.min_x), static_cast<int>(window.min_y)},
          {static_cast<int>(window.max_x), static_cast<int>(window.max_y)}};
}

DType file_type(DType type) {
  if (type == DType::Bool) return DType::F16;
  return has_residual(type) ? DType::F32 : type;
}

/// The image's channels, and then any residuals.
std::vector<std::string> file_channels(const ImageInfo& info) {
  std::vector<std::string> names = info.channels;
  if (has_residual(info.dtype)) std::ranges::transform(info.channels, std::back_inserter(names), residual_name);
  return names;
}

std::size_t file_row_bytes(const ImageInfo& info) {
  return info.shape.width * file_channels(info).size() * size_of(file_type(info.dtype));
}

Imf::Header header_of(ImageInfo info, Compression compression) {
  Geometry& geometry = info.geometry;
  if (!geometry.data_window || shape_of(*geometry.data_window) != info.shape) {
    geometry.data_window = geometry.display_window = {0, 0, info.shape.width - 1, info.shape.height - 1};
  }
  Imf::Header header(box_of(geometry.display_window.value_or(*geometry.data_window)), box_of(*geometry.data_window));
  header.compression() = compression == Compression::None ? Imf::NO_COMPRESSION : Imf::ZIP_COMPRESSION;
  geometry.data_window = geometry.display_window = std::nullopt;
  Notes notes = Notes::describing(info);
  if (has_residual(info.dtype)) notes.set("dtype", name_of(info.dtype));
  header.insert(kNotesAttribute, Imf::StringAttribute(notes.text("=")));
  for (const std::string& name : file_channels(info))
    header.channels().insert(name, Imf::Channel(pixel_type(file_type(info.dtype))));
  return header;
}

/// The magic number, the version with its flags, and the attributes.
std::string header_bytes(const Imf::Header& header, const ImageInfo& info) {
  constexpr std::size_t kLongestShortName = 31;
  Imf::StdOSStream stream;
  header.writeTo(stream);
  // It is surveyed as a file, in which the table follows.
  const std::string own = std::string(8, '\0') + stream.str() + '\0';
  // They go by name, as the library has them. OpenEXR 3.1 reads past an idManifest, which is harmless before lineOrder.
  std::map<std::string_view, ExrAttribute> attributes;
  for (const std::vector<ExrAttribute>& some : {survey_headers(own).attributes.front(), kept_attributes(info)}) {
    for (const ExrAttribute& attribute : some) attributes[attribute.name] = attribute;
  }
  std::size_t longest = 0;
  for (const std::string& name : file_channels(info)) longest = std::max(longest, name.size());
  std::string bytes;
  for (const auto& [name, attribute] : attributes) {
    longest = std::max({longest, name.size(), attribute.type.size()});
    bytes += attribute.bytes();
  }
  const int version = Imf::EXR_VERSION | (longest > kLongestShortName ? Imf::LONG_NAMES_FLAG : 0);
  return little_endian(Imf::MAGIC) + little_endian(version) + bytes + '\0';
}

/// ZIP puts the even bytes before the odd ones, then deflates their differences plus 128. It overwrites `chunk`.
void zip_chunk(Compression compression, std::string& chunk, std::string& zipped) {
  constexpr u8 kBias = 128;
  zipped.reserve(most_deflated(chunk.size()));
  zipped.resize(chunk.size());
  split_pixels(bytes_of(chunk), std::array{bytes_of(zipped), bytes_of(zipped) + zipped.size() / 2},
               std::ssize(chunk) / 2, 1);
  const char* __restrict from = zipped.data();
  char* __restrict to = chunk.data();
  to[0] = from[0];
  for (std::size_t i = 1, size = chunk.size(); i < size; ++i) to[i] = static_cast<char>(from[i] - from[i - 1] + kBias);
  deflate_block(chunk, compression, zipped);
}

/// A ZIP piece is one chunk. Raw chunks are single rows, so a piece has several, each after its label.
Pieces exr_pieces(const ImageInfo& info, Compression compression) {
  const Shape& shape = info.shape;
  const std::size_t row_bytes = file_row_bytes(info);
  if (compression == Compression::None) {
    const i64 rows = std::min(items_in_band(kLabelBytes + row_bytes), shape.height);
    return {.pixels = rows * shape.width,
            .piece_bytes = rows * (kLabelBytes + row_bytes),

            .writer_bytes = kOffsetsAtOnce * sizeof(u64)};
  }
  const i64 rows = std::min(kRowsInZipChunk, shape.height);
  return {.pixels = rows * shape.width,
          .cut = Pieces::Cut::Fixed,
          .piece_bytes = 2 * most_deflated(rows * row_bytes),
          .thread_bytes = compressor_bytes(compression),
          .writer_bytes = kOffsetsAtOnce * sizeof(u64) + Output::kSeekingBytes};
}

class ExrEncoder : public Encoder {
 public:
  ExrEncoder(Output& output, const ImageInfo& info, Compression compression)
      : output_(output), info_(info), compression_(compression), row_bytes_(file_row_bytes(info)) {
    const std::vector<std::string> names = file_channels(info);
    std::map<std::string_view, std::size_t> by_name;
    for (const std::string& name : names) by_name.emplace(name, by_name.size());
    places_.resize(names.size());
    for (std::size_t rank = 0; const auto& [name, channel] : by_name)
      places_[channel] = rank++ * (row_bytes_ / names.size());

    const Imf::Header header = header_of(info, compression);
    first_y_ = header.dataWindow().min.y;
    const std::string start = header_bytes(header, info);
    table_position_ = start.size();
    if (is_zipped()) output.allow_seeking();
    output.write(start);
    write_raw_table();
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    const i64 width = info_.shape.width;
    if (!is_zipped()) {
      bytes.resize(piece.count / width * (kLabelBytes + row_bytes_));
      char* chunk = bytes.data();
      for (i64 first = piece.first; first < piece.end(); first += width, chunk += kLabelBytes + row_bytes_) {
        label(first, row_bytes_).copy(chunk, kLabelBytes);
        pack_row(pixels.part({first, width}), chunk + kLabelBytes);
      }
      return;
    }
    pack_chunk(pixels, scratch);
    zip_chunk(compression_, scratch, bytes);
    // A chunk that would not get smaller stays raw, which readers tell by its size.
    if (bytes.size() >= scratch.size()) pack_chunk(pixels, bytes);
  }

  void store(Band piece, std::string_view bytes) override {
    if (is_zipped()) {
      offsets_.push_back(output_.size());
      if (offsets_.size() == kOffsetsAtOnce || piece.end() == info_.shape.pixels()) correct_table();
      output_.write(label(piece.first, bytes.size()));
    }
    output_.write(bytes);
  }

 private:
  bool is_zipped() const { return compression_ != Compression::None; }

  /// The table of chunk offsets comes before the chunks. This one is right if they are raw, and else keeps the room.
  void write_raw_table() {
    const i64 chunks = divide_up(info_.shape.height, is_zipped() ? kRowsInZipChunk : 1);
    for (i64 i = 0; i < chunks; ++i) {
      offsets_.push_back(table_position_ + chunks * sizeof(u64) + i * (kLabelBytes + row_bytes_));
      if (offsets_.size() < kOffsetsAtOnce && i + 1 < chunks) continue;
      output_.write(offsets_.data(), offsets_.size() * sizeof(u64));
      offsets_.clear();
    }
  }

  void correct_table() {
    output_.write_at(table_position_, offsets_.data(), offsets_.size() * sizeof(u64));
    table_position_ += offsets_.size() * sizeof(u64);
    offsets_.clear();
  }

  std::string label(i64 first_pixel, std::size_t size) const {
    return little_endian(first_y_ + first_pixel / info_.shape.width) + little_endian(size);
  }

  void pack_chunk(const Pixels& pixels, std::string& chunk) const {
    const i64 width = info_.shape.width;
    const i64 rows = pixels.run.count / width;
    chunk.resize(rows * row_bytes_);
    for (i64 y = 0; y < rows; ++y) pack_row(pixels.part({pixels.run.first + y * width, width}), &chunk[y * row_bytes_]);
  }

  /// Each channel's samples in turn.
  void pack_row(const Pixels& row, char* bytes) const {
    const DType type = file_type(row.dtype);
    const i64 step = type == row.dtype ? row.run.count : kWidenedAtOnce;
    for (i64 x = 0; x < row.run.count; x += step)
      pack_run(row.part({row.run.first + x, std::min(step, row.run.count - x)}), bytes + x * size_of(type));
  }

  void pack_run(const Pixels& pixels, char* bytes) const {
    const auto put = [&](std::size_t channel, const Buffer& samples) {
      std::memcpy(bytes + places_[channel], samples.data(), samples.size());
    };
    for (std::size_t c = 0; c < pixels.planes.size(); ++c) {
      if (!has_residual(pixels.dtype)) {
        put(c, widen(pixels.plane(c), pixels.dtype, file_type(pixels.dtype), pixels.run.count));
        continue;
      }
      const SplitPlane parts =
          naming(output_.name(), [&] { return split_residual(pixels.plane(c), pixels.dtype, pixels.run.count); });
      put(c, parts.rounded);
      put(pixels.planes.size() + c, parts.residual);
    }
  }

  Output& output_;
  ImageInfo info_;
  Compression compression_;
  std::size_t row_bytes_;
  /// Where each of file_channels() starts in a row, which has them in the order of their names.
  std::vector<std::size_t> places_;
  i64 first_y_ = 0;
  /// Chunks' offsets that are not yet in the table, and where they belong.
  std::vector<u64> offsets_;
  u64 table_position_ = 0;
};

std::string exr_objection(const ImageInfo& info) {
  constexpr std::size_t kLongestName = Imf::Name::MAX_LENGTH - kResidualLayer.size();
  constexpr std::size_t kLargestPixel = 2 * sizeof(f32);
  if (info.shape.width * info.channels.size() * kLargestPixel * kRowsInZipChunk > INT_MAX) {
    return fmt::format("rows as long as {} pixels. Write tif, nrrd or npy", info.shape.width);
  }
  std::set<std::string> names;
  for (const std::string& name : info.channels) {
    const bool distinct = names.insert(name).second && (!info.table || names.insert(residual_name(name)).second);
    if (distinct && !name.empty() && name.size() <= kLongestName && name.find('\0') == std::string::npos) continue;
    return fmt::format("the channel name {}: each must be distinct, and 1 to {} bytes long. Give --names",
                       excerpt(name), kLongestName);
  }
  return {};
}

}  // namespace

const WriteCodec kExrWriter = {
    .pieces = exr_pieces,
    .open = open_encoder<ExrEncoder>,
    .types = {DType::F16, DType::U32, DType::F32},
    .longest_side = kLongestExrSide,
    .splits_tables = true,
    .objection = exr_objection,
    .implied_alpha = exr_alpha,
};

}  // namespace sumac::io
