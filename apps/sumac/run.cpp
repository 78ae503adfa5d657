#include <algorithm>

#include "inputs.hpp"
#include "job_options.hpp"
#include "jobs.hpp"
#include "parser.hpp"
#include "pipeline_text.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::cli {
namespace {

/// One stage as it was typed.
struct Typed {
  const Command* command;
  Arguments arguments;
  bool first;
  bool last;
};

[[noreturn]] void refuse(const Typed& stage, std::string_view option, std::string_view place) {
  throw UsageError("{} cannot be given to this '{}': it belongs to the {} stage; or use a shell pipe", option,
                   stage.command->name, place);
}

void add_option(Arguments& arguments, const Option& option, const std::vector<std::string>& values) {
  std::vector<std::string>& all = arguments.options[std::string(option.name)];
  if (!all.empty() && !option.repeatable && all != values)
    throw UsageError("{} is given twice with different values; give it once", option.name);
  all.insert(all.begin(), values.begin(), values.end());
}

/// What is given to `run` for expressions serves each stage that does not say otherwise, and what is given for the
/// result serves the last.
void hand_down(const Arguments& job, Typed& stage) {
  for (const auto& [name, values] : job.options) {
    const Option* option = stage.command->find_option(name);
    if (ops::result_options().find(name) != nullptr && stage.last) {
      if (option == nullptr) throw UsageError("{} does not apply to '{}', the last stage", name, stage.command->name);
      add_option(stage.arguments, *option, values);
    } else if (ops::expression_options().find(name) != nullptr && option != nullptr) {
      const bool inherits = stage.first || name != "--size";
      if (inherits && (option->repeatable || !stage.arguments.has(name))) add_option(stage.arguments, *option, values);
    }
  }
}

/// Returns the stage's --channels for the image that it gets from the stage before.
std::string hand_up_input_option(const Typed& stage, const Option& option, const std::string& value, Arguments& job) {
  if (stage.first || (option.repeatable && addressed(value).name != "a")) {
    if (std::ranges::count(job.all(option.name), value) == 0) add_option(job, option, {value});
    return {};
  }
  if (option.name != "--channels") refuse(stage, option.name, "first");
  return addressed(value).value;
}

/// Inputs, outputs and the like may be typed where a shell pipe has them, but they belong to the whole job.
void hand_up(const Typed& stage, ops::Stage& built, Arguments& job) {
  for (const auto& [name, values] : stage.arguments.options) {
    const Option& option = *stage.command->find_option(name);
    if (kInputOptions.find(name) != nullptr || name == "--files-from") {
      for (const std::string& value : values) built.channels += hand_up_input_option(stage, option, value, job);
    } else if (kOutputOptions.find(name) != nullptr || option.takes == Takes::OutputFile) {
      if (!stage.last) refuse(stage, name, "last");
      add_option(job, option, values);
    } else if (kBatchOptions.find(name) != nullptr || kDeviceOptions.find(name) != nullptr) {
      add_option(job, option, values);
    }
  }
  for (const std::string& operand : stage.arguments.operands) {
    const auto named = as_named_input(operand);
    if (!stage.first && operand == "-") continue;
    if (!stage.first && (!named || canonical_name(named->name) == "a"))
      throw UsageError("{}: only the first stage takes unnamed inputs; give it as NAME=PATH", operand);
    if (!named || std::ranges::count(job.operands, operand) == 0) job.operands.push_back(operand);
  }
  job.files_read.insert(job.files_read.end(), stage.arguments.files_read.begin(), stage.arguments.files_read.end());
}

bool run_pipeline(Arguments& job) {
  std::vector<ops::Stage> stages = stages_of_pipeline(job);
  return stages.empty() || run_stages(std::move(stages), job);
}

}  // namespace

std::vector<ops::Stage> stages_of_pipeline(Arguments& job) {
  const auto pipeline = split_pipeline(job.read_script(job.script));
  std::vector<ops::Stage> stages;
  for (const std::vector<std::string>& words : pipeline) {
    if (words.front() == "sumac") throw UsageError("leave the word sumac out of the pipeline, as in 'sat | info'");
    const Command& command = command_named(words.front());
    if (command.set_up == nullptr) throw UsageError("'{}' cannot be a stage of a pipeline", command.name);
    Typed stage{&command, parse(command, std::span(words).subspan(1)), stages.empty(), &words == &pipeline.back()};
    if (stage.arguments.has("--help")) {
      print(help_for(command));
      return {};
    }
    hand_down(job, stage);
    hand_up(stage, stages.emplace_back(stage_of(command, stage.arguments)), job);
  }
  return stages;
}

Command run_command() {
  return {{.name = "run",
           .summary = "Run a pipeline of commands in one process",
           .script = "PIPELINE",
           .description =
               "The pipeline is written as in a shell, without the word sumac; @FILE reads it from a file. Each\n"
               "command's a is the result of the one before, and all of them see the named inputs. The result equals\n"
               "the shell pipe's, but no image is copied in between. Only the last command may give a list of rows.",
           .examples =
               {R"(sumac run 'calc "a - dark" | moments --radius 3 | mask "a[2] > 9"' frames/ dark=d.tif -o hits.csv)",
                "sumac run @steps.txt scans/ -o 'clean/{stem}.png'"},
           .shared_options = with_job_options({&ops::expression_options(), &ops::result_options()})},
          run_pipeline};
}

}  // namespace sumac::cli
