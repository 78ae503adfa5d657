#include "sumac/io/formats/tiff/read_meaning.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "sumac/io/formats/tiff/gdal.hpp"
#include "sumac/io/formats/tiff/imagej.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

void read_alpha(const Tiff& tiff, const PageKind& kind, std::span<ChannelMeaning> channels) {
  u16 count = 0;
  const u16* roles = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &roles) != 1 || count > kind.samples) return;
  for (std::size_t end = kind.channels(); end <= channels.size(); end += kind.channels()) {
    for (std::size_t extra = 0; extra < count; ++extra) {
      if (roles[extra] == EXTRASAMPLE_ASSOCALPHA) channels[end - count + extra].alpha = Alpha::Premultiplied;
      if (roles[extra] == EXTRASAMPLE_UNASSALPHA) channels[end - count + extra].alpha = Alpha::Straight;
    }
  }
}

/// A channel without a name of its own keeps the one that it has. So do all, if two would be alike.
void rename(ImageInfo& info, std::span<ChannelMeaning> channels, std::vector<std::string> own, const Warn& warn) {
  if (own.size() != channels.size() || std::ranges::all_of(own, &std::string::empty)) return;
  std::set<std::string_view> distinct;
  for (std::size_t c = 0; c < own.size(); ++c) {
    const std::string& name = own[c].empty() ? info.channels[c] : own[c];
    if (!distinct.insert(name).second)
      return warn(fmt::format("two of its channels are named {}, so all are named by position", excerpt(name)));
  }
  for (std::size_t c = 0; c < own.size(); ++c) {
    if (own[c].empty() || (info.is_noted && own[c] == info.channels[c])) continue;
    channels[c].older_name = std::exchange(info.channels[c], std::move(own[c]));
  }
}

/// What a person or a microscope wrote. Structured text would be spoilt by the notes that follow it.
std::string free_text(std::string_view description) {
  std::string text;
  while (!description.empty()) {
    if (const std::string_view line = take_line(description); !line.starts_with("sumac.")) text.append(line) += '\n';
  }
  return is_imagej(text) || trim(without_byte_order_mark(text)).find_first_of("{<") == 0 ? "" : text;
}

void read_carried_tags(const Tiff& tiff, std::vector<Attribute>& attributes) {
  for (const CarriedTag& carried : kCarriedTags) {
    Tiff::Entry entry = tiff.entry(carried.tag);
    const bool are_bytes = TIFFDataWidth(entry.type) == 1 && TIFFDataWidth(carried.type) == 1;
    if (!entry.bytes.empty() && (entry.type == carried.type || are_bytes))
      attributes.push_back({kTiff, carried.name, std::move(entry.bytes), carried.undone_by});
  }
  if (std::string text = free_text(tiff.text(TIFFTAG_IMAGEDESCRIPTION)); !trim(text).empty())
    attributes.push_back({kTiff, kFreeDescription, std::move(text), kAnyChange});
}

void read_nodata(const Tiff& tiff, std::optional<Nodata>& nodata, const Warn& warn) {
  std::string value(trim(tiff.text(TIFFTAG_GDAL_NODATA)));
  if (value.empty()) return;
  std::ranges::replace(value, ',', '.');  // As GDAL reads it.
  const std::optional<f64> number = parse_number(value);
  if (!number) return warn(fmt::format("its nodata value {} is not a number, so it is ignored", excerpt(value)));
  // The notes may recall what NaN once was.
  if (!std::isnan(*number) || !nodata) nodata = {value};
}

}  // namespace

bool is_geotiff(const Tiff& tiff) {
  return tiff.geometry().georeference != Georeference{} || !tiff.text(TIFFTAG_GDAL_NODATA).empty() ||
         !tiff.text(TIFFTAG_GDAL_METADATA).empty();
}

void read_meaning(const Tiff& tiff, const PageKind& kind, const Description& description, Scale scale, ImageInfo& info,
                  const Warn& warn) {
  Meaning& meaning = info.meaning;
  std::vector<ChannelMeaning> channels;
  channels.reserve(info.channels.size());
  for (const std::string& name : info.channels) {
    ChannelMeaning& channel = channels.emplace_back(meaning.of(name));
    if (scale != Scale{}) channel.scale = scale;
  }
  read_alpha(tiff, kind, channels);
  std::vector<std::string> names = description.channel_names;
  const bool has_bands = description.axes.groups == 1;
  if (const std::string xml = tiff.text(TIFFTAG_GDAL_METADATA); !trim(xml).empty()) {
    const std::vector<std::string> bands =
        read_gdal_metadata(xml, has_bands ? channels : std::span<ChannelMeaning>(), meaning.attributes, warn);
    if (std::ranges::all_of(names, &std::string::empty)) names = bands;
  }
  rename(info, channels, names, warn);
  meaning.channels.clear();
  for (std::size_t c = 0; c < channels.size(); ++c) {
    if (info.channels[c] == "A" && !channels[c].alpha) channels[c].alpha = Alpha::None;
    if (channels[c] != ChannelMeaning{}) meaning.channels[info.channels[c]] = std::move(channels[c]);
  }

  // sumac marks any three or four channels as colour unless it knows better, so in its own files that says little.
  const bool is_colour = has_bands && (kind.photometric == PHOTOMETRIC_RGB || kind.is_ycbcr() || kind.is_palette());
  if (channels.size() >= 3 && !(info.is_noted && is_colour) && !meaning.is_rgb) meaning.is_rgb = is_colour;
  if (kind.photometric == PHOTOMETRIC_PALETTE && kind.as_stored) meaning.colours = colour_table_of(tiff, kind);
  if (kind.photometric == PHOTOMETRIC_MINISWHITE && !kind.is_inverted() && !kind.is_packed())
    meaning.attributes.push_back({kTiff, kMinIsWhite, "", {.samples = true, .channels = true}});
  if (description.axes.slices_are_times) meaning.attributes.push_back({kTiff, kSlicesAreTimes, ""});
  meaning.attributes.insert(meaning.attributes.end(), description.attributes.begin(), description.attributes.end());
  read_carried_tags(tiff, meaning.attributes);
  read_nodata(tiff, meaning.nodata, warn);
}

}  // namespace sumac::io
