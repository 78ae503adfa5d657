#include "sumac/io/formats/exr/attributes.hpp"

#include <Iex.h>
#include <ImfName.h>
#include <ImfVersion.h>

#include <algorithm>
#include <set>

#include "sumac/io/bytes.hpp"
#include "sumac/io/formats/exr/exr.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr const char* kFormat = "EXR";

bool is_among(std::string_view name, std::string_view names) { return std::ranges::count(words(names), name) > 0; }

/// The writer makes these anew.
bool describes_layout(std::string_view name) {
  return name == kNotesAttribute ||
         is_among(name,
                  "channels chunkCount compression dataWindow displayWindow dwaCompressionLevel lineOrder "
                  "maxSamplesPerPixel textureformat tiles type version zipCompressionLevel");
}

Change undoing(const ExrAttribute& attribute) {
  if (attribute.type == "preview" || is_among(attribute.name, "oiio:AverageColor oiio:ConstantColor oiio:SHA-1"))
    return kAnyChange;
  return {.channels = attribute.name == "multiView", .extent = attribute.name == "envmap"};
}

/// cryptomatte/KEY/... belongs to the layer that cryptomatte/KEY/name names, and goes where its first channel goes.
const std::string* cryptomatte_channel(std::string_view name, const std::vector<ExrAttribute>& attributes,
                                       const std::vector<std::string>& channels) {
  if (!name.starts_with("cryptomatte/")) return nullptr;
  const std::string key = std::string(name.substr(0, name.rfind('/'))) + "/name";
  const auto layer = std::ranges::find(attributes, key, &ExrAttribute::name);
  if (layer == attributes.end()) return nullptr;
  const auto channel = std::ranges::find(channels, std::string(layer->value) + "00.",
                                         [](const std::string& own) { return layer_of(own); });
  return channel == channels.end() ? nullptr : &*channel;
}

bool is_name(std::string_view text) {
  return !text.empty() && std::cmp_less_equal(text.size(), Imf::Name::MAX_LENGTH) &&
         text.find('\0') == std::string_view::npos;
}

}  // namespace

std::string ExrAttribute::bytes() const {
  return (std::string(name) + '\0' + std::string(type) + '\0' + little_endian(value.size())).append(value);
}

ExrHeaders survey_headers(std::string_view file) {
  const bool multipart = Imf::isMultiPart(static_cast<int>(little_endian_at(file, 4, 4)));
  std::string_view rest = file;
  const auto take = [&](std::size_t size, std::size_t skipped) {
    if (size >= rest.size() || skipped >= rest.size() - size) throw Iex::InputExc("Its header is not all there.");
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size + skipped);
    return taken;
  };
  const auto take_text = [&] { return take(rest.find('\0'), 1); };
  take(8, 0);
  ExrHeaders headers;
  do {
    std::vector<ExrAttribute>& attributes = headers.attributes.emplace_back();
    for (std::string_view name = take_text(); !name.empty(); name = take_text()) {
      const std::string_view type = take_text();
      attributes.push_back({name, type, take(little_endian_at(take(4, 0), 0, 4), 0)});
    }
  } while (multipart && rest.front() != '\0');
  headers.end = file.size() - rest.size() + (multipart ? 1 : 0);
  return headers;
}

Alpha exr_alpha(const ImageInfo& info, std::size_t channel) {
  // The alpha of a later layer is not the picture's.
  const std::string layer(layer_of(info.channels.front()));
  const std::string& name = info.channels[channel];
  const bool follows_colours = channel == 3 && info.channels[0] == layer + 'r' && name == layer + 'a';
  return name == layer + 'A' || lower_case(name) == lower_case(layer) + "alpha" || follows_colours
             ? Alpha::Premultiplied
             : Alpha::None;
}

void keep_attributes(const std::vector<ExrAttribute>& attributes, ImageInfo& info) {
  Meaning& meaning = info.meaning;
  for (const ExrAttribute& attribute : attributes) {
    if (describes_layout(attribute.name)) continue;
    const std::string* channel = cryptomatte_channel(attribute.name, attributes, info.channels);
    (channel != nullptr ? meaning.channels[*channel].attributes : meaning.attributes)
        .push_back({kFormat, std::string(attribute.name), (std::string(attribute.type) + '\0').append(attribute.value),
                    undoing(attribute)});
  }
  for (std::size_t c = 0; c < info.channels.size(); ++c) {
    const Alpha alpha = exr_alpha(info, c);
    if (alpha != Alpha::None && !meaning.of(info.channels[c]).alpha) meaning.channels[info.channels[c]].alpha = alpha;
  }
}

std::vector<ExrAttribute> kept_attributes(const ImageInfo& info) {
  std::vector<ExrAttribute> kept;
  std::set<std::string_view> names;
  const auto add = [&](const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes) {
      const std::string_view value = attribute.value;
      const std::string_view type = value.substr(0, value.find('\0'));
      const bool is_sound = is_name(attribute.name) && is_name(type) && type.size() < value.size();
      if (attribute.format == kFormat && is_sound && !describes_layout(attribute.name) &&
          names.insert(attribute.name).second)
        kept.push_back({attribute.name, type, value.substr(type.size() + 1)});
    }
  };
  add(info.meaning.attributes);
  for (const std::string& channel : info.channels) add(info.meaning.of(channel).attributes);
  return kept;
}

}  // namespace sumac::io
