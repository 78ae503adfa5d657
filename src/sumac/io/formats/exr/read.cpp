// Reads OpenEXR: one part's data window at full resolution.
#include <ImfChannelList.h>
#include <ImfHeader.h>
#include <ImfMultiPartInputFile.h>
#include <ImfPartType.h>
#include <ImfStringAttribute.h>
#include <ImfVersion.h>

#include <algorithm>
#include <set>

#include "sumac/core/natural_order.hpp"
#include "sumac/io/formats/exr/attributes.hpp"
#include "sumac/io/formats/exr/exr.hpp"
#include "sumac/io/formats/exr/read.hpp"
#include "sumac/io/formats/exr/residual.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

DType sample_type(Imf::PixelType type) {
  if (type == Imf::HALF) return DType::F16;
  return type == Imf::UINT ? DType::U32 : DType::F32;
}

PixelWindow window_of(const Imath::Box2i& box) { return {box.min.x, box.min.y, box.max.x, box.max.y}; }

/// The offset tables run from the headers to the first chunk that they name.
u64 last_chunk(const Source& source, u64 headers_end) {
  Cursor cursor(source);
  cursor.seek(headers_end);
  u64 last = 0;
  for (u64 first = source.bytes.size(), chunk = 0; cursor.position() < first;) {
    if (cursor.read(std::as_writable_bytes(std::span(&chunk, 1))) < sizeof chunk || chunk < cursor.position()) break;
    first = std::min(first, chunk);
    last = std::max(last, chunk);
  }
  return last;
}

/// A cut in a later part or a smaller level would otherwise go unnoticed.
void require_chunk(std::string_view file, u64 chunk, const Imf::MultiPartInputFile& parts) {
  const bool multipart = Imf::isMultiPart(parts.version());
  const u32 part = multipart ? little_endian_at(file, chunk, 4) : 0;
  if (chunk > 0 && chunk < file.size() && std::cmp_less(part, parts.parts())) {
    const Imf::Header& header = parts.header(static_cast<int>(part));
    const u64 size_field = (multipart ? 4 : 0) + (is_tiled(header) ? 16 : 4);
    const bool deep = header.hasType() && Imf::isDeepData(header.type());
    if (size_field + 4 + (deep ? 0 : little_endian_at(file, chunk + size_field, 4)) <= file.size() - chunk) return;
  }
  throw Iex::InputExc("Its last chunk is not all there.");
}

int choose_part(const Imf::MultiPartInputFile& file, const ReadOptions& options) {
  std::vector<std::string> labels;
  std::optional<i64> chosen = options.part.empty() ? 0 : parse_integer(options.part);
  for (int part = 0; part < file.parts(); ++part) {
    const Imf::Header& header = file.header(part);
    labels.push_back(header.hasName() ? fmt::format("part {} ({})", part, header.name())
                                      : fmt::format("part {}", part));
    if (!options.part.empty() && header.hasName() && header.name() == options.part) chosen = part;
  }
  if (!chosen || *chosen < 0 || *chosen >= file.parts()) {
    throw UsageError("it has no part {}, only {}", excerpt(options.part), some_of(labels));
  }
  if (options.part.empty() && labels.size() > 1) {
    options.warn(fmt::format("reading {} only; --part chooses {}", some_of(std::span(labels).first(1)),
                             some_of(std::span(labels).subspan(1))));
  }
  return static_cast<int>(*chosen);
}

/// The channels that come first in a layer. Alpha follows what it covers, also where that is grey or a position.
std::vector<std::string_view> leading_channels(const Imf::ChannelList& all, const std::string& layer) {
  const auto has = [&](const char* name) { return all.findChannel(layer + name) != nullptr; };
  if (!has("R") && !has("G") && !has("B")) {
    if (has("red") && has("green") && has("blue")) return {"red", "green", "blue", "alpha", "A", "X", "Y", "Z"};
    if (has("Red") && has("Green") && has("Blue")) return {"Red", "Green", "Blue", "Alpha", "A", "X", "Y", "Z"};
    if (has("r") && has("g") && has("b")) return {"r", "g", "b", "a", "A", "X", "Y", "Z"};
    if (has("X") && has("Y")) return {"X", "Y", "Z", "A"};
    if (has("Y")) return {"Y", "A", "Z"};
  }
  return {"R", "G", "B", "A", "X", "Y", "Z"};
}

