#include "sumac/io/formats/point_cloud/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sumac/io/format.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

using Indices = std::vector<std::size_t>;

/// The channels that no field has taken yet.
class Unused {
 public:
  explicit Unused(const std::vector<std::string>& names) : names_(names), left_(names.size()) {
    std::iota(left_.begin(), left_.end(), 0);
  }

  const Indices& left() const { return left_; }

  /// All of the first spelling that is complete, in any letter case; or none.
  Indices take(std::initializer_list<std::string_view> spellings) {
    for (const std::string_view spelling : spellings) {
      Indices found;
      for (const std::string_view name : words(spelling)) {
        const auto at =
            std::ranges::find(left_, name, [&](std::size_t channel) { return lower_case(names_[channel]); });
        if (at != left_.end()) found.push_back(*at);
      }
      if (found.size() < words(spelling).size()) continue;
      for (const std::size_t channel : found) std::erase(left_, channel);
      return found;
    }
    return {};
  }

  Indices take_three() {
    if (left_.size() < 3) return {};
    Indices first(left_.begin(), left_.begin() + 3);
    left_.erase(left_.begin(), left_.begin() + 3);
    return first;
  }

 private:
  const std::vector<std::string>& names_;
  Indices left_;
};

Indices take_normals(Unused& unused) {
  return unused.take({"normal_x normal_y normal_z", "nx ny nz", "n.x n.y n.z", "normal.x normal.y normal.z"});
}

bool is_word(std::string_view name) {
  return !name.empty() && name != "_" &&
         std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter <= '~'; });
}

}  // namespace

std::vector<CloudField> cloud_fields(const ImageInfo& info) {
  Unused unused(info.channels);
  Indices normals = take_normals(unused);
  const Indices colour = unused.left().size() > 3
                             ? unused.take({"r g b a", "r g b", "red green blue alpha", "red green blue"})
                             : Indices();
  Indices points = unused.left().size() == 3 ? unused.take_three() : unused.take({"p.x p.y p.z"});
  // The result of `normals --points`, whose normals may have been given any names.
  if (!points.empty() && normals.empty() && unused.left().size() >= 3) {
    normals = unused.take({"x y z"});
    if (normals.empty() && points.front() + 3 == info.channels.size() && unused.left().size() <= 4)
      normals = unused.take_three();
  }
  if (points.empty()) points = unused.take({"x y z"});
  if (points.empty() && !normals.empty() && normals.front() == 3) points = unused.take_three();
  if (points.empty() || info.meaning.of(info.channels[points.front()]).is_normal) return {};

  std::vector<CloudField> fields;
  fields.reserve(info.channels.size());
  for (std::size_t axis = 0; axis < 3; ++axis) fields.push_back({std::string(1, "xyz"[axis]), {points[axis]}});
  for (std::size_t axis = 0; axis < normals.size(); ++axis)
    fields.push_back({"normal_" + fields[axis].name, {normals[axis]}});
  for (const std::size_t channel : unused.left()) fields.push_back({info.channels[channel], {channel}});
  if (!colour.empty()) fields.push_back({colour.size() == 3 ? "rgb" : "rgba", colour});
  return fields;
}

std::vector<std::size_t> cloud_colours(const ImageInfo& result) {
  const std::vector<CloudField> fields = cloud_fields(result);
  return !fields.empty() && fields.back().is_colour() ? fields.back().channels : Indices();
}

std::string cloud_objection(const ImageInfo& info) {
  const std::vector<CloudField> fields = cloud_fields(info);
  Unused unused(info.channels);
  const auto is_marked = [&](const std::string& name) { return info.meaning.of(name).is_normal; };
  if (fields.empty() && (std::ranges::any_of(info.channels, is_marked) || !take_normals(unused).empty()))
    return "normals without their points. Give normals --points; or, if these are points after all, --names x,y,z";
  if (fields.empty()) {
    return fmt::format(
        "the channels {}, only points x,y,z and what goes with them, as from normals --points or --names x,y,z,R,G,B",
        some_of(info.channels));
  }
  std::set<std::string_view> names;
  for (const CloudField& field : fields) {
    if (!is_word(field.name) || !names.insert(field.name).second)
      return fmt::format("a field named {}: each must be one word of its own. Give --names", excerpt(field.name));
  }
  return {};
}

}  // namespace sumac::io
