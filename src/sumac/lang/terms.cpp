#include "sumac/lang/terms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/lang/syntax.hpp"

namespace sumac {
namespace {

/// No file has this many, and without a limit a short expression could double them without end.
constexpr std::size_t kMostJoinedChannels = 65536;

std::string name_in_messages(const Channels& image, const char* if_unnamed = "the image") {
  return image.source.empty() ? if_unnamed : image.source;
}

std::string first_source(std::span<const Channels> images) {
  const auto named = std::ranges::find_if(images, [](const Channels& image) { return !image.source.empty(); });
  return named == images.end() ? "" : named->source;
}

Channels as_part_of(const Channels& whole, Channels part) {
  part.table = table_of_part(whole.info(), part.info(), {});
  part.meaning.channels = whole.meaning.after(kAnyChange, part.names).channels;
  return part;
}

}  // namespace

Channels single(Value value, const std::string& source) { return {{value}, {}, source, {}, std::nullopt}; }

bool awaits_fold(const Channels& image) {
  return std::ranges::any_of(image.values, [](Value value) { return value.node().awaits_fold; });
}

Channels select_channel(const Channels& image, const std::string& path) {
  Channels chosen{{}, {}, image.source, {}, std::nullopt};
  const std::optional<std::size_t> exact = image.meaning.find_channel(image.names, path);
  for (std::size_t i = 0; i < image.names.size(); ++i) {
    const std::string& name = image.names[i];
    if (exact ? i != *exact : !name.starts_with(path + '.')) continue;
    chosen.values.push_back(image.values[i]);
    chosen.names.push_back(exact ? name : name.substr(path.size() + 1));
  }
  if (!chosen.values.empty()) return as_part_of(image, chosen);
  if (image.names.empty()) throw UsageError("this value has no named channels");
  throw UsageError("{} has no channel or layer '{}' (it has {}){}", name_in_messages(image), path,
                   fmt::join(image.names, ", "), suggestion(path, image.names));
}

Channels select_channels(const Channels& image, i64 first, i64 end) {
  const auto count = static_cast<i64>(image.size());
  if (first < 0 || end > count || first >= end) {
    throw UsageError("{} has {} channel{}, numbered from 0, so this selects none or too many", name_in_messages(image),
                     count, count == 1 ? "" : "s");
  }
  Channels chosen{{image.values.begin() + first, image.values.begin() + end}, {}, image.source, {}, std::nullopt};
  if (!image.names.empty()) chosen.names.assign(image.names.begin() + first, image.names.begin() + end);
  return as_part_of(image, chosen);
}

Channels join_channels(std::span<const Channels> parts) {
  Channels joined{{}, {}, first_source(parts), {}, std::nullopt};
  for (const Channels& part : parts) {
    joined.values.insert(joined.values.end(), part.values.begin(), part.values.end());
    if (joined.size() > kMostJoinedChannels)
      throw UsageError("an image cannot have over {} channels", kMostJoinedChannels);
  }
  joined.names = picture_channel_names(joined.size());
  DType type = joined.type();
  for (const Value& value : joined.values) {
    if (holds(type, value.type())) continue;
    const bool both_fit_f32 = holds(DType::F32, type) && holds(DType::F32, value.type());
    type = holds(value.type(), type) ? value.type() : both_fit_f32 ? DType::F32 : DType::F64;
  }
  Shape shape;
  for (const Value& value : joined.values) shape = std::max(shape, value.shape());
  const bool all_numbers = std::ranges::all_of(joined.values, &Value::is_number);
  for (Value& value : joined.values) value = all_numbers ? convert(value, type) : spread(convert(value, type), shape);
  return joined;
}

Channels pair_channels(std::span<const Channels> operands,
                       const std::function<Value(std::span<const Value>)>& function) {
  const auto width = [](const Channels& image) { return std::pair(image.size(), !image.names.empty()); };
  const Channels& widest = *std::ranges::max_element(operands, {}, width);
  for (const Channels& operand : operands) {
    if (operand.size() == 1 || operand.size() == widest.size()) continue;
    const std::string message = fmt::format(
        "{} has {} channels but {} has {}; pick some, as in a[0:{}]", name_in_messages(widest, "one operand"),
        widest.size(), name_in_messages(operand, "the other operand"), operand.size(), operand.size());
    if (widest.source.empty() || operand.source.empty() || widest.source == operand.source)
      throw UsageError("{}", message);
    throw Error("{}", message);
  }
  std::vector<Channels> results;
  std::vector<Value> values(operands.size());
  for (std::size_t channel = 0; channel < widest.size(); ++channel) {
    std::ranges::transform(operands, values.begin(),
                           [&](const Channels& image) { return image.values[channel % image.size()]; });
    results.push_back(single(function(values)));
  }
  // Channels of one image can have different ranges, and so give different types.
  Channels paired = join_channels(results);
  paired.names = widest.names;
  paired.meaning.channels = widest.meaning.after(kAnyChange, widest.names).channels;
  paired.source = widest.source.empty() ? first_source(operands) : widest.source;
  return paired;
}

void drop_common_layer(std::vector<std::string>& names) {
  const std::string layer(layer_of(names.front()));
  const auto is_within = [&](const std::string& name) {
    if (layer.empty() || name.size() <= layer.size() || !name.starts_with(layer)) return false;
    // The dot in a band's name such as 0.45um makes no layer.
    const auto is_digit = [&](std::size_t at) { return name[at] >= '0' && name[at] <= '9'; };
    return layer.size() == 1 || !is_digit(layer.size() - 2) || !is_digit(layer.size());
  };
  if (!std::ranges::all_of(names, is_within)) return;
  for (std::string& name : names) name.erase(0, layer.size());
}

}  // namespace sumac
