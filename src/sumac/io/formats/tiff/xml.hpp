// What GDAL's and OME's XML share.
#pragma once

#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>
#include <string>
#include <string_view>

namespace sumac::io {

inline pugi::xml_parse_result load_xml(pugi::xml_document& document, std::string_view text) {
  return document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
}

inline std::string xml_text(const pugi::xml_node& node) {
  std::ostringstream text;
  node.print(text, "", pugi::format_raw, pugi::encoding_utf8);
  return std::move(text).str();
}

/// Adds the attribute if it is not there.
template <class T>
void set_attribute(pugi::xml_node node, const std::string& name, const T& value) {
  pugi::xml_attribute known = node.attribute(name.c_str());
  (known.empty() ? node.append_attribute(name.c_str()) : known).set_value(fmt::format("{}", value).c_str());
}

}  // namespace sumac::io
