#include "sumac/driver/stage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sumac/graph/narrowing.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::driver {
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
  chosen.table = io::table_of_part(image.info(), chosen.info(), {});
  return chosen;
}

void apply_result_options(const Stage& stage, Channels& image) {
  if (stage.dtype && *stage.dtype != image.type()) image = narrow(image, *stage.dtype, Narrowing::Requested);
  if (stage.names.empty()) {
    if (image.is_number() && image.size() == 1) image.names = {"value"};
    return;
  }
  if (stage.names.size() != image.size()) {
    throw UsageError("--names gives {} names, but the result has {} channels ({})", stage.names.size(), image.size(),
                     fmt::join(image.names, ","));
  }
  image.names = stage.names;
}

}  // namespace

Shape StageContext::extent() const {
  if (const std::optional<Shape> shape = scope.extent()) return *shape;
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
  return inputs;
}

Built build_pipeline(const std::vector<Stage>& stages, Graph& graph,
                     const std::vector<std::pair<std::string, Channels>>& inputs, const io::Format* format) {
  std::map<std::string, Channels> visible(inputs.begin(), inputs.end());
  std::string first_input = inputs.empty() ? "" : inputs.front().first;
  for (auto stage = stages.begin();; ++stage) {
    const bool last = stage + 1 == stages.end();
    StageContext context{graph, stage->scope, stage->reads == Stage::Reads::InputA ? "a" : first_input,
                         last ? format : nullptr};
    io::TypeRequest request{stage->dtype, false};
    for (const std::string& name : stage->input_names(first_input)) {
      const Channels& input = context.scope.inputs[name] = visible.at(name);
      request.wide_input |= size_of(input.type()) > 1;
    }

    graph.set_precision(stage->precision);
    Product product = stage->build(context);
    Channels* image = std::get_if<Channels>(&product);
    if (image != nullptr) apply_result_options(*stage, *image);
    if (last) return {std::move(product), request};

    if (image == nullptr) throw UsageError("'{}' gives no image, so it must be the last stage", stage->command);
    if (image->source.empty()) image->source = fmt::format("the result of '{}'", stage->command);
    first_input.assign(1, 'a');
    visible[first_input] = with_channels(as_input(*image), (stage + 1)->channels);
  }
}

}  // namespace sumac::driver
