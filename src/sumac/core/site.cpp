#include "sumac/core/site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace sumac {
namespace {

/// GeoTIFF's keys, without those that only describe the system, or are about the raster or heights.
std::map<int, std::string> map_system(const Georeference& map) {
  constexpr std::array<f64, 4> kAside = {1025, 1026, 2049, 3073};
  constexpr f64 kFirstOfHeights = 4096;
  constexpr f64 kAmongNumbers = 34736;
  constexpr std::size_t kEntry = 4;
  std::map<int, std::string> system;
  for (std::size_t at = kEntry; at + kEntry <= map.keys.size(); at += kEntry) {
    const f64 key = map.keys[at];
    const f64 where = map.keys[at + 1];
    const f64 value = map.keys[at + 3];
    const bool is_about_place = key > 0 && key < kFirstOfHeights && std::ranges::count(kAside, key) == 0;
    if (is_about_place && where == 0) system[static_cast<int>(key)] = fmt::format("{}", value);
    if (is_about_place && where == kAmongNumbers && value >= 0 && value < static_cast<f64>(map.key_numbers.size()))
      system[static_cast<int>(key)] = fmt::format("{:.9g}", map.key_numbers[static_cast<std::size_t>(value)]);
  }
  return system;
}

std::optional<Site> on_map(const Georeference& map) {
  constexpr int kProjected = 3072;
  constexpr int kGeographic = 2048;
  Geometry geometry;
  geometry.georeference = map;
  const std::optional<Placement> placement = placement_of(geometry, {});
  if (!placement) return std::nullopt;
  Site site{Site::Kind::Map, *placement, map_system(map), "a map of its own"};
  const auto code = site.system.find(site.system.contains(kProjected) ? kProjected : kGeographic);
  if (code != site.system.end() && code->second != "32767") site.title = "EPSG:" + code->second;
  return site;
}

void name_space(Site& site, std::string space) {
  site.title = space.empty() ? "a space of its own" : space;
  for (char& letter : space) letter = static_cast<char>(std::tolower(static_cast<u8>(letter)));
  const bool is_ras = space == "ras" || space == "right-anterior-superior";
  const bool is_las = space == "las" || space == "left-anterior-superior";
  if (!space.empty()) site.system[0] = is_ras || is_las || space == "lps" ? "left-posterior-superior" : space;
  Placement& placement = site.placement;
  for (Point3* point : {&placement.origin, placement.steps.data(), &placement.steps[1], &placement.steps[2]}) {
    if (is_ras) (*point)[0] *= -1;
    if (is_ras || is_las) (*point)[1] *= -1;
  }
}

std::optional<Site> in_space(const ImageInfo& info) {
  if (info.geometry.directions.empty() && info.geometry.origin.empty()) return std::nullopt;
  Geometry geometry = info.geometry;
  geometry.georeference = {};
  // One slice of a volume still has its third axis.
  std::optional<Placement> placement = placement_of(geometry, {.depth = 2});
  if (!placement) placement = placement_of(geometry, {});
  if (!placement) return std::nullopt;
  if (geometry.origin.empty()) placement->origin = placement->step_to(info.reading.corner);
  Site site{.kind = Site::Kind::Space, .placement = *placement, .unit = geometry.unit};
  name_space(site, geometry.space);
  return site;
}

}  // namespace

std::vector<Site> sites_of(const ImageInfo& info) {
  std::vector<Site> sites;
  if (std::optional<Site> site = on_map(info.geometry.georeference)) sites.push_back(std::move(*site));
  if (std::optional<Site> site = in_space(info)) sites.push_back(std::move(*site));
  if (const std::optional<PixelWindow>& window = info.geometry.data_window)
    sites.push_back(
        {Site::Kind::Window, {.origin = {static_cast<f64>(window->min_x), static_cast<f64>(window->min_y), 0}}});
  return sites;
}

}  // namespace sumac
