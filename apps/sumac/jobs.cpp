#include "jobs.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <limits>

#include "inputs.hpp"
#include "job_options.hpp"
#include "process.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::cli {
namespace {

DeviceRequest device_of(const ops::OptionValues& values) {
  const char* variable = std::getenv("SUMAC_DEVICE");
  const std::string name = values.text("--device").value_or(variable == nullptr ? "" : variable);
  return device_named(name, values.has("--device") ? "--device" : "SUMAC_DEVICE");
}

std::optional<u64> memory_of(const ops::OptionValues& values, std::string_view option) {
  const auto text = values.text(option);
  if (!text) return std::nullopt;
  std::string number = io::lower_case(*text);
  if (number.ends_with('b')) number.resize(number.size() - (number.ends_with("ib") ? 2 : 1));
  const std::size_t unit = number.empty() ? std::string_view::npos : std::string_view("kmgt").find(number.back());
  const int power = static_cast<int>(unit + 1);
  if (power > 0) number.pop_back();
  const f64 bytes = std::ldexp(io::parse_number(number).value_or(0), 10 * power);
  if (std::isnan(bytes) || bytes < 1 || bytes > 0x1p62) ops::reject(option, *text, "a size such as 512M or 8G");
  return static_cast<u64>(bytes);
}

io::Shard parse_shard(const std::string& text) {
  const std::vector<std::string> parts = ops::split_at('/', text);
  const io::Shard shard{io::parse_integer(parts.front()).value_or(-1), io::parse_integer(parts.back()).value_or(0)};
  if (parts.size() != 2 || shard.index < 0 || shard.index >= shard.count)
    ops::reject("--shard", text, "K/N, with K from 0 to N - 1");
  return shard;
}

batch::BatchOptions batch_options_of(const ops::OptionValues& values) {
  const auto shard = values.text("--shard");
  return {.forced = values.has("--batch"),
          .recursive = values.has("--recursive"),
          .pair = static_cast<batch::Pair>(*values.choice("--pair")),
          .each = values.has("--each") ? static_cast<io::Each>(*values.choice("--each")) : io::Each::Nothing,
          .skip_existing = values.has("--skip-existing"),
          .fail_fast = values.has("--fail-fast"),
          .shard = shard ? std::optional(parse_shard(*shard)) : std::nullopt};
}

std::vector<batch::OutputRequest> outputs_of(const ops::OptionValues& values, const ops::Stage& last) {
  const auto format_name = values.text("--format");
  const io::Format* format = format_name ? &io::format_named(*format_name) : nullptr;
  std::vector<batch::OutputRequest> outputs = {{values.text("--output").value_or("-"), format, last.gives_text}};
  for (const std::string& path : last.further_outputs)
    outputs.push_back({path, std::filesystem::path(path).has_extension() ? nullptr : format, false});
  return outputs;
}

}  // namespace

DeviceRequest device_named(const std::string& name, std::string_view origin) {
  using Choice = DeviceRequest::Choice;
  if (name.empty() || name == "auto") return {Choice::Auto, 0};
  if (name == "cpu") return {Choice::Cpu, 0};
  if (name == "cuda") return {Choice::Cuda, 0};
  constexpr std::string_view kPrefix = "cuda:";
  const i64 ordinal = name.starts_with(kPrefix) ? io::parse_integer(name.substr(kPrefix.size())).value_or(-1) : -1;
  if (ordinal < 0 || ordinal > std::numeric_limits<int>::max()) ops::reject(origin, name, "auto, cpu, cuda or cuda:N");
  return {Choice::Cuda, static_cast<int>(ordinal)};
}

ops::Stage stage_of(const Command& command, Arguments& arguments) {
  const ops::OptionValues values = arguments.values_for(command);
  ops::Stage stage = ops::make_stage(values);
  // The job's own options, such as --shard, are no part of it.
  ops::OptionValues own(command);
  const std::vector<const OptionGroup*> of_job = with_job_options({});
  for (const OptionGroup* group : command.option_groups()) {
    if (std::ranges::count(of_job, group) > 0) continue;
    for (const Option& option : group->options) {
      for (const ops::Setting* setting : values.all(option.name)) own.set(*setting);
    }
  }
  for (const ops::Setting* script : values.all(ops::kScript.name)) own.set(*script);
  stage.signature = own.signature();
  return stage;
}

bool run_stages(std::vector<ops::Stage> stages, Arguments& arguments) {
  const ops::Operation whole_job{.shared_options = with_job_options({})};
  const ops::OptionValues values = arguments.values_for(whole_job);
  batch::Job job;
  job.stages = std::move(stages);
  job.outputs = outputs_of(values, job.stages.back());
  job.compression = static_cast<io::Compression>(*values.choice("--compression"));
  if (const auto chunks = values.text("--chunks")) job.chunks = ops::parse_size(*chunks, "--chunks");
  job.header = !values.has("--no-header");
  job.force = values.has("--force");
  job.batch = batch_options_of(values);

  job.device = device_of(values);
  const auto threads = values.integer("--threads");
  job.threads = std::min(threads ? static_cast<int>(*threads) : batch::available_threads(), most_threads());
  job.max_memory = memory_of(values, "--max-memory").value_or(job.max_memory);
  job.max_gpu_memory = memory_of(values, "--max-gpu-memory");
  job.quiet = values.has("--quiet");
  job.time = values.has("--time");
  job.explain = values.has("--explain");

  job.inputs = bind_inputs(arguments, job.stages);
  if (const auto extent = values.choice("--extent"); extent && job.inputs.size() > 1)
    job.extent = static_cast<io::Extent>(*extent);
  job.other_inputs = arguments.files_read;
  return batch::run_job(job);
}

}  // namespace sumac::cli
