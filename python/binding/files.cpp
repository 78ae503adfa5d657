#include "files.hpp"

#include "inputs.hpp"
#include "job_options.hpp"
#include "sumac/api/cpp/devices.hpp"
#include "sumac/api/cpp/inputs.hpp"
#include "sumac/api/cpp/saving.hpp"
#include "sumac/engine/run.hpp"
#include "sumac/ops/describe.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::python {
namespace {

v1::SaveOptions save_options_of(const Options& options) {
  const ops::Operation saving{.shared_options = {&cli::kOutputOptions}};
  const ops::OptionValues values = arguments_of(options).values_for(saving);
  v1::SaveOptions chosen;
  if (const auto format = values.text("--format")) chosen.format = &io::format_named(*format);
  if (const auto chunks = values.text("--chunks")) chosen.chunks = ops::parse_size(*chunks, "--chunks");
  chosen.compression = static_cast<io::Compression>(*values.choice("--compression"));
  chosen.header = !values.has("--no-header");
  return chosen;
}

}  // namespace

Array load(const std::filesystem::path& path, const Options& options, const Warn& warn) {
  io::ReadOptions reading = cli::read_options_of(arguments_of(options));
  reading.warn = reading.note_scale = warn;
  return Array(v1::read_image(path, reading));
}

std::string info(const std::filesystem::path& path, const Options& options, const Warn& warn) {
  const cli::Arguments arguments = arguments_of(options);
  io::ReadOptions reading = cli::read_options_of(arguments);
  reading.warn = warn;
  reading.takes_first = true;
  io::Reader reader = io::open_image(path, reading);
  reader.map = nullptr;  // A file that is cut short meanwhile would end the process.

  Graph graph;
  const auto describe = arguments.has("--header") ? ops::describe_header : ops::describe;
  const ops::Digested digested = describe(graph.input(reader.info), ops::Description::Json);
  const std::unique_ptr<ops::Digest> digest = digested.start(path, warn);
  const Executable executable(graph, digested.values, v1::backend_of(v1::Device::cpu()));
  const Source source{&reader};
  const Consumer consumer{.outputs = digested.values.size(),
                          .take = [&](Band layers, const auto& planes) { digest->add(layers, planes); }};
  const Schedule schedule = make_schedule(executable, {&source, 1}, {&consumer, 1}, {});
  run(executable, schedule, {&source, 1}, {&consumer, 1}, {graph.checks(), warn});
  return std::get<std::string>(digest->finish());
}

void save(const Array& image, const std::filesystem::path& path, const Options& options, const Warn& warn) {
  if (image.images() > 1) throw UsageError("a file takes one image, but the array has {}", image.images());
  const Job::Pointer convert = Job::of("convert", "", options, {"a"});
  v1::SaveOptions chosen = save_options_of(options);
  chosen.dtype = convert->last_stage().dtype;
  v1::write_image(convert->image({&image, 1}, 0), path, chosen, warn);
}

void save_list(const std::vector<std::pair<std::string, Array>>& columns, const std::filesystem::path& path,
               const Options& options) {
  for (const auto& [flag, value] : options) {
    if (ops::result_options().find(flag) != nullptr) throw UsageError("{} is for images, and not for a list", flag);
  }
  v1::List list;
  for (const auto& [name, column] : columns) {
    const bool is_empty = column.lengths().front() == 0;
    v1::Array& values =
        list.columns.emplace_back(is_empty ? v1::array_of(name, column.info().dtype, {})
                                           : v1::evaluate(column.image(0), v1::Device::cpu()).channel());
    values.name = name;
  }
  v1::write_list(list, path, save_options_of(options));
}

}  // namespace sumac::python
