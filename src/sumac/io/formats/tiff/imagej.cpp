#include "sumac/io/formats/tiff/imagej.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>
#include <pugixml.hpp>

#include "sumac/io/bytes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// ImageJ reads no spacing without a unit, so this stands for an unknown one.
constexpr std::string_view kNoUnit = "unit";
constexpr std::array kUnitKeys = {"unit", "yunit", "zunit"};

/// An attribute that only says so.
constexpr const char* kFromImagej = "from ImageJ";
// The names of others start with these, and end with the entry's key or the block's type.
constexpr std::string_view kEntry = "ImageJ entry ";
constexpr std::string_view kBlock = "ImageJ block ";

class Entries {
 public:
  explicit Entries(std::string_view description) {
    take_line(description);
    while (!description.empty()) {
      const std::string_view line = take_line(description);
      const std::size_t equals = line.find('=');
      if (equals != std::string_view::npos && !line.starts_with("sumac."))
        left_.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
    }
  }

  /// Empty if it is absent.
  std::string_view take(std::string_view key) {
    const auto node = left_.extract(key);
    return node.empty() ? std::string_view() : node.mapped();
  }

  Scale take_scale() {
    if (!left_.contains("cf") || left_.at("cf") != "0") return {};
    take("cf");
    const f64 offset = parse_number(take("c0")).value_or(NAN);
    const f64 factor = parse_number(take("c1")).value_or(NAN);
    return std::isfinite(offset) && std::isfinite(factor) ? Scale{factor, offset} : Scale{};
  }

  void carry_rest(std::vector<Attribute>& attributes) const {
    for (const auto& [key, value] : left_) {
      const bool calibrates =
          key == "cf" || key == "vunit" || key == "zeroclip" || (key.starts_with('c') && parse_integer(key.substr(1)));
      attributes.push_back({kTiff,
                            std::string(kEntry).append(key),
                            std::string(value),
                            {.samples = calibrates || key == "min" || key == "max",
                             .channels = key == "mode" || key == "hyperstack",
                             .extent = key.ends_with("origin")}});
    }
  }

 private:
  std::map<std::string_view, std::string_view> left_;
};

struct BlockKind {
  std::string_view type;
  /// Of its numbers, which are in the file's byte order.
  std::size_t size;
  Change undone_by;
};

constexpr std::string_view kLabel = "labl";
constexpr std::array<BlockKind, 8> kBlockKinds = {{{"info", 2, {}},
                                                   {kLabel, 2, {.channels = true, .extent = true}},
                                                   {"rang", 8, {.samples = true, .channels = true}},
                                                   {"luts", 1, {.samples = true, .channels = true}},
                                                   {"plot", 1, kAnyChange},
                                                   {"roi ", 1, {.extent = true}},
                                                   {"over", 1, {.extent = true}},
                                                   {"prop", 2, {}}}};
constexpr std::string_view kBlocksMagic = "IJIJ";

std::string block_name(std::string_view type) { return std::string(kBlock).append(type); }

/// One tag has the size of a header and of each block. The header has each type, and how many blocks are of it.
std::vector<Attribute> read_blocks(const Tiff& tiff) {
  const Tiff::Entry sizes = tiff.entry(kImagejSizesTag);
  const std::string all = tiff.entry(kImagejBlocksTag).bytes;
  const bool big_endian = TIFFIsBigEndian(tiff.get()) != 0;
  std::string header = all.substr(0, little_endian_at(sizes.bytes, 0, 4));
  if (!big_endian) reverse_each(header, 4);
  std::vector<Attribute> blocks;
  if (sizes.type != TIFF_LONG || !header.starts_with(kBlocksMagic)) return blocks;
  std::size_t start = header.size();
  std::size_t next_size = 4;
  for (std::size_t at = kBlocksMagic.size(); at + 8 <= header.size(); at += 8) {
    const auto* const kind = std::ranges::find(kBlockKinds, std::string_view(header).substr(at, 4), &BlockKind::type);
    for (u32 left = big_endian_at(header, at + 4, 4); left > 0; --left, next_size += 4) {
      const std::size_t size = little_endian_at(sizes.bytes, next_size, 4);
      if (next_size >= sizes.bytes.size() || size > all.size() - start) return {};
      std::string block = all.substr(std::exchange(start, start + size), size);
      if (kind == kBlockKinds.end()) continue;
      if (big_endian) reverse_each(block, kind->size);
      blocks.push_back({kTiff, block_name(kind->type), std::move(block), kind->undone_by});
    }
  }
  return blocks;
}

