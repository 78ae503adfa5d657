#include "sumac/batch/item_graph.hpp"

#include "sumac/graph/narrowing.hpp"
#include "sumac/ops/describe.hpp"
#include "sumac/ops/storing.hpp"

namespace sumac::batch {

ItemGraph::ItemGraph(const Job& job, const Destination& destination, const std::vector<ImageInfo>& headers) {
  NamedInputs inputs;
  for (std::size_t input = 0; input < headers.size(); ++input)
    inputs.emplace_back(job.inputs[input].name, graph.input(headers[input]));
  const Built built = build_stages(job.stages, graph, inputs, destination.chosen_format(), job.max_memory);
  if (const auto* lists = std::get_if<Lists>(&built.product)) {
    take(*lists, Kind::List);
  } else if (const auto* numbers = std::get_if<Numbers>(&built.product)) {
    take({numbers->columns}, Kind::Numbers);
  } else if (const auto* digested = std::get_if<Digested>(&built.product)) {
    if (digested->kind == Kind::Image && destination.is_terminal())
      throw UsageError("a picture cannot go to a terminal; give -o a name such as look.png");
    take(*digested);
  } else {
    take(std::get<Channels>(built.product), built.request, destination);
  }
}

void ItemGraph::take(const Lists& lists, Kind as) {
  kind = as;
  for (const Columns& list : lists) {
    results.push_back({list.header(), list.values.size()});
    values.insert(values.end(), list.values.begin(), list.values.end());
  }
}

void ItemGraph::take(const Digested& digested) {
  kind = digested.kind;
  values = digested.values;
  digest = digested.start;
}

void ItemGraph::take(Channels image, const io::TypeRequest& request, const Destination& destination) {
  const io::Format* chosen = destination.chosen_format();
  if (image.is_number()) {
    if (chosen == nullptr || chosen->writes_lists()) return take({{image.values, image.names}}, Kind::Numbers);
    image = as_input(image);
  }
  if (destination.is_terminal() && (chosen == nullptr || !is_text(*chosen))) return take(summarise(image));

  try {
    if (const io::Format* format = destination.format_for(Kind::Image)) image = as_stored(*format, image, request);
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", destination.path() == "-" ? "stdout" : destination.path(), error.what());
  }
  values = image.values;
  results = {{image.info(), image.size()}};
}

}  // namespace sumac::batch
