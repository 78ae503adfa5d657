// Reads PCD point clouds.
#include <lzf.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "sumac/io/array.hpp"
#include "sumac/io/cursor.hpp"
#include "sumac/io/formats/point_cloud/fields.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/records.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"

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

/// Gives the lines of an ascii file as the points of a binary one, with only the wanted elements set.
class AsciiPoints : public Records {
 public:
  AsciiPoints(const Source& source, Cloud cloud, ChannelList channels)
      : Records(cloud.point_bytes),
        trail_(source),
        text_(source.text().substr(cloud.data_offset)),
        cloud_(std::move(cloud)),
        channels_(std::move(channels)) {}

  void read(std::byte* into, i64 count) override {
    for (i64 i = 0; i < count; ++i) parse(take_point(), into + i * size());
  }
  void skip(i64 count) override {
    for (i64 i = 0; i < count; ++i) take_point();
  }
  void finish(i64 left) override {
    skip(left);
    if (!take_statement(text_).empty()) throw Error("it has more than the {} points that its header gives", done_);
  }

 private:
  std::vector<std::string_view> take_point() {
    trail_.reach(text_);
    std::vector<std::string_view> numbers = words(take_statement(text_));
    ++done_;
    if (numbers.size() == cloud_.words_in_point) return numbers;
    throw Error("the file is cut short or damaged: point {} of {} has {} numbers, not {}", done_, cloud_.shape.pixels(),
                numbers.size(), cloud_.words_in_point);
  }

  void parse(const std::vector<std::string_view>& numbers, std::byte* point) const {
    for (const std::size_t channel : channels_) {
      const Element& element = cloud_.elements[channel];
      with_type(element.dtype, [&](auto sample) {
        if (!parse_sample(numbers[element.word], element.dtype, &sample, 0))
          throw Error("point {} has {}, which is no {}", done_, excerpt(numbers[element.word]), name_of(element.dtype));
        std::memcpy(point + element.field_offset + element.offset_in_field, &sample, sizeof sample);
      });
    }
  }

  Trail trail_;
  std::string_view text_;
  Cloud cloud_;
  ChannelList channels_;
  i64 done_ = 0;
};

[[noreturn]] void fail_to_decompress() { throw Error("its compressed data is damaged. Copy or export it again"); }

/// LZF decodes only whole. The data holds each field of all points together.
Decoding decode_compressed(const Source& source, const Cloud& cloud) {
  constexpr i64 kBestRatio = 100;
  const std::string_view data = source.text().substr(cloud.data_offset);
  const i64 size = cloud.shape.pixels() * cloud.point_bytes;
  const u32 compressed_size = little_endian_at(data, 0, 4);
  require_bytes(data.size(), 8.0 + compressed_size);
  if (little_endian_at(data, 4, 4) != size || compressed_size <= size / kBestRatio) fail_to_decompress();
  const auto read = [=, fields = std::make_shared<Buffer>()](const Box& box, Planes planes) {
    if (fields->size() == 0) {
      *fields = Buffer::allocate(size);
      if (lzf_decompress(data.data() + 8, compressed_size, fields->data(), size) != size) fail_to_decompress();
      source.release(data);
    }
    for (std::size_t channel = 0; channel < planes.size(); ++channel) {
      const Element& element = cloud.elements[channel];
      const Layout layout{.dtype = element.dtype,
                          .offset = element.field_offset * cloud.shape.pixels() + element.offset_in_field,
                          .steps = {element.field_bytes, element.field_bytes * cloud.shape.width, 0}};
      if (planes[channel] != nullptr) gather(fields->data(), layout, box, planes.subspan(channel, 1));
    }
  };
  return {.working_bytes = source.bytes.size() + size, .read = read};
}

