// Writes OpenEXR in scanline chunks, raw or ZIP. The library makes only the header, since its zlib takes over twice as
// long as libdeflate does.
#include <ImfChannelList.h>
#include <ImfHeader.h>
#include <ImfStdIO.h>
#include <ImfStringAttribute.h>
#include <ImfVersion.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "sumac/io/deflate.hpp"
#include "sumac/io/formats/exr.hpp"
#include "sumac/io/formats/residual.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

constexpr i64 kRowsInZipChunk = 16;

Imath::Box2i box_of(const PixelWindow& window) {
  return {{static_cast<int>(window.min_x), static_cast<int>(window.min_y)},
          {static_cast<int>(window.max_x), static_cast<int>(window.max_y)}};
}

/// The image in one of OpenEXR's own types.
Image in_file_type(const Image& image) {
  if (image.info.dtype == DType::Bool) return widen(image, DType::F16);
  if (!has_residual(image.info.dtype)) return image;
  Image layers = image;
  layers.info.dtype = DType::F32;
  for (std::size_t c = 0; c < image.planes.size(); ++c) {
    const SplitPlane parts = split_residual(image.planes[c], image.info.dtype, image.info.shape.pixels());
    layers.planes[c] = parts.rounded;
    layers.planes.push_back(parts.residual);
    layers.info.channels.push_back(residual_name(image.info.channels[c]));
  }
  return layers;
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
  return header;
}

/// The magic number, the version with its flags, and the attributes.
std::string header_bytes(const Imf::Header& header, const std::vector<std::string>& names) {
  constexpr std::size_t kLongestShortName = 31;
  const bool long_names =
      std::ranges::any_of(names, [](const std::string& name) { return name.size() > kLongestShortName; });
  Imf::StdOSStream attributes;
  header.writeTo(attributes);
  return little_endian(Imf::MAGIC) + little_endian(Imf::EXR_VERSION | (long_names ? Imf::LONG_NAMES_FLAG : 0)) +
         attributes.str();
}

/// For each row, each plane's samples in turn.
void pack_chunk(const std::map<std::string, Buffer>& planes, std::size_t row_bytes, Band rows, std::string& chunk) {
  chunk.clear();
  for (i64 y = rows.first; y < rows.end(); ++y) {
    for (const auto& [name, plane] : planes) chunk.append(plane.as<char>() + y * row_bytes, row_bytes);
  }
}

/// ZIP puts the even bytes before the odd ones, then deflates their differences plus 128. A chunk that would not get
/// smaller stays raw, which readers tell by its size.
void zip_chunk(Compression compression, std::string& chunk) {
  constexpr u8 kBias = 128;
  thread_local std::string sorted;
  thread_local std::string differences;
  sorted.resize(chunk.size());
  differences.resize(chunk.size());
  split_pixels(bytes_of(chunk), std::array{bytes_of(sorted), bytes_of(sorted) + sorted.size() / 2},
               std::ssize(chunk) / 2, 1);
  const char* __restrict from = sorted.data();
  char* __restrict to = differences.data();
  to[0] = from[0];
  for (std::size_t i = 1, size = chunk.size(); i < size; ++i) to[i] = static_cast<char>(from[i] - from[i - 1] + kBias);
  deflate_block(differences, compression, sorted);
  if (sorted.size() < chunk.size()) chunk = sorted;
}

}  // namespace

void write_exr(Output& output, const Image& image, Compression compression) {
  const Image stored = naming(output.name(), [&] { return in_file_type(image); });
  const Shape& shape = stored.info.shape;
  Imf::Header header = header_of(image.info, compression);
  std::map<std::string, Buffer> by_name;
  const Imf::PixelType type = pixel_type(stored.info.dtype);
  for (std::size_t c = 0; c < stored.planes.size(); ++c) {
    header.channels().insert(stored.info.channels[c], Imf::Channel(type));
    by_name[stored.info.channels[c]] = stored.planes[c];
  }

  // The table of chunk offsets comes first, so it is written again at the end.
  const int descriptor = output.seekable_descriptor();
  const std::string start = header_bytes(header, stored.info.channels);
  const i64 chunk_rows = compression == Compression::None ? 1 : kRowsInZipChunk;
  std::vector<u64> offsets(divide_up(shape.height, chunk_rows));
  output.write(start + std::string(offsets.size() * sizeof(u64), '\0'));
  u64 position = start.size() + offsets.size() * sizeof(u64);
  i64 written = 0;
  const auto emit = [&](std::string_view chunk) {
    const std::string label =
        little_endian(header.dataWindow().min.y + written * chunk_rows) + little_endian(chunk.size());
    output.write(label);
    output.write(chunk);
    offsets[written++] = std::exchange(position, position + label.size() + chunk.size());
  };
  const auto encode = [&](Band rows, std::string& chunk) {
    pack_chunk(by_name, shape.width * size_of(stored.info.dtype), rows, chunk);
    if (compression != Compression::None) zip_chunk(compression, chunk);
  };
  encode_in_order(shape.height, chunk_rows, encode, emit);
  lseek(descriptor, std::ssize(start), SEEK_SET);
  output.write(offsets.data(), offsets.size() * sizeof(u64));
}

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

}  // namespace sumac::io