std::string from_utf16(std::string_view units) {
  std::wstring letters;
  for (std::size_t at = 0; at + 2 <= units.size(); at += 2) {
    u32 letter = little_endian_at(units, at, 2);
    if (letter >> 10U == 0x36)
      letter = 0x10000 + ((letter & 0x3ffU) << 10U) + (little_endian_at(units, at += 2, 2) & 0x3ffU);
    letters += static_cast<wchar_t>(letter);
  }
  return pugi::as_utf8(letters);
}

std::string to_utf16(std::string_view text) {
  std::string units;
  const auto add = [&](u32 unit) { units += little_endian(unit).substr(0, 2); };
  for (const u32 letter : code_points(text)) {
    if (letter > 0xffff) add(0xd800 + ((letter - 0x10000) >> 10U));
    add(letter > 0xffff ? 0xdc00 + (letter & 0x3ffU) : letter);
  }
  return units;
}

/// Each page may have a label. These name the channels if they are one line, and every slice has the same.
std::vector<std::string> take_channel_names(std::vector<Attribute>& blocks, std::size_t channels) {
  const auto is_label = [](const Attribute& block) { return block.name == block_name(kLabel); };
  std::vector<std::string> labels;
  for (const Attribute& block : blocks) {
    if (!is_label(block)) continue;
    const std::string& label = labels.emplace_back(from_utf16(block.value));
    if (label.find('\n') != std::string::npos) return {};
    if (!label.empty() && label != labels[(labels.size() - 1) % channels]) return {};
  }
  labels.resize(channels);
  for (const std::string& label : labels) {
    if (!label.empty() && std::ranges::count(labels, label) > 1) return {};
  }
  std::erase_if(blocks, is_label);
  return labels;
}

PageAxes take_axes(Entries& entries, i64 pages, i64 samples) {
  std::vector lengths = {length_or_one(entries.take("channels")), length_or_one(entries.take("slices")),
                         length_or_one(entries.take("frames"))};
  const std::string_view count = entries.take("images");
  i64 images = count.empty() ? pages : length_or_one(count);
  // Bio-Formats counts each sample of a colour page as a channel.
  if (samples > 1 && lengths[0] % samples == 0 && lengths[0] * lengths[1] * lengths[2] == pages * samples) {
    lengths[0] /= samples;
    images = pages;
  }
  // As in ImageJ, axes that do not account for the images give way to a plain stack.
  if (lengths[0] * lengths[1] * lengths[2] != images) lengths = {1, images, 1};
  return pages > images ? PageAxes{.slices = pages} : from_axes("CZT", lengths);
}

std::string unit_from_imagej(std::string_view unit) {
  return std::string(unit == kNoUnit ? "" : unit == "\\u00B5m" ? "um" : unit == "\\u00C5" ? "angstrom" : unit);
}

std::string unit_for_imagej(const std::string& unit) {
  if (!unit.empty() && std::ranges::all_of(unit, [](u8 letter) { return std::isalpha(letter) != 0; })) return unit;
  for (const char* spelling : {"um", "angstrom"}) {
    if (unit_ratio(unit, spelling) == 1.0) return spelling;
  }
  return std::string(kNoUnit);
}

/// libtiff rounds a resolution to f32. This is the spacing of fewest digits that has it: 100, and not 100.0000022.
f64 spacing_at(f64 resolution) {
  for (int digits = 1; digits <= std::numeric_limits<f32>::digits10; ++digits) {
    const f64 spacing = parse_number(fmt::format("{:.{}g}", 1 / resolution, digits)).value();
    if (static_cast<f32>(1 / spacing) == static_cast<f32>(resolution)) return spacing;
  }
  return 1 / resolution;
}

}  // namespace

bool is_imagej(std::string_view description) {
  return description.starts_with("ImageJ=") || description.starts_with("SCIFIO=");
}