Decoding decode_points(const Source& source, const Cloud& cloud, const Request& request) {
  if (cloud.encoding == "binary_compressed") return decode_compressed(source, cloud);
  const i64 points = cloud.shape.pixels();
  Layout layout{.steps = {cloud.point_bytes, cloud.point_bytes * cloud.shape.width, 0}};
  for (const Element& element : cloud.elements)
    layout.fields.push_back({element.field_offset + element.offset_in_field, element.dtype});
  if (cloud.encoding == "binary") {
    require_bytes(source.bytes.size(), static_cast<f64>(cloud.data_offset + points * cloud.point_bytes));
    layout.offset = static_cast<i64>(cloud.data_offset);
    return decode_stored(source, layout, request);
  }
  require_bytes(source.bytes.size() - cloud.data_offset,
                static_cast<f64>(points) * static_cast<f64>(cloud.words_in_point));
  const auto open = [source, cloud, channels = request.channels] {
    return std::make_unique<AsciiPoints>(source, cloud, channels);
  };
  return decode_records({open, points, Trail::resident_bytes(source)}, layout, request);
}

/// The channels after the file's own are the bytes of the one that is `packed`.
Decoding decode_with_colours(const Source& source, const Cloud& cloud, std::size_t packed, Request request) {
  const std::size_t stored = request.whole_channels = cloud.elements.size();
  const bool has_colour = std::erase_if(request.channels, [&](std::size_t channel) { return channel >= stored; }) > 0;
  if (has_colour && !std::ranges::binary_search(request.channels, packed))
    request.channels.insert(std::ranges::upper_bound(request.channels, packed), packed);
  Decoding decoding = decode_points(source, cloud, request);
  const i64 at_once = std::min(items_in_band(request.box.shape.width), request.box.shape.height);
  if (has_colour) decoding.working_bytes += at_once * request.box.shape.width * sizeof(u32);
  decoding.read = [=, read = decoding.read, sizes = cloud.elements](const Box& box, Planes planes) {
    const Planes colours = planes.subspan(stored);
    if (std::ranges::count(colours, nullptr) == std::ssize(colours)) return read(box, planes.first(stored));
    const Buffer room = Buffer::allocate(std::min(at_once, box.shape.height) * box.shape.width * sizeof(u32));
    for (i64 y = 0; y < box.shape.height; y += at_once) {
      const Box part{{box.corner[0], box.corner[1] + y, 0}, {box.shape.width, std::min(at_once, box.shape.height - y)}};
      const i64 first = y * box.shape.width;
      std::vector<std::byte*> fields(stored);
      for (std::size_t c = 0; c < stored; ++c)
        fields[c] = planes[c] == nullptr ? nullptr : planes[c] + first * size_of(sizes[c].dtype);
      if (fields[packed] == nullptr) fields[packed] = room.data();
      read(part, fields);
      for (std::size_t c = 0; c < colours.size(); ++c) {
        if (colours[c] != nullptr)
          copy_samples(fields[packed] + kColourBytes.at(c), sizeof(u32), colours[c] + first, 1, part.shape.pixels(), 1);
      }
    }
  };
  return decoding;
}

/// The field keeps its place, so that the numbers of the others stay. Its name then stands for the colours.
void unpack_colour(const Source& source, const Cloud& cloud, Decoder& decoder) {
  std::vector<std::string>& names = decoder.info.channels;
  const auto field =
      std::ranges::find_if(names, [](const std::string& name) { return name == "rgb" || name == "rgba"; });
  const std::size_t packed = field - names.begin();
  if (field == names.end() || size_of(cloud.elements[packed].dtype) != sizeof(u32) ||
      std::ranges::count(names, "R") > 0)
    return;
  const std::string name = std::exchange(*field, "packed_" + *field);
  for (const std::string& colour : picture_channel_names(name.size())) {
    decoder.channel_groups[name].push_back(names.size());
    names.push_back(colour);
    decoder.channel_types.push_back(DType::U8);
  }
  decoder.start = std::bind_front(decode_with_colours, source, cloud, packed);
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
  decoder.start = std::bind_front(decode_points, source, cloud);
  if (!options.raw) unpack_colour(source, cloud, decoder);
  return decoder;
}

}  // namespace

const ReadCodec kPcdReader = {.recognises = is_pcd, .open = open_pcd};

}  // namespace sumac::io
