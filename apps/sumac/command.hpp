// The program's commands: the operations with the options of a job added, and two of its own. The parser, the help,
// the manual page and the shells' completions are made from them.
#pragma once

#include <span>
#include <string_view>

#include "arguments.hpp"

namespace sumac::cli {

struct Command : ops::Operation {
  /// In place of `set_up`, for a command that is no operation. It says whether all went well.
  bool (*act)(Arguments&) = nullptr;

  /// As in "sumac sat INPUT... [OPTIONS]".
  std::string usage() const;
};

/// What is said of the program as a whole.
struct About {
  std::string_view version;
  std::string_view summary;
  std::string_view usage;
  std::string_view exit_status;
};
extern const About kAbout;

std::span<const Command> all_commands();
/// Throws UsageError if there is none.
const Command& command_named(std::string_view name);

/// Stdout, with the manners of any other output.
void print(std::string_view text);

Command devices_command();
Command run_command();

}  // namespace sumac::cli
