#include "command.hpp"

#include <algorithm>

#include "sumac/io/output.hpp"

namespace sumac::cli {

const About kAbout = {SUMAC_VERSION, SUMAC_SUMMARY, "sumac COMMAND [INPUT...] [OPTIONS]",
                      "0 done; 1 an input, output or device failed; 2 the command line is wrong"};

const Option* OptionGroup::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      options, [&](const Option& option) { return option.name == name || (!name.empty() && option.alias == name); });
  return found == options.end() ? nullptr : &*found;
}

std::string Command::usage() const {
  std::string text = fmt::format("sumac {}", name);
  for (const std::string_view part : {script, operands}) {
    if (!part.empty()) text += fmt::format(" {}", part);
  }
  return shared_options.empty() && own_options.options.empty() ? text : text + " [OPTIONS]";
}

std::vector<const OptionGroup*> Command::option_groups() const {
  std::vector<const OptionGroup*> groups = shared_options;
  groups.insert(groups.begin(), &own_options);
  return groups;
}

const Option* Command::find_option(std::string_view option) const {
  for (const OptionGroup* group : option_groups()) {
    if (const Option* found = group->find(option)) return found;
  }
  return nullptr;
}

std::span<const Command> all_commands() {
  static const std::vector<Command> commands = {
      sat_command(),     moments_command(), query_command(),   mask_command(), calc_command(),
      scan_command(),    split_command(),   normals_command(), run_command(),  info_command(),
      convert_command(), view_command(),    devices_command()};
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
