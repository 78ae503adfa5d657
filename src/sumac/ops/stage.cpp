#include "sumac/ops/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::ops {
namespace {

Channels with_channels(const Channels& image, const std::string& list) {
  if (list.empty()) return image;
  Channels chosen = image;
  chosen.values.clear();
  chosen.names.clear();
  for (const std::size_t channel : io::channels_listed(list, image.names, image.meaning)) {
    chosen.values.push_back(image.values[channel]);
    chosen.names.push_back(image.names[channel]);
  }
  chosen.table = table_of_part(image.info(), chosen.info(), {});
  chosen.meaning = image.meaning.after({.channels = chosen.names != image.names}, chosen.names);
  return chosen;
}

/// What the first input's file said, as far as it holds for the result. The channels have brought their own.
Meaning inherited_meaning(const Stage& stage, const Scope& scope, const Channels& result) {
  auto first = scope.inputs.find(scope.first_input);
  if (first == scope.inputs.end() || first->second.is_number())
    first = std::ranges::find_if(scope.inputs, [](const auto& input) { return !input.second.is_number(); });
  if (first == scope.inputs.end()) return {};
  const Channels& input = first->second;
  const Change change{!stage.keeps_samples, result.names != input.names, result.shape() != input.shape()};
  Meaning meaning = input.meaning.after(change, {});
  meaning.channels = result.meaning.after(change, result.names).channels;
  if (result.table) meaning.nodata.reset();
  return meaning;
}

void apply_type(const Stage& stage, Channels& image) {
  std::optional<Nodata>& nodata = image.meaning.nodata;
  const bool fills = stage.fill && *stage.fill != "none";
  if (stage.fill) nodata = fills ? std::optional(Nodata{*stage.fill, Nodata::State::Replaced}) : std::nullopt;
  if (fills && image.table) throw UsageError("a table has no missing samples; leave out --fill");
  if (const DType type = stage.dtype.value_or(image.type()); fills && !nodata->fits(type))
    throw UsageError("--fill {} does not fit {}; give another value or --dtype", *stage.fill, name_of(type));
  // `convert` narrows even to its own type, which rounds a number that was kept with more digits.
  if (stage.dtype && (*stage.dtype != image.type() || stage.keeps_samples))
    image = narrow(image, *stage.dtype, Narrowing::Requested);
  if (!fills || nodata->state == Nodata::State::Stored) return;
  if (is_float(image.type())) image = with_nodata_stored(image);
  nodata->state = Nodata::State::Stored;
}

bool names_a_position(std::string_view name) { return name == "x" || name == "y" || name == "z"; }

void apply_names(const Stage& stage, Channels& image) {
  if (stage.names.empty()) return;
  if (stage.names.size() != image.size()) {
    throw UsageError("--names gives {} names, but the result has {} channels ({})", stage.names.size(), image.size(),
                     fmt::join(image.names, ","));
  }
  decltype(Meaning::channels) renamed;
  for (std::size_t i = 0; i < image.size(); ++i) {
    ChannelMeaning channel = image.meaning.of(image.names[i]);
    channel.older_name.clear();
    channel.is_normal &= !names_a_position(stage.names[i]);
    if (stage.names[i] != "A" || channel.alpha == Alpha::None) channel.alpha.reset();
    if (channel != ChannelMeaning{}) renamed[stage.names[i]] = std::move(channel);
  }
  image.meaning.channels = std::move(renamed);
  if (image.size() >= 3 && stage.names[0] == "R" && stage.names[1] == "G" && stage.names[2] == "B")
    image.meaning.is_rgb = true;
  image.names = stage.names;
}

/// Numbers go down a pipe as one line of text, which reads as a row of f64.
Channels as_row(const Channels& numbers) {
  const Shape shape{static_cast<i64>(numbers.size())};
  const Value place = position(numbers.values.front().graph(), Axis::X, shape);
  Value row = spread(convert(numbers.values.front(), DType::F64), shape);
  for (std::size_t i = 1; i < numbers.size(); ++i)
    row = choose(equal(place, static_cast<f64>(i)), convert(numbers.values[i], DType::F64), row);
  return {{row}, numbered_channel_names(1), {}, {}, {}};
}

/// A stage's result as the next stage finds it.
Channels handed_on(const Stage& stage, const Built& built) {
  const auto* result = std::get_if<Channels>(&built.product);
  if (result == nullptr) throw UsageError("'{}' gives no image, so it must be the last stage", stage.command);
  Channels image = as_input(result->is_number() ? as_row(*result) : with_nodata_replaced(*result));
  image.is_noted = !result->is_number();
  if (image.source.empty()) image.source = fmt::format("the result of '{}'", stage.command);
  return image;
}

}  // namespace

