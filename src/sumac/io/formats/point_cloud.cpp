// Point clouds: PCD in and out, and PLY out.
#include <lzf.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <stdexcept>

#include "sumac/io/codec.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

/// The next line that is neither blank nor a comment.
std::string_view take_statement(std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (!line.empty() && !line.starts_with('#')) return line;
  }
  return {};
}

bool is_pcd(std::string_view bytes) {
  if (bytes.starts_with("# .PCD")) return true;
  bytes = bytes.substr(0, 4096);
  const std::string_view first = take_statement(bytes);
  return (first.starts_with("VERSION") ? take_statement(bytes) : first).starts_with("FIELDS ");
}

/// One number of each point. A field with a COUNT above 1 gives several.
struct Element {
  DType dtype;
  /// Which word of an ascii line it is.
  std::size_t word;
  /// Bytes from the start of the point to its field, the field's size, and bytes from there to the element.
  i64 field_offset;
  i64 field_bytes;
  i64 offset_in_field;
};

struct Cloud {
  Shape shape;
  std::vector<Element> elements;
  std::size_t words_in_point = 0;
  i64 point_bytes = 0;
  std::string_view encoding;
  std::size_t data_offset = 0;
};

using Header = std::map<std::string_view, std::string_view>;

DType parse_type(std::string_view kind, std::string_view size) {
  const i64 bytes = std::clamp<i64>(integer_in(size, "SIZE"), 0, 16);
  const std::optional<DType> type = parse_dtype(lower_case(kind) + std::to_string(8 * bytes));
  if (!type) throw Error("the header is damaged: TYPE {} with SIZE {} is no type", excerpt(kind), excerpt(size));
  return *type;
}

/// Returns the elements' names.
std::vector<std::string> parse_fields(Header& header, Cloud& cloud) {
  const std::vector<std::string_view> fields = words(header["FIELDS"]);
  const auto entries = [&](std::string_view key, std::string_view usual) {
    std::vector<std::string_view> found = header.contains(key) ? words(header[key]) : std::vector(fields.size(), usual);
    if (found.size() != fields.size())
      throw Error("the header is damaged: {} does not have an entry for each of its FIELDS", key);
    return found;
  };
  const auto sizes = entries("SIZE", "4");
  const auto kinds = entries("TYPE", "F");
  const auto counts = entries("COUNT", "1");
  std::vector<std::string> names;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const DType type = parse_type(kinds[field], sizes[field]);
    const auto size = static_cast<i64>(size_of(type));
    const i64 count = integer_in(counts[field], "COUNT");
    if (count < 0 || count > kMostChannels - static_cast<i64>(cloud.words_in_point)) {
      throw Error("its points have a field of {} numbers, and at most {} are read", count, kMostChannels);
    }
    for (i64 i = 0; i < count && fields[field] != "_"; ++i) {  // "_" is padding.
      names.push_back(count == 1 ? std::string(fields[field]) : fmt::format("{}.{}", fields[field], i));
      cloud.elements.push_back({type, cloud.words_in_point + i, cloud.point_bytes, count * size, i * size});
    }
    cloud.words_in_point += count;
    cloud.point_bytes += count * size;
  }
  return names;
}

std::vector<Buffer> parse_ascii(std::string_view text, const Cloud& cloud, const ChannelList& channels) {
  const i64 points = cloud.shape.pixels();
  require_bytes(text.size(), static_cast<f64>(points) * static_cast<f64>(cloud.words_in_point));
  std::vector<Buffer> planes(channels.size());
  for (std::size_t c = 0; c < channels.size(); ++c)
    planes[c] = Buffer::allocate(points * size_of(cloud.elements[channels[c]].dtype));
  for (i64 point = 0; point < points; ++point) {
    const std::vector<std::string_view> numbers = words(take_statement(text));
    if (numbers.size() != cloud.words_in_point) {
      throw Error("the file is cut short or damaged: point {} of {} has {} numbers, not {}", point + 1, points,
                  numbers.size(), cloud.words_in_point);
    }
    for (std::size_t c = 0; c < channels.size(); ++c) {
      const Element& element = cloud.elements[channels[c]];
      if (parse_sample(numbers[element.word], element.dtype, planes[c].data(), point)) continue;
      throw Error("point {} has {}, which is no {}", point + 1, excerpt(numbers[element.word]), name_of(element.dtype));
    }
  }
  if (!take_statement(text).empty()) throw Error("it has more than the {} points that its header gives", points);
  return planes;
}

Buffer decompress(std::string_view data, i64 size) {
  constexpr i64 kBestRatio = 100;
  const u32 compressed_size = little_endian_at(data, 0, 4);
  require_bytes(data.size(), 8.0 + compressed_size);
  if (little_endian_at(data, 4, 4) == size && compressed_size > size / kBestRatio) {
    Buffer fields = Buffer::allocate(size);
    if (lzf_decompress(data.data() + 8, compressed_size, fields.data(), size) == size) return fields;
  }
  throw Error("its compressed data is damaged. Copy or export it again");
}