Description describe_imagej(const Tiff& tiff, std::string_view description, i64 pages, const PageKind& kind) {
  Entries entries(description);
  Description result{.axes = take_axes(entries, pages, kind.samples), .attributes = read_blocks(tiff)};
  if (result.axes.groups > 1 && kind.samples == 1)
    result.channel_names = take_channel_names(result.attributes, result.axes.groups);
  const std::optional<Resolution> resolution = tiff.geometry().resolution;
  std::array<std::string_view, 3> units;
  std::ranges::transform(kUnitKeys, units.begin(), [&](const char* key) { return entries.take(key); });
  if (resolution && !units[0].empty()) {
    result.spacing = {spacing_at(resolution->x), spacing_at(resolution->y)};
    if (result.axes.all_slices() > 1) result.spacing.push_back(step_or_one(entries.take("spacing")));
    for (std::size_t axis = 0; axis < result.spacing.size(); ++axis)
      result.units.push_back(unit_from_imagej(units.at(axis)));
  }
  result.attributes.push_back({kTiff, kFromImagej, ""});
  entries.take_scale();
  entries.carry_rest(result.attributes);
  constexpr std::size_t kLutBytes = sizeof(u16) * 3 * 256;
  if (const Tiff::Entry lut = tiff.entry(TIFFTAG_COLORMAP); kind.bits > 8 && lut.bytes.size() == kLutBytes)
    result.attributes.push_back({kTiff, kImagejLut, lut.bytes, {.samples = true, .channels = true}});
  return result;
}

Scale imagej_scale(std::string_view description) { return Entries(description).take_scale(); }

bool is_from_imagej(const Meaning& meaning) { return has_attribute(meaning, kFromImagej); }

std::string imagej_description(const ImageInfo& info, i64 groups, bool is_calibrated) {
  constexpr i64 kMostComposed = 7;
  std::map<std::string, std::string> entries;
  if (groups > 1) entries = {{"hyperstack", "true"}, {"mode", groups <= kMostComposed ? "composite" : "grayscale"}};
  for (const Attribute& attribute : info.meaning.attributes) {
    if (attribute.format == kTiff && attribute.name.starts_with(kEntry))
      entries[attribute.name.substr(kEntry.size())] = attribute.value;
  }
  entries["images"] = std::to_string(groups * info.shape.depth);
  if (groups > 1) entries["channels"] = std::to_string(groups);
  const i64 frames = time_points_of(info);
  if (frames > 0) entries["frames"] = std::to_string(frames);
  if (frames != info.shape.depth) entries["slices"] = std::to_string(info.shape.depth / std::max<i64>(frames, 1));
  if (frames > 1 && frames != info.shape.depth) entries["hyperstack"] = "true";

  const Geometry& geometry = info.geometry;
  if (is_calibrated) {
    entries["unit"] = unit_for_imagej(geometry.unit);
    for (std::size_t axis = 0; axis < std::min(geometry.axis_units.size(), kUnitKeys.size()); ++axis)
      entries[kUnitKeys.at(axis)] = unit_for_imagej(geometry.axis_units[axis]);
    if (geometry.spacing.size() > 2) entries["spacing"] = fmt::format("{}", geometry.spacing[2]);
  }
  // ImageJ has one calibration for all channels, and none for floats.
  const Scale scale = info.meaning.of(info.channels.front()).scale;
  const auto shares_it = [&](const std::string& name) { return info.meaning.of(name).scale == scale; };
  if (scale != Scale{} && !is_signed(info.dtype) && std::ranges::all_of(info.channels, shares_it)) {
    entries["cf"] = "0";
    entries["c0"] = number_text(scale.offset);
    entries["c1"] = number_text(scale.factor);
  }
  std::string text = "ImageJ=1.11a\n";
  for (const auto& [key, value] : entries) text += fmt::format("{}={}\n", key, value);
  return text;
}

void set_imagej_blocks(TIFF* tiff, const ImageInfo& info, i64 groups) {
  const std::vector<std::string> names = own_channel_names(info);
  const bool labels_channels = groups > 1 && !std::ranges::all_of(names, &std::string::empty);
  std::string header(kBlocksMagic);
  std::string blocks;
  std::vector<u32> sizes = {0};
  for (const BlockKind& kind : kBlockKinds) {
    const std::size_t before = sizes.size();
    const auto add = [&](const std::string& block) {
      sizes.push_back(block.size());
      blocks += block;
    };
    if (kind.type == kLabel && labels_channels) {
      for (i64 page = 0; page < groups * info.shape.depth; ++page) add(to_utf16(names[page % groups]));
    } else {
      for (const Attribute& attribute : info.meaning.attributes) {
        if (attribute.format == kTiff && attribute.name == block_name(kind.type)) add(attribute.value);
      }
    }
    if (sizes.size() > before) header.append(kind.type).append(big_endian(sizes.size() - before));
  }
  if (sizes.size() == 1) return;
  sizes.front() = header.size();
  reverse_each(header, 4);
  blocks.insert(0, header);
  TIFFSetField(tiff, kImagejSizesTag, static_cast<u32>(sizes.size()), sizes.data());
  TIFFSetField(tiff, kImagejBlocksTag, static_cast<u32>(blocks.size()), blocks.data());
}

}  // namespace sumac::io
