#include "sumac/view/panels.hpp"

#include <algorithm>
#include <functional>

#include "sumac/io/text.hpp"

namespace sumac::view {
namespace {

using Vector = std::array<f64, 3>;

/// Neither the colour map nor any normal is grey, but photographs often are.
constexpr Colour kMissing = {150, 150, 150};
constexpr Colour kMissingAmongColours = {255, 0, 255};

Vector vector_at(std::span<const Buffer> planes, DType type, i64 index) {
  Vector samples{};
  for (std::size_t i = 0; i < planes.size(); ++i) samples[i] = sample_as_f64(planes[i].data(), type, index);
  return samples;
}

/// Renderers leave zeros where there is no surface, and blend the normals along outlines.
bool are_unit_vectors(const ImageInfo& info, std::span<const Buffer> planes) {
  constexpr f64 kTolerance = 0.01;
  constexpr i64 kUnitsPerBlend = 4;
  i64 units = 0;
  i64 blends = 0;
  for (i64 i = 0; i < info.shape.pixels(); ++i) {
    const auto [x, y, z] = vector_at(planes, info.dtype, i);
    const f64 length = std::sqrt(x * x + y * y + z * z);
    if (!std::isfinite(length) || length == 0) continue;
    if (length > 1 + kTolerance) return false;
    ++(length < 1 - kTolerance ? blends : units);
  }
  return units > kUnitsPerBlend * blends;
}

/// Pure red, green and blue are unit vectors too, but normals point both ways.
bool has_negatives(const ImageInfo& info, std::span<const Buffer> planes) {
  for (i64 i = 0; i < info.shape.pixels(); ++i) {
    if (std::ranges::any_of(vector_at(planes, info.dtype, i), [](f64 sample) { return sample < 0; })) return true;
  }
  return false;
}

/// Whether the channels from `first` on have these names, within one layer.
bool are_named(const ImageInfo& info, std::size_t first, std::string_view letters) {
  if (first + letters.size() > info.channels.size()) return false;
  const std::string_view layer = layer_of(info.channels[first]);
  for (std::size_t i = 0; i < letters.size(); ++i) {
    if (io::lower_case(info.channels[first + i]) != io::lower_case(layer) + letters[i]) return false;
  }
  return true;
}

bool are_colours(const ImageInfo& info, std::size_t first) {
  constexpr std::array kWords = {"red", "green", "blue"};
  const auto is_word = [](const std::string& name, const char* word) { return io::lower_case(name) == word; };
  const auto rest = std::span(info.channels).subspan(first);
  if (rest.size() < kWords.size()) return false;
  return (first == 0 && info.meaning.is_rgb.value_or(false)) || are_named(info, first, "rgb") ||
         std::ranges::equal(rest.first(kWords.size()), kWords, is_word);
}

/// Whether three channels from `first` on hold normals. It is told whether they are named X, Y and Z.
using NormalsTest = std::function<bool(std::size_t first, bool xyz)>;

Panel::Kind kind_at(const ImageInfo& info, std::size_t first, const NormalsTest& are_normals) {
  const std::size_t count = info.channels.size();
  const bool unnamed = first == 0 && (count == 3 || count == 4) && info.channels == numbered_channel_names(count);
  const bool xyz = are_named(info, first, "xyz");
  const bool rgb = are_colours(info, first);
  if (info.table || !(unnamed || xyz || rgb)) return Panel::Kind::Map;
  if (is_float(info.dtype) && are_normals(first, xyz)) return Panel::Kind::Normals;
  // An array does not say whether it is a table, but tables have 64 bits and few photographs do.
  return rgb || (unnamed && size_of(info.dtype) < 8) ? Panel::Kind::Rgb : Panel::Kind::Map;
}

std::vector<Group> groups_if(const ImageInfo& info, const NormalsTest& are_normals) {
  std::vector<Group> groups;
  for (i64 first = 0; first < std::ssize(info.channels); first = groups.back().channels.end()) {
    const Panel::Kind kind = kind_at(info, first, are_normals);
    groups.push_back({kind, {first, kind == Panel::Kind::Map ? 1 : 3}});
  }
  const bool ends_in_alpha =
      info.channels.size() == 4 &&
      (info.meaning.of(info.channels.back()).alpha ? info.meaning.alpha_of(info.channels.back()) != Alpha::None
                                                   : are_named(info, 0, "rgba"));
  if (ends_in_alpha && groups.front().kind == Panel::Kind::Rgb) groups.pop_back();
  return groups;
}

std::string title_of(std::span<const std::string> names) {
  std::string title = names.front();
  for (const std::string& name : names.subspan(1)) title += ',' + name.substr(layer_of(name).size());
  return title;
}

}  // namespace

Colour Panel::colour_at(i64 index) const {
  const Vector samples = vector_at(planes, type, index);
  if (!std::ranges::all_of(samples, [](f64 sample) { return std::isfinite(sample); }))
    return kind == Kind::Rgb ? kMissingAmongColours : kMissing;
  if (kind == Kind::Map) return colour_of(samples[0]);
  // A camera's y runs down and its z away, while a normal map's green is up and its blue towards the eye.
  const f64 sign = kind == Kind::Normals ? -1 : 1;
  return {byte_of(range.level(samples[0])), byte_of(range.level(sign * samples[1])),
          byte_of(range.level(sign * samples[2]))};
}

Colour Panel::colour_of(f64 value) const {
  const f64 level = range.level(value);
  return kind == Kind::Map ? colour_map(level) : Colour{byte_of(level), byte_of(level), byte_of(level)};
}

std::vector<Group> groups_of(const Survey& survey) {
  const Image& pixels = survey.pixels();
  return groups_if(pixels.info, [&](std::size_t first, bool xyz) {
    const auto planes = std::span(pixels.planes).subspan(first, 3);
    return are_unit_vectors(pixels.info, planes) && (xyz || has_negatives(pixels.info, planes));
  });
}

Panel panel_of(const Group& group, const Survey& survey, const Image& shown, const std::optional<ShownRange>& range) {
  const ImageInfo& info = survey.pixels().info;
  const auto shown_range = [&]() -> ShownRange {
    if (group.kind == Panel::Kind::Normals) return {-1, 1};
    if (range) return *range;
    if (group.kind == Panel::Kind::Rgb && info.type_in_file() == DType::U8) return {0, 255};
    return robust_range(survey, shown, group.channels);
  };
  const auto [first, count] = group.channels;
  return {group.kind, title_of(std::span(info.channels).subspan(first, count)),
          std::span(shown.planes).subspan(first, count), shown.info.dtype, shown_range()};
}

PanelCounts panel_counts(const ImageInfo& info) {
  const i64 with_normals = std::ssize(groups_if(info, [](std::size_t, bool) { return true; }));
  const i64 without = std::ssize(groups_if(info, [](std::size_t, bool) { return false; }));
  return {std::min(with_normals, without), std::max(with_normals, without)};
}

}  // namespace sumac::view