std::vector<Buffer> read_points(const Source& source, const Cloud& cloud, const ChannelList& channels) {
  const std::string_view data = source.text().substr(cloud.data_offset);
  if (cloud.encoding == "ascii") return parse_ascii(data, cloud, channels);
  // Compressed data holds each field of all points together.
  const bool by_field = cloud.encoding == "binary_compressed";
  const i64 points = cloud.shape.pixels();
  if (!by_field) require_bytes(source.bytes.size(), static_cast<f64>(cloud.data_offset + points * cloud.point_bytes));
  const Buffer bytes =
      by_field ? decompress(data, points * cloud.point_bytes) : source.bytes.slice(cloud.data_offset, data.size());
  std::vector<Buffer> planes;
  for (const std::size_t channel : channels) {
    const Element& element = cloud.elements[channel];
    const i64 step = by_field ? element.field_bytes : cloud.point_bytes;
    const Layout layout{.dtype = element.dtype,
                        .offset = element.field_offset * (by_field ? points : 1) + element.offset_in_field,
                        .steps = {step, step * cloud.shape.width, 0}};
    planes.push_back(gather(bytes, layout, cloud.shape, {0}).front());
  }
  return planes;
}

void choose_coordinates(Decoder& decoder, const Warn& warn) {
  std::vector<std::string> others = decoder.info.channels;
  for (const char* axis : {"x", "y", "z"}) {
    const auto found = std::ranges::find(decoder.info.channels, axis);
    if (found == decoder.info.channels.end())
      throw Error("its points have no {}. Choose from {} with --channels", axis, some_of(decoder.info.channels));
    decoder.usual_channels.push_back(found - decoder.info.channels.begin());
    std::erase(others, axis);
  }
  if (!others.empty()) warn(fmt::format("reading x, y and z only; --channels can add {}", some_of(others)));
}

Decoder open_pcd(const Source& source, const ReadOptions& options) {
  Header header;
  std::string_view rest = source.text();
  while (!header.contains("DATA")) {
    std::string_view line = take_statement(rest);
    if (line.empty()) throw Error("the file is cut short within its header. Copy or export it again");
    const std::string_view key = take_word(line);
    header[key == "COLUMNS" ? "FIELDS" : key] = trim(line);
  }
  Cloud cloud;
  cloud.encoding = header["DATA"];
  cloud.data_offset = source.bytes.size() - rest.size();
  if (cloud.encoding != "ascii" && cloud.encoding != "binary" && cloud.encoding != "binary_compressed") {
    throw Error("its DATA is {}, and ascii, binary and binary_compressed are read", excerpt(cloud.encoding));
  }
  std::vector<std::string> names = parse_fields(header, cloud);
  cloud.shape = {integer_in(header[header.contains("WIDTH") ? "WIDTH" : "POINTS"], "WIDTH"),
                 header.contains("HEIGHT") ? integer_in(header["HEIGHT"], "HEIGHT") : 1};
  Decoder decoder;
  decoder.info = checked_info(cloud.shape, static_cast<i64>(cloud.words_in_point), DType::F32);
  if (header.contains("POINTS") && integer_in(header["POINTS"], "POINTS") != cloud.shape.pixels()) {
    throw Error("the header is damaged: it has {} POINTS, but WIDTH and HEIGHT give {}", header["POINTS"],
                to_string(cloud.shape));
  }
  if (names.empty()) throw Error("its points have no fields");
  decoder.info.channels = std::move(names);
  decoder.info.geometry.sensor_pose = numbers_in(header["VIEWPOINT"], "VIEWPOINT");
  for (const Element& element : cloud.elements) decoder.channel_types.push_back(element.dtype);
  if (options.channels.empty()) choose_coordinates(decoder, options.warn);
  decoder.decode = [source, cloud](const ChannelList& channels) { return read_points(source, cloud, channels); };
  return decoder;
}

/// The channels in the order x, y, z, then any normal and curvature; empty if the image is neither points nor normals.
ChannelList field_order(const std::vector<std::string>& names) {
  const auto ends_in_points = [&] {
    return std::ranges::equal(std::span(names).last(3), std::array{"P.X", "P.Y", "P.Z"});
  };
  if (names.size() == 3) return {0, 1, 2};
  if (names.size() == 6 && ends_in_points()) return {3, 4, 5, 0, 1, 2};
  if (names.size() == 7 && ends_in_points()) return {4, 5, 6, 0, 1, 2, 3};
  constexpr std::array kAfterPoints{"normal_x", "normal_y", "normal_z", "curvature"};
  if (names.size() > 7 || names.size() < 6 || !std::equal(names.begin() + 3, names.end(), kAfterPoints.begin()))
    return {};
  return names.size() == 6 ? ChannelList{0, 1, 2, 3, 4, 5} : ChannelList{0, 1, 2, 3, 4, 5, 6};
}

Image in_field_order(const Image& image) {
  Image fields{image.info, {}};
  for (const std::size_t channel : field_order(image.info.channels)) fields.planes.push_back(image.planes[channel]);
  return image.info.dtype == DType::Bool ? widen(fields, DType::F32) : fields;
}

