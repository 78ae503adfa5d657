#include "sumac/io/formats/zarr/ome.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "sumac/core/error.hpp"
#include "sumac/core/placement.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io::zarr {
namespace {

/// sumac's, and OME's.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kUnitNames = {{{"pm", "picometer"},
                                                                                       {"angstrom", "angstrom"},
                                                                                       {"nm", "nanometer"},
                                                                                       {"um", "micrometer"},
                                                                                       {"mm", "millimeter"},
                                                                                       {"cm", "centimeter"},
                                                                                       {"dm", "decimeter"},
                                                                                       {"m", "meter"},
                                                                                       {"km", "kilometer"},
                                                                                       {"in", "inch"},
                                                                                       {"ft", "foot"},
                                                                                       {"us", "microsecond"},
                                                                                       {"ms", "millisecond"},
                                                                                       {"s", "second"},
                                                                                       {"min", "minute"},
                                                                                       {"h", "hour"}}};

/// Version 0.5 has it all one level down.
const Json& ome_part(const Json& attributes) {
  return attributes.at(Json::json_pointer(attributes.contains("ome") ? "/ome" : ""));
}
const Json& multiscale_of(const Json& attributes) { return ome_part(attributes).at("multiscales").at(0); }

char letter_for(const std::string& name, const std::string& type) {
  const std::string word = lower_case(name);
  if (type == "time" || (type.empty() && (word == "t" || word == "time"))) return 't';
  if (word == "x" || word == "y" || word == "z") return word.front();
  if (type == "space") return '?';
  return !type.empty() || word == "c" || word == "channel" || word == "channels" || word == "band" ? 'c' : '?';
}

/// Gives x, y and z to the axes in space, from the fastest.
void number_space(std::string& letters) {
  std::string_view unused = "xyz???";
  for (std::size_t axis = letters.size(); axis-- > 0 && !unused.empty();) {
    if (letters[axis] == 'c' || letters[axis] == 't') continue;
    letters[axis] = unused.front();
    unused.remove_prefix(1);
  }
}

/// What a level's axes measure. The translation is to the centre of the first sample.
struct Measures {
  std::vector<f64> scale;
  std::vector<f64> translation;
  std::vector<std::string> units;

  explicit Measures(std::size_t axes) : scale(axes, 1), translation(axes), units(axes) {}

  void apply(const Json& owner) {
    for (const Json& step : owner.value("coordinateTransformations", Json())) {
      const bool scales = step.contains("scale");
      const Json numbers = step.value(scales ? "scale" : "translation", Json());
      for (std::size_t axis = 0; numbers.size() == scale.size() && axis < scale.size(); ++axis) {
        const auto number = numbers.at(axis).get<f64>();
        scale[axis] *= scales ? number : 1;
        translation[axis] = scales ? translation[axis] * number : translation[axis] + number;
      }
    }
  }

  bool operator==(const Measures&) const = default;
};

std::string ome_unit(const std::string& unit) {
  for (const auto& [own, theirs] : kUnitNames) {
    if (unit_ratio(unit, own) == 1.0) return std::string(theirs);
  }
  return {};
}

std::string short_unit(const std::string& unit) {
  const auto* const found = std::ranges::find(kUnitNames, unit, [](const auto& names) { return names.second; });
  return found == kUnitNames.end() ? unit : std::string(found->first);
}

/// OME-Zarr 0.5 cannot turn or flip an image. One that is keeps only its spacing there.
Measures measures_of(const Geometry& geometry, const std::string& letters) {
  Measures measures(letters.size());
  Geometry spatial = geometry;
  spatial.georeference = {};
  const std::optional<Placement> placement = placement_of(spatial, {.depth = geometry.spacing.size() > 2 ? 2 : 1});
  bool is_upright = placement && !geometry.origin.empty();
  for (int axis = 0; is_upright && axis < placement->axes; ++axis) {
    const Point3& step = placement->steps.at(axis);
    is_upright = step.at(axis) > 0 && std::ranges::count(step, 0) == 2;
  }
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    if (letters[axis] == 't' && !geometry.time_step.empty()) {
      measures.scale[axis] = geometry.time_step.front();
      measures.units[axis] = ome_unit(geometry.time_unit);
    }
    const std::size_t role = std::string_view("xyz").find(letters[axis]);
    if (role >= geometry.spacing.size() || !std::isnormal(geometry.spacing[role])) continue;
    measures.scale[axis] = std::abs(geometry.spacing[role]);
    measures.units[axis] = ome_unit(role < geometry.axis_units.size() ? geometry.axis_units[role] : geometry.unit);
    if (is_upright) measures.translation[axis] = placement->origin.at(role);
  }
  return measures;
}

Geometry geometry_of(const Measures& measures, const std::string& letters) {
  Geometry geometry;
  if (measures == Measures(letters.size())) return geometry;
  std::vector<std::string> units;
  for (const char letter : {'x', 'y', 'z'}) {
    const std::size_t axis = letters.find(letter);
    if (axis == std::string::npos) break;
    geometry.spacing.push_back(measures.scale[axis]);
    geometry.origin.push_back(measures.translation[axis]);
    geometry.centers.emplace_back("node");
    units.push_back(short_unit(measures.units[axis]));
  }
  set_units(geometry, units);
  if (const std::size_t axis = letters.find('t'); axis != std::string::npos) {
    geometry.time_step = {measures.scale[axis]};
    geometry.time_unit = short_unit(measures.units[axis]);
  }
  return geometry;
}