/// The file sorts channels by name. Readers expect colours and coordinates first, and the channels without a layer.
bool comes_before(const Imf::ChannelList& all, std::string_view left, std::string_view right) {
  const std::string layer(layer_of(left));
  if (layer != layer_of(right)) return natural_less(layer, layer_of(right));
  const std::vector<std::string_view> leading = leading_channels(all, layer);
  const auto rank = [&](std::string_view name) { return std::ranges::find(leading, name.substr(layer.size())); };
  return rank(left) != rank(right) ? rank(left) < rank(right) : natural_less(left, right);
}

std::vector<std::string> channel_names(const Imf::Header& header) {
  if (header.hasType() && Imf::isDeepData(header.type()))
    throw Error("it is a deep OpenEXR image, with several samples at a pixel, which is not read. Flatten it");
  std::vector<std::string> names;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
    if (channel.channel().xSampling != 1 || channel.channel().ySampling != 1) {
      throw Error("its channel {} is subsampled, which is not read. Convert it to RGB", excerpt(channel.name()));
    }
    names.emplace_back(channel.name());
  }
  std::ranges::sort(names, std::bind_front(comes_before, std::cref(header.channels())));
  return names;
}

/// Restores what sumac noted, if the file still has the channels it was written with. Returns the type of a table
/// that has a residual layer.
std::optional<DType> apply_notes(const Imf::Header& header, ImageInfo& info, const Warn& warn) {
  const auto* attribute = header.findTypedAttribute<Imf::StringAttribute>(kNotesAttribute);
  const Notes notes = Notes::parse(attribute != nullptr ? attribute->value() : "");
  std::optional<DType> table_type = parse_dtype(notes.get("dtype").value_or(""));
  if (table_type && !has_residual(*table_type)) table_type.reset();
  ImageInfo noted = info;
  noted.channels = notes.channels();
  std::multiset<std::string> expected(noted.channels.begin(), noted.channels.end());
  for (const std::string& name : noted.channels) {
    if (table_type) expected.insert(residual_name(name));
  }
  const auto is_single = [&](const std::string& name) { return header.channels()[name].type == Imf::FLOAT; };
  const bool unchanged = expected == std::multiset(info.channels.begin(), info.channels.end()) &&
                         (!table_type || std::ranges::all_of(info.channels, is_single));
  if (unchanged && notes.apply_to(noted)) {
    info = noted;
    return table_type;
  }
  if (table_type)
    warn("it was a table, but its size, channels or type have changed since. It is read as a plain image");
  return std::nullopt;
}

Decoder read_header(const Source& source, const ReadOptions& options) {
  const ExrHeaders headers = survey_headers(source.text());
  ExrStream stream(source);
  const Imf::MultiPartInputFile file(stream, 0, false);
  require_chunk(source.text(), last_chunk(source, headers.end), file);
  const int part = choose_part(file, options);
  const Imf::Header& header = file.header(part);
  std::vector<std::string> names = channel_names(header);
  Decoder decoder;
  ImageInfo& info = decoder.info;
  info = checked_info(shape_of(window_of(header.dataWindow())), std::ssize(names), DType::F16);
  info.channels = std::move(names);
  const std::optional<DType> table_type = apply_notes(header, info, options.warn);
  info.geometry.data_window = window_of(header.dataWindow());
  info.geometry.display_window = window_of(header.displayWindow());
  keep_attributes(headers.attributes.at(part), info);
  for (const std::string& name : info.channels) {
    decoder.channel_types.push_back(table_type.value_or(sample_type(header.channels()[name].type)));
  }
  auto table = static_cast<i64>(headers.end);
  for (int earlier = 0; earlier < part; ++earlier) table += i64{8} * file.header(earlier).chunkCount();
  decoder.start = std::bind_front(decode_exr, ExrPart{source, part, Imf::isMultiPart(file.version()), table, header,
                                                      info.channels, decoder.channel_types, table_type.has_value()});
  return decoder;
}

}  // namespace

const ReadCodec kExrReader = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with("\x76\x2f\x31\x01"); },
    .open = [](const Source& source,
               const ReadOptions& options) { return reading_exr([&] { return read_header(source, options); }); },
    .takes_part = true,
};

}  // namespace sumac::io
