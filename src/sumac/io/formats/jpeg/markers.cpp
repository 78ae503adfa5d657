#include "sumac/io/formats/jpeg/markers.hpp"

#include "sumac/io/formats/exif.hpp"

namespace sumac::io {
namespace {

using namespace std::string_view_literals;

constexpr const char* kFormat = "JPEG";
constexpr std::size_t kLongestMarker = 0xffff - 2;

struct Kind {
  std::string_view name;
  int marker;
  std::string_view prefix;
  Change undone_by;
};

/// EXIF, XMP and IPTC hold sizes and thumbnails. Markers of other kinds may point into the file, so they are dropped.
constexpr Kind kExif{"EXIF", JPEG_APP0 + 1, "Exif\0\0"sv, kAnyChange};
constexpr std::array kKinds = {
    kExif,
    Kind{"XMP", JPEG_APP0 + 1, "http://ns.adobe.com/xap/1.0/\0"sv, kAnyChange},
    Kind{"more XMP", JPEG_APP0 + 1, "http://ns.adobe.com/xmp/extension/\0"sv, kAnyChange},
    Kind{"ICC", JPEG_APP0 + 2, "ICC_PROFILE\0"sv, {.channels = true}},
    Kind{"IPTC", JPEG_APP0 + 13, "Photoshop 3.0\0"sv, kAnyChange},
    Kind{"comment", JPEG_COM, "", {}},
};
constexpr std::string_view kIndexPrefix = "MPF\0"sv;

void write_marker(jpeg_compress_struct& jpeg, const Kind& kind, std::string_view data) {
  const std::string bytes = std::string(kind.prefix).append(data);
  if (bytes.size() <= kLongestMarker)
    jpeg_write_marker(&jpeg, kind.marker, reinterpret_cast<const JOCTET*>(bytes.data()), bytes.size());
}

}  // namespace

void save_markers(jpeg_decompress_struct& jpeg) {
  for (const Kind& kind : kKinds) jpeg_save_markers(&jpeg, kind.marker, kLongestMarker);
}

void read_markers(const jpeg_decompress_struct& jpeg, ImageInfo& info, const Warn& warn) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    const i64 pictures = data.starts_with(kIndexPrefix) ? mpo_pictures(data.substr(kIndexPrefix.size())) : 1;
    if (pictures > 1) warn(fmt::format("it holds {} pictures (MPO), and only the first is read", pictures));
    for (const Kind& kind : kKinds) {
      if (marker->marker != kind.marker || !data.starts_with(kind.prefix)) continue;
      info.meaning.attributes.push_back(
          {kFormat, std::string(kind.name), std::string(data.substr(kind.prefix.size())), kind.undone_by});
    }
  }
  if (const auto exif = find_attribute(info.meaning.attributes, kFormat, kExif.name))
    info.geometry.orientation = exif_orientation(*exif);
}

void write_markers(jpeg_compress_struct& jpeg, const ImageInfo& info) {
  if (info.geometry.orientation.value_or(1) != 1 && !find_attribute(info.meaning.attributes, kFormat, kExif.name))
    write_marker(jpeg, kExif, exif_block(*info.geometry.orientation));
  for (const Attribute& attribute : info.meaning.attributes) {
    const auto* kind = std::ranges::find(kKinds, attribute.name, &Kind::name);
    if (attribute.format == kFormat && kind != kKinds.end()) write_marker(jpeg, *kind, attribute.value);
  }
}

}  // namespace sumac::io
