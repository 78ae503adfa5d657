#include "sumac/ops/describe.hpp"

#include "sumac/core/placement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "sumac/graph/scans.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/ops/whole_digest.hpp"

namespace sumac::ops {
namespace {

using Json = nlohmann::ordered_json;
using Cells = std::vector<std::vector<std::string>>;

constexpr i64 kMostColumnsShown = 16;
constexpr i64 kMostRowsShown = 48;
constexpr std::array kStatistics = {"min", "max", "mean", "missing"};

std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// A name from a file, which must not steer the terminal.
std::string printable(std::string name) {
  std::ranges::replace_if(name, [](char letter) { return static_cast<u8>(letter) < ' '; }, '?');
  return name;
}

std::string aligned(const Cells& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string headline(const ImageInfo& info) {
  return printable(fmt::format("{}: {}, {}, channels {}", info.source, to_string(info.shape), name_of(info.dtype),
                               fmt::join(info.channels, ","))) +
         '\n';
}

void add_meaning(const ImageInfo& info, Json& json) {
  const Meaning& meaning = info.meaning;
  for (const std::string& name : info.channels) {
    const ChannelMeaning& channel = meaning.of(name);
    if (channel.alpha.value_or(Alpha::None) != Alpha::None) {
      json["alpha"] = name;
      json["premultiplied"] = channel.alpha == Alpha::Premultiplied;
    }
    if (!meaning.is_scaled()) continue;
    json["scale"].push_back(channel.scale.factor);
    json["offset"].push_back(channel.scale.offset);
  }
  if (meaning.nodata && std::isfinite(meaning.nodata->number())) {
    const std::string& value = meaning.nodata->value;
    json["nodata"] = Json::accept(value) ? Json::parse(value) : Json(meaning.nodata->number());
  }
  if (!meaning.colours.empty()) json["colour_table"] = meaning.colours.size();
}

/// Whatever the file says of its geometry, of its meaning and of being a table.
Json extras(const ImageInfo& info) {
  const Geometry& geometry = info.geometry;
  Json json = Json::object();
  const auto add = [&](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  const auto add_window = [&](const char* key, const std::optional<PixelWindow>& window) {
    if (window) json[key] = {window->min_x, window->min_y, window->max_x, window->max_y};
  };
  add_window("data_window", geometry.data_window);
  add_window("display_window", geometry.display_window);
  if (const auto& resolution = geometry.resolution) {
    json["resolution"] = {resolution->x, resolution->y};
    json["resolution_unit"] = std::array{"none", "inch", "cm"}.at(static_cast<int>(resolution->unit) - 1);
  }
  if (geometry.orientation) json["orientation"] = *geometry.orientation;
  add("spacing", geometry.spacing);
  add("unit", geometry.unit);
  add("axis_units", geometry.axis_units);
  add("origin", geometry.origin);
  add("directions", geometry.directions);
  add("space", geometry.space);
  add("centers", geometry.centers);
  add("measurement_frame", geometry.measurement_frame);
  add("pixel_scale", geometry.georeference.pixel_scale);
  add("tie_points", geometry.georeference.tie_points);
  add("transformation", geometry.georeference.transformation);
  if (is_in_degrees(geometry)) json["map_unit"] = "degree";
  add("sensor_pose", geometry.sensor_pose);
  const Contents& contents = info.meaning.contents;
  if (contents.frames > 1) json["frames"] = contents.frames;
  if (!geometry.time_step.empty()) json["time_step"] = geometry.time_step.front();
  add("time_unit", geometry.time_unit);
  add("part", contents.part);
  add("parts", contents.parts);
  add_meaning(info, json);
  if (info.table) {
    json["table"] = info.table->kind == TableInfo::Kind::Sums ? "sums" : "moments";
    json["table_padded"] = info.table->padded;
    add("table_origin", info.table->origin);
  }
  return json;
}

/// `statistics` has a row for each channel, or none.
std::string as_text(const ImageInfo& info, Cells statistics) {
  std::string text = headline(info);
  const Json more = extras(info);
  for (const auto& entry : more.items()) text += fmt::format("  {}: {}\n", entry.key(), json_text(entry.value()));
  if (statistics.empty()) return text;
  for (std::size_t i = 0; i < statistics.size(); ++i)
    statistics[i].insert(statistics[i].begin(), printable(info.channels[i]));
  statistics.insert(statistics.begin(), {"channel"});
  statistics.front().insert(statistics.front().end(), kStatistics.begin(), kStatistics.end());
  return text + aligned(statistics);
}

std::string as_json(const ImageInfo& info, const Cells& statistics) {
  Json json = {{"file", info.source},       {"width", info.shape.width},    {"height", info.shape.height},
               {"depth", info.shape.depth}, {"dtype", name_of(info.dtype)}, {"channels", info.channels}};
  for (const auto& channel : statistics) {
    for (std::size_t i = 0; i < kStatistics.size(); ++i)
      json[kStatistics[i]].push_back(Json::accept(channel[i]) ? Json::parse(channel[i]) : Json());  // Not nan or inf.
  }
  json.update(extras(info));
  return json_text(json) + '\n';
}

std::string values_text(const Image& image) {
  const ImageInfo& info = image.info;
  std::string text = headline(info);
  for (std::size_t channel = 0; channel < image.planes.size(); ++channel) {
    i64 index = 0;
    for (i64 z = 0; z < info.shape.depth; ++z) {
      if (image.planes.size() > 1) text += printable(info.channels[channel]) + (info.shape.is_volume() ? ", " : ":\n");
      if (info.shape.is_volume()) text += fmt::format("z = {}:\n", z);
      Cells rows(info.shape.height, std::vector<std::string>(info.shape.width));
      for (auto& row : rows) {
        for (std::string& cell : row) cell = io::sample_text(image.planes[channel].data(), info.dtype, index++);
      }
      text += aligned(rows);
    }
  }
  return text;
}

/// `values` are the kStatistics of each channel in turn, or none.
Digested describe_with(const Channels& image, const std::vector<Value>& values, Description style) {
  std::vector<DType> types(values.size());
  std::ranges::transform(values, types.begin(), &Value::type);
  const auto work = [header = image.info(), types, style](const std::vector<Buffer>& numbers, const std::string& name) {
    ImageInfo info = header;
    info.source = name;
    Cells statistics(types.size() / kStatistics.size());
    for (std::size_t i = 0; i < types.size(); ++i)
      statistics[i / kStatistics.size()].push_back(io::sample_text(numbers[i].data(), types[i], 0));
    return style == Description::Json ? as_json(info, statistics) : as_text(info, statistics);
  };
  return digest_whole(Kind::Text, values, work);
}

}  // namespace

Digested describe(const Channels& image, Description style) {
  std::vector<Value> values;
  for (const Value plane : image.values)
    values.insert(values.end(), {image_min(plane), image_max(plane), image_mean_f64(plane), image_missing(plane)});
  return describe_with(image, values, style);
}

Digested describe_header(const Channels& image, Description style) { return describe_with(image, {}, style); }

Digested summarise(const Channels& image) {
  const Shape& shape = image.shape();
  const i64 rows = shape.height * shape.depth * static_cast<i64>(image.size());
  if (shape.width > kMostColumnsShown || rows > kMostRowsShown) return describe(image, Description::Text);
  const auto work = [info = image.info()](const std::vector<Buffer>& planes, const std::string& name) {
    Image whole{info, planes};
    whole.info.source = name;
    return values_text(whole);
  };
  return digest_whole(Kind::Text, image.values, work);
}

}  // namespace sumac::ops