Channels StageContext::evaluate(std::size_t expression) const {
  // The nearest earlier definition of a name counts, and failing that a later one.
  std::vector<Expression> others(expressions.rend() - static_cast<i64>(expression), expressions.rend());
  others.insert(others.end(), expressions.begin() + static_cast<i64>(expression) + 1, expressions.end());
  return expressions[expression].build(graph, scope, others);
}

Shape StageContext::extent() const {
  if (const std::optional<Shape> shape = scope.extent()) return *shape;
  if (!scope.inputs.empty()) throw UsageError("a list needs an image, but only numbers were given");
  throw UsageError("there is no input to give the image's size; name one, or give --size WxH");
}

std::vector<std::string> Stage::input_names(const std::string& first_input) const {
  std::vector<std::string> inputs;
  const auto add = [&](const std::string& name) {
    if (!name.empty() && !scope.constants.contains(name) && std::ranges::count(inputs, name) == 0)
      inputs.push_back(name);
  };
  if (reads != Reads::Nothing) add(reads == Reads::InputA ? "a" : first_input);
  for (const Expression& expression : expressions) std::ranges::for_each(expression.free_names(), add);
  for (const auto& [name, path] : own_inputs) add(name);
  return inputs;
}

std::vector<std::string> Stage::optional_names() const {
  std::vector<std::string> optional;
  for (const Expression& reader : expressions) {
    for (const std::string& name : reader.free_names()) {
      const auto defines = [&](const Expression& other) { return &other != &reader && other.defines(name); };
      if (has_default_value(name) || (name != "a" && std::ranges::any_of(expressions, defines)))
        optional.push_back(name);
    }
  }
  return optional;
}

Channels test_rows(const Expression& test, const Columns& columns, const std::map<std::string, Literal>& constants,
                   const Shape& extent) {
  Scope scope;
  scope.constants = constants;
  scope.size = extent;
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    std::string name = columns.names[i];
    std::ranges::replace_if(name, [](u8 letter) { return std::isalnum(letter) == 0; }, '_');
    scope.columns[name] = columns.values[i];
  }
  return test.build(columns.values.front().graph(), scope);
}

Product build_stage(const Stage& stage, StageContext context) {
  context.expressions = stage.expressions;
  context.graph.set_precision(stage.precision);
  Product product = stage.build(context);
  if (auto* image = std::get_if<Channels>(&product)) {
    image->meaning = inherited_meaning(stage, context.scope, *image);
    apply_type(stage, *image);
    apply_names(stage, *image);
  }
  return product;
}

Built build_stages(std::span<const Stage> stages, Graph& graph, const NamedInputs& inputs, const io::Format* format,
                   u64 max_memory) {
  std::optional<Channels> piped;
  std::map<std::string, Channels> visible(inputs.begin(), inputs.end());
  for (auto stage = stages.begin();; ++stage) {
    if (piped) visible["a"] = with_channels(*piped, stage->channels);
    const std::string first_input = piped ? "a" : inputs.empty() ? "" : inputs.front().first;
    const bool last = stage + 1 == stages.end();
    StageContext context{graph, stage->scope, last ? format : nullptr, max_memory};
    if (stage->reads != Stage::Reads::InputA) context.scope.first_input = first_input;
    io::TypeRequest request{stage->dtype, false};
    for (const std::string& name : stage->input_names(first_input)) {
      if (!visible.contains(name)) continue;
      const Channels& input = context.scope.inputs[name] = visible.at(name);
      request.wide_input |= size_of(input.values.front().type_in_file()) > 1;
    }

    Built built{build_stage(*stage, context), request};
    auto* image = std::get_if<Channels>(&built.product);
    if (image != nullptr && image->is_number() && image->size() == 1 && stage->names.empty()) image->names = {"value"};
    built.request.labels = image != nullptr && image->is_labels();
    if (last) return built;
    piped = handed_on(*stage, built);
  }
}

}  // namespace sumac::ops