void read_labels(const Json& attributes, ImageInfo& info) {
  std::vector<std::string> labels;
  const Json display = ome_part(attributes).value("omero", Json());
  for (const Json& channel : display.is_object() ? display.value("channels", Json()) : Json()) {
    const Json label = channel.value("label", Json());
    labels.push_back(label.is_string() ? label.get<std::string>() : "");
  }
  const std::set<std::string> distinct(labels.begin(), labels.end());
  if (labels.size() != info.channels.size() || distinct.size() != labels.size() || distinct.contains("") ||
      labels == info.channels)
    return;
  for (std::size_t c = 0; c < labels.size(); ++c) info.meaning.channels[labels[c]].older_name = info.channels[c];
  info.channels = labels;
}

/// Viewers need a colour and a range beside each name.
Json channels_for_viewers(const ImageInfo& info) {
  constexpr std::array kColours = {"FF0000", "00FF00", "0000FF", "FF00FF", "00FFFF", "FFFF00"};
  const f64 highest = is_float(info.dtype) ? 1 : highest_of(info.dtype);
  Json channels = Json::array();
  for (std::size_t c = 0; c < info.channels.size(); ++c) {
    channels.push_back({{"label", info.channels[c]},
                        {"color", info.channels.size() == 1 ? "FFFFFF" : kColours.at(c % kColours.size())},
                        {"active", true},
                        {"window",
                         {{"min", is_float(info.dtype) ? 0 : lowest_of(info.dtype)},
                          {"max", highest},
                          {"start", 0},
                          {"end", highest}}}});
  }
  return channels;
}

}  // namespace

std::string type_name(DType type) {
  if (type == DType::Bool) return "bool";
  return fmt::format("{}{}", is_float(type) ? "float" : is_signed(type) ? "int" : "uint", 8 * size_of(type));
}

std::vector<std::string> ome_levels(const Json& attributes) {
  std::vector<std::string> paths;
  if (!ome_part(attributes).contains("multiscales")) return paths;
  for (const Json& dataset : multiscale_of(attributes).at("datasets"))
    paths.push_back(dataset.at("path").get<std::string>());
  return paths;
}

std::string ome_axes(const Json& attributes, std::size_t count) {
  // The first versions had five axes, and the next only their names.
  if (!multiscale_of(attributes).contains("axes")) return count == 5 ? "tczyx" : "";
  std::string letters;
  for (const Json& axis : multiscale_of(attributes)["axes"]) {
    const Json type = axis.is_object() ? axis.value("type", Json()) : Json();
    letters += letter_for((axis.is_object() ? axis.at("name") : axis).get<std::string>(),
                          type.is_string() ? type.get<std::string>() : "");
  }
  if (letters.find('?') != std::string::npos) number_space(letters);
  return letters;
}

std::string named_axes(const Json& names, std::size_t count) {
  std::string letters;
  for (const Json& name : names) letters += name.is_string() ? letter_for(name.get<std::string>(), "") : '?';
  const bool tells = letters.find('?') == std::string::npos || letters.find_first_of("ct") != std::string::npos;
  if (letters.size() != count || !tells) return {};
  number_space(letters);
  return letters;
}

void read_ome(const Json& attributes, std::size_t level, const std::string& letters, i64 frames, ImageInfo& info) {
  const Json& multiscale = multiscale_of(attributes);
  Measures measures(letters.size());
  measures.apply(multiscale.at("datasets").at(level));
  measures.apply(multiscale);
  const Json axes = multiscale.value("axes", Json());
  for (std::size_t axis = 0; axes.size() == letters.size() && axis < letters.size(); ++axis) {
    if (axes[axis].contains("unit") && axes[axis]["unit"].is_string())
      measures.units[axis] = axes[axis]["unit"].get<std::string>();
  }
  const Json notes = attributes.value("sumac", Json());
  const bool is_noted = notes.is_string() && Notes::parse(notes.get<std::string>()).apply_to(info, frames);
  if (!is_noted || measures != measures_of(info.geometry, letters)) info.geometry = geometry_of(measures, letters);
  if (!is_noted) read_labels(attributes, info);
}

Json ome_attributes(const ImageInfo& info, const std::string& letters, bool is_version_2) {
  const Measures measures = measures_of(info.geometry, letters);
  Json axes = Json::array();
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    axes.push_back({{"name", std::string(1, letters[axis])},
                    {"type", letters[axis] == 't'   ? "time"
                             : letters[axis] == 'c' ? "channel"
                                                    : "space"}});
    if (!measures.units[axis].empty()) axes.back()["unit"] = measures.units[axis];
  }
  Json steps = Json::array({{{"type", "scale"}, {"scale", measures.scale}}});
  if (measures.translation != Measures(letters.size()).translation)
    steps.push_back({{"type", "translation"}, {"translation", measures.translation}});
  Json multiscale = {{"axes", axes},
                     {"datasets", Json::array({{{"path", "0"}, {"coordinateTransformations", steps}}})}};
  if (is_version_2) multiscale["version"] = "0.4";
  Json ome = {{"multiscales", Json::array({multiscale})}};
  if (info.channels.size() > 1 || !info.meaning.of(info.channels.front()).older_name.empty())
    ome["omero"]["channels"] = channels_for_viewers(info);
  if (!is_version_2) ome["version"] = "0.5";
  Json attributes = is_version_2 ? ome : Json{{"ome", ome}};
  attributes["sumac"] = Notes::describing(info).text("=");
  return attributes;
}

}  // namespace sumac::io::zarr
