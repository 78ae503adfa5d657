#include "sumac/io/formats/png/attributes.hpp"

#include <png.h>

#include <algorithm>
#include <cctype>

#include "sumac/io/bytes.hpp"
#include "sumac/io/formats/exif.hpp"
#include "sumac/io/formats/png/png.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr const char* kFormat = "PNG";
/// The attribute of this name holds the bit depth and colour type that the others were made for.
constexpr const char* kHeader = "IHDR";

bool is_among(std::string_view type, std::string_view types) { return std::ranges::count(words(types), type) > 0; }

bool depends_on_pixel_type(std::string_view type) { return is_among(type, "PLTE tRNS bKGD sBIT"); }

/// Nothing for a chunk that is never kept. The format lets a program copy an unknown one if its name ends in lower
/// case.
std::optional<Change> undoing(const PngChunk& chunk) {
  const std::string& type = chunk.type;
  if (type.size() != 4 || !std::ranges::all_of(type, [](u8 letter) { return std::isalpha(letter) != 0; }))
    return std::nullopt;
  if (is_among(type, "gAMA cHRM sRGB sCAL")) return Change{};
  if (is_among(type, "iCCP cICP mDCV")) return Change{.channels = true};
  if (depends_on_pixel_type(type) || type == "pCAL") return Change{.samples = true, .channels = true};
  // XMP and EXIF, which may come as text, hold sizes and thumbnails.
  const bool is_profile = chunk.data.starts_with("XML:com.adobe.xmp") || chunk.data.starts_with("Raw profile type");
  if (is_among(type, "tEXt zTXt iTXt")) return is_profile ? kAnyChange : Change{};
  const bool is_copied = type[0] >= 'a' && type[3] >= 'a' && type != "pHYs";
  return is_copied || is_among(type, "tIME cLLI") ? std::optional(kAnyChange) : std::nullopt;
}

std::optional<Resolution> parse_resolution(std::string_view data) {
  const bool metric = big_endian_at(data, 8, 1) == 1;
  const f64 scale = metric ? kCentimetresInMetre : 1;
  return Resolution::checked(big_endian_at(data, 0, 4) / scale, big_endian_at(data, 4, 4) / scale,
                             metric ? Resolution::Unit::Centimetre : Resolution::Unit::None);
}

std::vector<TableColour> parse_palette(std::string_view colours, std::string_view opacities) {
  const auto wide = [](std::string_view bytes, std::size_t at) {
    return static_cast<u16>(257 * (at < bytes.size() ? static_cast<u8>(bytes[at]) : 255));
  };
  std::vector<TableColour> table(colours.size() / 3);
  for (std::size_t i = 0; i < table.size(); ++i)
    table[i] = {wide(colours, 3 * i), wide(colours, 3 * i + 1), wide(colours, 3 * i + 2), wide(opacities, i)};
  return table;
}

}  // namespace

void describe_png(const std::vector<PngChunk>& chunks, bool raw, ImageInfo& info) {
  std::vector<Attribute>& attributes = info.meaning.attributes;
  std::string pixel_type;
  for (const PngChunk& chunk : chunks) {
    if (chunk.type == kHeader && pixel_type.empty()) pixel_type = chunk.data.substr(8, 2);
    if (chunk.type == "pHYs") info.geometry.resolution = parse_resolution(chunk.data);
    if (chunk.type == "eXIf") info.geometry.orientation = exif_orientation(chunk.data);
    const bool is_applied = !raw && is_among(chunk.type, "PLTE tRNS");
    if (const std::optional<Change> change = undoing(chunk); change && !is_applied)
      attributes.push_back({kFormat, chunk.type, std::string(chunk.data), *change});
  }
  if (raw && pixel_type[1] == PNG_COLOR_TYPE_PALETTE) {
    pixel_type[0] = 8;  // An index means the same at any depth.
    info.meaning.colours = parse_palette(find_attribute(attributes, kFormat, "PLTE").value_or(""),
                                         find_attribute(attributes, kFormat, "tRNS").value_or(""));
  }
  if (std::ranges::any_of(attributes, depends_on_pixel_type, &Attribute::name))
    attributes.push_back({kFormat, kHeader, pixel_type, {.samples = true, .channels = true}});
  if (info.channels.back() == "A") info.meaning.channels["A"].alpha = Alpha::Straight;
}

bool keeps_png_palette(const ImageInfo& info) {
  const std::vector<Attribute>& attributes = info.meaning.attributes;
  return info.dtype == DType::U8 && info.channels.size() == 1 && !info.meaning.nodata &&
         find_attribute(attributes, kFormat, "PLTE") &&
         find_attribute(attributes, kFormat, kHeader) == std::string{8, PNG_COLOR_TYPE_PALETTE};
}

std::vector<PngChunk> kept_chunks(const ImageInfo& info, char colour_type) {
  const std::string pixel_type{static_cast<char>(8 * size_of(info.dtype)), colour_type};
  const bool is_same_type = find_attribute(info.meaning.attributes, kFormat, kHeader) == pixel_type;
  std::vector<PngChunk> kept;
  for (const Attribute& attribute : info.meaning.attributes) {
    const PngChunk chunk{attribute.name, attribute.value};
    // A profile for colours is no profile for the grey that a palette's indices would be.
    const bool is_for_palette = chunk.type == "iCCP" && !info.meaning.colours.empty() && !is_same_type;
    if (attribute.format == kFormat && undoing(chunk) && (is_same_type || !depends_on_pixel_type(chunk.type)) &&
        !is_for_palette)
      kept.push_back(chunk);
  }
  return kept;
}

}  // namespace sumac::io
