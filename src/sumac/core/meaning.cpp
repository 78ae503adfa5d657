#include "sumac/core/meaning.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace sumac {
namespace {

std::vector<Attribute> still_true(const std::vector<Attribute>& attributes, Change change) {
  std::vector<Attribute> kept;
  for (const Attribute& attribute : attributes) {
    const Change& fatal = attribute.undone_by;
    const bool is_undone =
        (fatal.samples && change.samples) || (fatal.channels && change.channels) || (fatal.extent && change.extent);
    if (!is_undone) kept.push_back(attribute);
  }
  return kept;
}

}  // namespace

f64 Nodata::number() const { return std::strtod(value.c_str(), nullptr); }

bool Nodata::fits(DType type) const {
  const f64 sample = number();
  if (is_float(type)) return !std::isfinite(sample) || std::abs(sample) <= highest_of(type);
  if (type == DType::Bool || sample != std::trunc(sample)) return false;
  if (std::abs(sample) < 0x1p53) return sample >= lowest_of(type) && sample <= highest_of(type);
  // Beyond that an f64 is exact only where it saturates.
  if (type == DType::I64) return value == std::to_string(INT64_MIN) || value == std::to_string(INT64_MAX);
  return type == DType::U64 && value == std::to_string(UINT64_MAX);
}

const ChannelMeaning& Meaning::of(std::string_view channel) const {
  static const auto* const nothing = new ChannelMeaning;
  const auto found = channels.find(channel);
  return found == channels.end() ? *nothing : found->second;
}

Alpha Meaning::alpha_of(std::string_view channel) const {
  return of(channel).alpha.value_or(channel == "A" ? Alpha::Straight : Alpha::None);
}

bool Meaning::is_scaled() const {
  return std::ranges::any_of(channels, [](const auto& entry) { return entry.second.scale != Scale{}; });
}

std::optional<std::size_t> Meaning::find_channel(std::span<const std::string> names, std::string_view name) const {
  auto found = std::ranges::find(names, name);
  if (found == names.end() && !name.empty())
    found = std::ranges::find_if(names, [&](const std::string& own) { return of(own).older_name == name; });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

Meaning Meaning::after(Change change, std::span<const std::string> names) const {
  Meaning result{.attributes = still_true(attributes, change)};
  for (const std::string& name : names) {
    if (!channels.contains(name)) continue;
    const ChannelMeaning& own = of(name);
    result.channels[name] = {own.alpha, own.older_name, change.samples ? Scale{} : own.scale,
                             still_true(own.attributes, change), own.is_normal};
  }
  if (!change.channels) result.is_rgb = is_rgb;
  if (!change.samples && !change.channels) result.colours = colours;
  if (nodata && (!change.samples || nodata->state == Nodata::State::Replaced)) result.nodata = nodata;
  return result;
}

void Meaning::forget_figures() {
  const auto is_figure = [](const Attribute& attribute) { return attribute.undone_by == kAnyChange; };
  std::erase_if(attributes, is_figure);
  for (auto& [name, channel] : channels) std::erase_if(channel.attributes, is_figure);
}

std::optional<std::string_view> find_attribute(std::span<const Attribute> attributes, std::string_view format,
                                               std::string_view name) {
  for (const Attribute& attribute : attributes) {
    if (attribute.format == format && attribute.name == name) return attribute.value;
  }
  return std::nullopt;
}

}  // namespace sumac
