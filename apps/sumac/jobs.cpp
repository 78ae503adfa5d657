#include "jobs.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <limits>

#include "inputs.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::cli {
namespace {

constexpr i64 kMostThreads = 1024;

DeviceRequest device_of(const Arguments& arguments) {
  using Choice = DeviceRequest::Choice;
  const char* variable = std::getenv("SUMAC_DEVICE");
  const std::string name = arguments.text("--device").value_or(variable == nullptr ? "" : variable);
  if (name.empty() || name == "auto") return {Choice::Auto, 0};
  if (name == "cpu") return {Choice::Cpu, 0};
  if (name == "cuda") return {Choice::Cuda, 0};
  constexpr std::string_view kPrefix = "cuda:";
  const i64 ordinal = name.starts_with(kPrefix) ? io::parse_integer(name.substr(kPrefix.size())).value_or(-1) : -1;
  if (ordinal < 0 || ordinal > std::numeric_limits<int>::max())
    reject(arguments.has("--device") ? "--device" : "SUMAC_DEVICE", name, "auto, cpu, cuda or cuda:N");
  return {Choice::Cuda, static_cast<int>(ordinal)};
}

u64 parse_memory(const std::string& text) {
  std::string number = io::lower_case(text);
  if (number.ends_with('b')) number.resize(number.size() - (number.ends_with("ib") ? 2 : 1));
  const std::size_t unit = number.empty() ? std::string_view::npos : std::string_view("kmgt").find(number.back());
  const int power = static_cast<int>(unit + 1);
  if (power > 0) number.pop_back();
  const f64 bytes = std::ldexp(io::parse_number(number).value_or(0), 10 * power);
  if (std::isnan(bytes) || bytes < 1 || bytes > 0x1p62) reject("--max-memory", text, "a size such as 512M or 8G");
  return static_cast<u64>(bytes);
}

batch::BatchOptions::Shard parse_shard(const std::string& text) {
  const std::vector<std::string> parts = split_at('/', text);
  const batch::BatchOptions::Shard shard{io::parse_integer(parts.front()).value_or(-1),
                                         io::parse_integer(parts.back()).value_or(0)};
  if (parts.size() != 2 || shard.index < 0 || shard.index >= shard.count)
    reject("--shard", text, "K/N, with K from 0 to N - 1");
  return shard;
}

batch::BatchOptions batch_options_of(const Arguments& arguments) {
  const auto shard = arguments.text("--shard");
  return {.forced = arguments.has("--batch"),
          .recursive = arguments.has("--recursive"),
          .pair_by_order = arguments.choice("--pair", {"stem", "order"}) == 1,
          .skip_existing = arguments.has("--skip-existing"),
          .fail_fast = arguments.has("--fail-fast"),
          .shard = shard ? std::optional(parse_shard(*shard)) : std::nullopt};
}

std::vector<batch::OutputRequest> outputs_of(const Arguments& arguments, const ops::Stage& last) {
  const auto format_name = arguments.text("--format");
  const io::Format* format = format_name ? &io::format_named(*format_name) : nullptr;
  std::vector<batch::OutputRequest> outputs = {{arguments.text("--output").value_or("-"), format, last.gives_text}};
  if (const auto rest = arguments.text("--rest"))
    outputs.push_back({*rest, std::filesystem::path(*rest).has_extension() ? nullptr : format, false});
  return outputs;
}

}  // namespace

ops::Stage stage_of(const Command& command, Arguments& arguments) {
  ops::Stage stage = command.make_stage(arguments);
  stage.command = command.name;
  return stage;
}

bool run_stages(std::vector<ops::Stage> stages, const Arguments& arguments) {
  batch::Job job;
  job.stages = std::move(stages);
  job.outputs = outputs_of(arguments, job.stages.back());
  if (const auto level = arguments.choice("--compression", {"none", "fast", "small"}))
    job.compression = static_cast<io::Compression>(*level);
  job.header = !arguments.has("--no-header");
  job.force = arguments.has("--force");
  job.batch = batch_options_of(arguments);

  job.device = device_of(arguments);
  if (const auto threads = arguments.integer("--threads")) {
    if (*threads < 1 || *threads > kMostThreads)
      reject("--threads", std::to_string(*threads), fmt::format("a number from 1 to {}", kMostThreads));
    job.threads = static_cast<int>(*threads);
  }
  if (const auto size = arguments.text("--max-memory")) job.max_memory = parse_memory(*size);
  job.quiet = arguments.has("--quiet");
  job.time = arguments.has("--time");
  job.explain = arguments.has("--explain");

  job.inputs = bind_inputs(arguments, job.stages);
  job.other_inputs = arguments.files_read;
  return batch::run_job(job);
}

}  // namespace sumac::cli
