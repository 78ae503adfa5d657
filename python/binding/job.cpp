#include "job.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "inputs.hpp"
#include "jobs.hpp"
#include "keywords.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/relocation.hpp"
#include "sumac/lang/syntax.hpp"
#include "sumac/lang/terms.hpp"

namespace sumac::python {
namespace {

constexpr std::size_t kOutlinesKept = 16;

std::vector<ops::Stage> stages_of(const cli::Command& command, cli::Arguments arguments) {
  if (command.set_up != nullptr) return {cli::stage_of(command, arguments)};
  const auto given = arguments.options;
  std::vector<ops::Stage> stages = cli::stages_of_pipeline(arguments);
  arguments.options.erase("--rest");
  if (stages.empty() || arguments.options != given || !arguments.operands.empty())
    throw UsageError("a stage of this pipeline names a file, or has an option for files or devices; leave that out");
  return stages;
}

/// A mistyped keyword would otherwise pass for a value that nothing needs.
void require_names_read(const cli::Command& command, const std::vector<ops::Stage>& stages,
                        const std::vector<std::string>& inputs, const std::vector<std::string>& constants) {
  std::set<std::string> read;
  for (const ops::Stage& stage : stages) {
    for (const std::string& name : stage.input_names(inputs.empty() ? "" : inputs.front())) read.insert(name);
    for (const auto* expressions : {&stage.expressions, &stage.row_tests, &stage.row_columns}) {
      for (const Expression& expression : *expressions) {
        for (const std::string& name : expression.free_names()) read.insert(name);
      }
    }
  }
  std::vector<std::string> given = inputs;
  for (const std::string& constant : constants) given.push_back(canonical_name(ops::parse_assignment(constant)->name));
  std::vector<std::string> known(read.begin(), read.end());
  for (const Keyword& keyword : keywords_of(std::string(command.name))) known.push_back(keyword.name);
  for (const std::string& name : given) {
    if (!read.contains(name)) throw UsageError("{} has no use for '{}'{}", command.name, name, suggestion(name, known));
    if (std::ranges::count(given, name) > 1) throw UsageError("two values are named '{}'; rename one", name);
  }
}

void require_fitting_names(const cli::Command& command, const std::vector<ops::Stage>& stages,
                           const std::vector<std::string>& names, const std::vector<std::string>& constants) {
  const ops::Stage& first = stages.front();
  if (first.reads == ops::Stage::Reads::InputA && std::ranges::count(names, "a") == 0)
    throw UsageError("{} needs an array as its first input", first.command);
  std::vector<batch::Input> inputs;
  inputs.reserve(names.size());
  for (const std::string& name : names) inputs.push_back({name, {"an array"}, {}, false, {}});
  cli::require_known_names(inputs, stages);
  require_names_read(command, stages, names, constants);
  cli::require_all_used(inputs, stages);
}

Job::Pointer job_of(const std::vector<ops::Stage>& stages, const std::vector<std::string>& names) {
  const auto build = [stages, names](Graph& graph, std::span<const Channels> inputs) -> ops::Product {
    ops::NamedInputs named;
    for (std::size_t i = 0; i < names.size(); ++i) named.emplace_back(names[i], inputs[i]);
    ops::Product product = ops::build_stages(stages, graph, named, nullptr, 0).product;
    if (std::holds_alternative<ops::Digested>(product))
      throw UsageError("'{}' gives no array or list, so only the program has it", stages.back().command);
    const auto* numbers = std::get_if<ops::Numbers>(&product);
    return numbers == nullptr ? product : Channels{numbers->columns.values, numbers->columns.names, {}, {}, {}};
  };
  return std::make_shared<Job>(stages, names, build);
}

std::vector<ImageInfo> headers_of(std::span<const Array> arrays) {
  std::vector<ImageInfo> headers(arrays.size());
  std::ranges::transform(arrays, headers.begin(), &Array::info);
  return headers;
}

std::vector<ImageInfo> headers_of(std::span<const Channels> images) {
  std::vector<ImageInfo> headers(images.size());
  std::ranges::transform(images, headers.begin(), &Channels::info);
  for (std::size_t i = 0; i < images.size(); ++i) headers[i].reading = images[i].values.front().node().reading();
  return headers;
}

std::vector<Value> planes_of(std::span<const Channels> images) {
  std::vector<Value> planes;
  for (const Channels& image : images) planes.insert(planes.end(), image.values.begin(), image.values.end());
  return planes;
}

std::vector<v1::Expression> images_at(std::span<const Array> arrays, i64 number) {
  std::vector<v1::Expression> images;
  images.reserve(arrays.size());
  for (const Array& array : arrays) images.emplace_back(array.image(number));
  return images;
}

}  // namespace

cli::Arguments arguments_of(const Options& options) {
  cli::Arguments arguments;
  for (const auto& [flag, value] : options) arguments.options[flag].push_back(value);
  return arguments;
}

Job::Pointer Job::of(const std::string& command, const std::string& script, const Options& options,
                     const std::vector<std::string>& names) {
  cli::Arguments arguments = arguments_of(options);
  arguments.script = script;
  std::vector<std::string> canonical(names.size());
  std::ranges::transform(names, canonical.begin(), ops::variable_name);
  const std::vector<ops::Stage> stages = stages_of(cli::command_named(command), arguments);
  require_fitting_names(cli::command_named(command), stages, canonical, arguments.all("-D"));
  return job_of(stages, canonical);
}

Job::Job(std::vector<ops::Stage> stages, std::vector<std::string> names, Build build)
    : stages_(std::move(stages)), names_(std::move(names)), build_(std::move(build)) {
  static std::atomic<u64> jobs = 0;
  signature_ = fmt::format("job {}", ++jobs);
}

ops::Product Job::build_for(Graph& graph, std::span<const ImageInfo> inputs) const {
  std::vector<Channels> declared;
  declared.reserve(inputs.size());
  for (const ImageInfo& info : inputs) declared.push_back(graph.input(info));
  return build_(graph, declared);
}

Channels Job::image_in(Graph& graph, std::span<const ImageInfo> inputs) const {
  return std::get<Channels>(build_for(graph, inputs));
}

std::shared_ptr<const Outline> Job::outline(std::span<const Array> inputs) const {
  std::unique_lock lock(mutex_);
  for (const auto& [headers, known] : outlines_) {
    if (std::ranges::equal(headers, inputs, {}, {}, &Array::info)) return known;
  }
  lock.unlock();

  const auto made = std::make_shared<Outline>();
  Graph graph;
  const ops::Product product = build_for(graph, headers_of(inputs));
  if (const auto* image = std::get_if<Channels>(&product)) {
    const bool are_flat = std::ranges::none_of(inputs, [](const Array& one) { return one.info().shape.is_volume(); });
    *made = {image->is_number() ? ops::Kind::Numbers : ops::Kind::Image, image->info(), are_flat && can_stack(*image)};
    made->image.channels.resize(image->size());
  } else {
    made->kind = ops::Kind::List;
    for (const Columns& list : std::get<ops::Lists>(product)) made->lists.push_back(list.header());
  }

  lock.lock();
  if (outlines_.size() == kOutlinesKept) outlines_.erase(outlines_.begin());
  outlines_.emplace_back(headers_of(inputs), made);
  return made;
}

v1::Expression Job::image(std::span<const Array> inputs, i64 number) const {
  const auto build = [self = shared_from_this()](Graph& graph, std::span<const Channels> images) {
    return std::get<Channels>(self->build_(graph, images));
  };
  return v1::Term::make_expression(images_at(inputs, number), build, signature_);
}

v1::Expression Job::stack(std::span<const Array> inputs, i64 count) const {
  std::vector<v1::Expression> volumes;
  volumes.reserve(inputs.size());
  for (const Array& input : inputs) volumes.emplace_back(input.stack(count));
  const auto build = [self = shared_from_this()](Graph&, std::span<const Channels> images) {
    std::vector<ImageInfo> headers = headers_of(images);
    for (ImageInfo& header : headers) header.shape.depth = 1;
    Graph of_one;
    return stacked(self->image_in(of_one, headers), planes_of(images));
  };
  return v1::Term::make_expression(volumes, build, signature_ + " stacked");
}

v1::ListRequest Job::lists(std::span<const Array> inputs, i64 number) const {
  const auto build = [self = shared_from_this()](Graph& graph, std::span<const Channels> images) {
    return std::get<ops::Lists>(self->build_(graph, images));
  };
  return {images_at(inputs, number), build, signature_};
}

Triple Job::reach(std::span<const Array> inputs) const {
  Graph graph;
  return reach_of(image_in(graph, headers_of(inputs)));
}

Job::Pointer Job::on_block(const Triple& origin, std::vector<Shape> wholes) const {
  const auto build = [self = shared_from_this(), origin, wholes = std::move(wholes)](Graph&, auto blocks) {
    std::vector<ImageInfo> headers = headers_of(blocks);
    for (std::size_t i = 0; i < headers.size(); ++i) headers[i].shape = wholes.at(i);
    Graph of_whole;
    return sumac::on_block(self->image_in(of_whole, headers), planes_of(blocks), origin);
  };
  return std::make_shared<Job>(stages_, names_, build);
}

std::vector<std::pair<std::string, Job::Pointer>> Job::expressions() const {
  std::vector<std::pair<std::string, Pointer>> found;
  const std::vector<std::string>& options = last_stage().expression_options;
  for (std::size_t i = 0; i <= options.size(); ++i) {
    const bool is_input = i == options.size();
    std::vector<ops::Stage> stages = stages_;
    stages.back().build = [=](const ops::StageContext& context) {
      return context.scope.as_whole_image(is_input ? context.input() : context.evaluate(i));
    };
    found.emplace_back(is_input ? "" : options[i], job_of(stages, names_));
  }
  return found;
}

Job::Pointer Job::row_test(std::vector<std::string> columns, const Shape& extent) const {
  const auto build = [stage = last_stage(), columns, extent](Graph& graph, std::span<const Channels> inputs) {
    Value keep = constant(graph, 1, DType::Bool);
    for (const Expression& test : stage.row_tests)
      keep = keep && truth(ops::test_rows(test, {planes_of(inputs), columns}, stage.scope.constants, extent).values[0]);
    return single(spread(keep, inputs.front().shape()));
  };
  return std::make_shared<Job>(stages_, std::move(columns), build);
}

}  // namespace sumac::python