/// The two sizes, and then the LZF stream in pieces; nothing if it would not get smaller. LZF has no header and no end
/// mark, so threads can compress bands apart.
std::vector<std::string> compress(const Image& fields) {
  const auto plane_bytes = static_cast<i64>(fields.info.plane_bytes());
  const std::size_t raw_size = plane_bytes * fields.planes.size();
  if (raw_size > UINT_MAX) return {};
  std::vector<std::string> pieces(1);
  std::size_t size = 0;
  for (const Buffer& plane : fields.planes) {
    const auto encode = [&](Band band, std::string& bytes) {
      constexpr std::size_t kSpareBytes = 16;
      bytes.resize(2 * band.count + kSpareBytes);
      bytes.resize(lzf_compress(plane.data() + band.first, band.count, bytes.data(), bytes.size()));
      if (bytes.empty()) throw std::logic_error("LZF ran out of room");
    };
    encode_in_order(plane_bytes, items_in_band(1), encode,
                    [&](std::string_view bytes) { size += pieces.emplace_back(bytes).size(); });
  }
  if (size >= raw_size) return {};
  pieces.front() = little_endian(size) + little_endian(raw_size);
  return pieces;
}

void write_pcd(Output& output, const Image& image, Compression compression) {
  const Image fields = in_field_order(image);
  const ImageInfo& info = fields.info;
  const std::vector<std::string> names = {"x", "y", "z", "normal_x", "normal_y", "normal_z", "curvature"};
  const auto for_each_field = [&](const std::string& entry) {
    return join(std::vector(fields.planes.size(), entry), " ");
  };
  const std::vector<f64>& pose = info.geometry.sensor_pose;
  const auto compressed = compression == Compression::Small ? compress(fields) : std::vector<std::string>();
  output.write(
      fmt::format("# .PCD v0.7\nVERSION 0.7\nFIELDS {}\nSIZE {}\nTYPE {}\nCOUNT {}\nWIDTH {}\nHEIGHT {}\nVIEWPOINT "
                  "{}\nPOINTS {}\nDATA {}\n",
                  join(std::span(names).first(fields.planes.size()), " "),
                  for_each_field(std::to_string(size_of(info.dtype))), for_each_field("F"), for_each_field("1"),
                  info.shape.width, info.shape.height, pose.size() == 7 ? join_numbers(pose, " ") : "0 0 0 1 0 0 0",
                  info.shape.pixels(), compressed.empty() ? "binary" : "binary_compressed"));
  if (compressed.empty()) return write_interleaved(output, fields);
  for (const std::string& piece : compressed) output.write(piece);
}

/// Whether a pixel has a point, and a normal if any do.
bool is_vertex(const Image& fields, i64 pixel) {
  return std::ranges::all_of(
      std::span(fields.planes).first(std::min<std::size_t>(fields.planes.size(), 6)), [&](const Buffer& plane) {
        return std::isfinite(fields.info.dtype == DType::F32 ? plane.as<f32>()[pixel] : plane.as<f64>()[pixel]);
      });
}

void write_ply(Output& output, const Image& image, Compression /*compression*/) {
  const Image fields = in_field_order(image);
  const i64 pixels = fields.info.shape.pixels();
  i64 vertices = 0;
  for (i64 pixel = 0; pixel < pixels; ++pixel) vertices += is_vertex(fields, pixel) ? 1 : 0;
  constexpr std::array kNames = {"x", "y", "z", "nx", "ny", "nz", "curvature"};
  std::string header = fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", vertices);
  for (const char* name : std::span(kNames).first(fields.planes.size())) {
    header += fmt::format("property {} {}\n", fields.info.dtype == DType::F32 ? "float" : "double", name);
  }
  output.write(header + "end_header\n");
  const std::size_t size = pixel_bytes(fields.info);
  const auto encode = [&](Band run, std::string& bytes) {
    interleave(fields, run, bytes);
    std::size_t kept = 0;
    for (i64 i = 0; i < run.count; ++i) {
      if (is_vertex(fields, run.first + i)) std::char_traits<char>::move(&bytes[size * kept++], &bytes[size * i], size);
    }
    bytes.resize(size * kept);
  };
  encode_in_order(pixels, items_in_band(size), encode, [&](std::string_view bytes) { output.write(bytes); });
}

std::string objection(const ImageInfo& info) {
  if (!field_order(info.channels).empty()) return {};
  return fmt::format("the channels {}, only points X,Y,Z or the result of normals --points", some_of(info.channels));
}

}  // namespace

const ImageCodec kPcd = {.recognises = is_pcd,
                         .open = open_pcd,
                         .write = write_pcd,
                         .types = {DType::F32, DType::F64},
                         .is_point_cloud = true,
                         .objection = objection};
const ImageCodec kPly = {.write = write_ply,
                         .types = {DType::F32, DType::F64},
                         .holds_volumes = true,
                         .is_point_cloud = true,
                         .objection = objection};

}  // namespace sumac::io
