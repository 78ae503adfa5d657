#include "sumac/io/formats/tiff/gdal.hpp"

#include <cmath>

#include "sumac/io/formats/tiff/description.hpp"
#include "sumac/io/formats/tiff/tags.hpp"
#include "sumac/io/formats/tiff/xml.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// An attribute that holds one Item, without its band's number.
constexpr const char* kItem = "GDAL item";

// GDAL escapes a value before it makes XML of it, so it is escaped twice.

std::string unescaped(const std::string& value) {
  pugi::xml_document document;
  const bool is_escaped = value.find('<') == std::string::npos && load_xml(document, "<v>" + value + "</v>");
  return is_escaped ? document.first_child().child_value() : value;
}

std::string escaped(const std::string& value) {
  pugi::xml_document document;
  pugi::xml_node text = document.append_child(pugi::node_pcdata);
  text.set_value(value.c_str());
  return xml_text(text);
}

Change what_undoes(const pugi::xml_node& item, bool of_band) {
  const std::string_view name = item.attribute("name").value();
  const std::string_view domain = item.attribute("domain").value();
  const std::string role = lower_case(item.attribute("role").value());
  // netCDF's packing repeats the band's scale and offset.
  if (name.starts_with("STATISTICS_") || name.ends_with("scale_factor") || name.ends_with("add_offset"))
    return kAnyChange;
  if (name == "NODATA_VALUES") return {.samples = true, .channels = true};
  if (domain == "TILING_SCHEME" || domain == "GEOLOCATION" || domain == "RPC") return {.extent = true};
  return {.samples = of_band && role != "colorinterp"};
}

f64 number_in(const pugi::xml_node& item) {
  const std::optional<f64> number = parse_number(trim(item.child_value()));
  if (number && std::isfinite(*number)) return *number;
  throw Error("its GDAL metadata is damaged: a band's {} is {}", item.attribute("role").value(),
              excerpt(item.child_value()));
}

}  // namespace

std::vector<std::string> read_gdal_metadata(std::string_view xml, std::span<ChannelMeaning> bands,
                                            std::vector<Attribute>& attributes, const Warn& warn) {
  std::vector<std::string> names(bands.size());
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = load_xml(document, xml); !parsed) {
    warn(fmt::format("its GDAL metadata is damaged ({}), so any band names, scale and offset are lost",
                     lower_case(parsed.description())));
    return names;
  }
  for (pugi::xml_node item : document.child("GDALMetadata").children("Item")) {
    // That domain tells how the file was compressed.
    if (std::string_view(item.attribute("domain").value()) == "IMAGE_STRUCTURE") continue;
    if (item.attribute("sample").empty()) {
      attributes.push_back({kTiff, kItem, xml_text(item), what_undoes(item, false)});
      continue;
    }
    const i64 band = parse_integer(item.attribute("sample").value()).value_or(-1);
    if (band < 0 || band >= std::ssize(bands)) continue;
    const std::string role = lower_case(item.attribute("role").value());
    if (role == "description") {
      names[band] = unescaped(item.child_value());
    } else if (role == "scale" || role == "offset") {
      (role == "scale" ? bands[band].scale.factor : bands[band].scale.offset) = number_in(item);
    } else {
      item.remove_attribute("sample");
      bands[band].attributes.push_back({kTiff, kItem, xml_text(item), what_undoes(item, true)});
    }
  }
  return names;
}

std::string gdal_metadata(const ImageInfo& info, bool has_bands) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("GDALMetadata");
  const auto add_carried = [&](const std::vector<Attribute>& attributes, std::optional<std::size_t> band) {
    for (const Attribute& attribute : attributes) {
      pugi::xml_document item;
      if (attribute.format != kTiff || attribute.name != kItem || !load_xml(item, attribute.value)) continue;
      const pugi::xml_node copy = root.append_copy(item.document_element());
      if (band) set_attribute(copy, "sample", *band);
    }
  };
  add_carried(info.meaning.attributes, std::nullopt);
  const std::vector<std::string> names = own_channel_names(info);
  for (std::size_t band = 0; has_bands && band < names.size(); ++band) {
    const auto add = [&](const char* name, const std::string& value) {
      pugi::xml_node item = root.append_child("Item");
      set_attribute(item, "name", name);
      set_attribute(item, "sample", band);
      set_attribute(item, "role", lower_case(name));
      item.text() = value.c_str();
    };
    const ChannelMeaning& channel = info.meaning.of(info.channels[band]);
    add_carried(channel.attributes, band);
    if (channel.scale != Scale{}) {
      add("OFFSET", number_text(channel.scale.offset));
      add("SCALE", number_text(channel.scale.factor));
    }
    if (!names[band].empty()) add("DESCRIPTION", escaped(names[band]));
  }
  return root.first_child().empty() ? "" : xml_text(root);
}

}  // namespace sumac::io
