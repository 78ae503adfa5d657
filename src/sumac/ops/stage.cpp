#include "sumac/ops/stage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sumac/graph/narrowing.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::ops {
namespace {

Channels with_channels(const Channels& image, const std::string& list) {
  if (list.empty()) return image;
  Channels chosen = image;
  chosen.values.clear();
  chosen.names.clear();
  for (const std::size_t channel : io::channels_listed(list, image.names)) {
    chosen.values.push_back(image.values[channel]);
    chosen.names.push_back(image.names[channel]);
  }
  chosen.table = table_of_part(image.info(), chosen.info(), {});
  return chosen;
}

void apply_result_options(const Stage& stage, Channels& image) {
  if (stage.dtype && *stage.dtype != image.type()) image = narrow(image, *stage.dtype, Narrowing::Requested);
  if (stage.names.empty()) return;
  if (stage.names.size() != image.size()) {
    throw UsageError("--names gives {} names, but the result has {} channels ({})", stage.names.size(), image.size(),
                     fmt::join(image.names, ","));
  }
  image.names = stage.names;
}

/// A stage's result as the next stage finds it.
Channels handed_on(const Stage& stage, const Built& built) {
  const auto* result = std::get_if<Channels>(&built.product);
  if (result == nullptr) throw UsageError("'{}' gives no image, so it must be the last stage", stage.command);
  Channels image = as_input(*result);
  image.is_noted = true;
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

std::vector<std::string> Stage::shared_names() const {
  std::vector<std::string> shared;
  for (const Expression& reader : expressions) {
    for (const std::string& name : reader.free_names()) {
      const auto defines = [&](const Expression& other) { return &other != &reader && other.defines(name); };
      if (name != "a" && std::ranges::any_of(expressions, defines)) shared.push_back(name);
    }
  }
  return shared;
}

Product build_stage(const Stage& stage, StageContext context) {
  context.expressions = stage.expressions;
  context.graph.set_precision(stage.precision);
  Product product = stage.build(context);
  if (auto* image = std::get_if<Channels>(&product)) apply_result_options(stage, *image);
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
