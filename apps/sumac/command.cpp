#include "command.hpp"

#include <algorithm>

#include "job_options.hpp"
#include "sumac/io/output.hpp"

namespace sumac::cli {
namespace {

Command command_of(const ops::Operation& operation) {
  Command command{operation};
  command.shared_options = with_job_options(operation.shared_options);
  if (operation.gives_text) {
    std::erase(command.shared_options, &kOutputOptions);
    command.own_options.options.push_back(kOutputOption);
  }
  return command;
}

}  // namespace

const About kAbout = {SUMAC_VERSION, SUMAC_SUMMARY, "sumac COMMAND [INPUT...] [OPTIONS]",
                      "0 done; 1 an input, output or device failed; 2 the command line is wrong"};

std::string Command::usage() const {
  std::string text = fmt::format("sumac {}", name);
  for (const std::string_view part : {script, operands}) {
    if (!part.empty()) text += fmt::format(" {}", part);
  }
  return shared_options.empty() && own_options.options.empty() ? text : text + " [OPTIONS]";
}

std::span<const Command> all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all(ops::all_operations().size());
    std::ranges::transform(ops::all_operations(), all.begin(), command_of);
    all.insert(all.end(), {run_command(), devices_command()});
    return all;
  }();
  return commands;
}

const Command& command_named(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  if (found == all_commands().end()) throw UsageError("there is no command '{}'; see 'sumac --help'", name);
  return *found;
}

void print(std::string_view text) {
  io::Output out("-");
  out.write(text);
  out.commit();
}

}  // namespace sumac::cli
