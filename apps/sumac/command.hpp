// Commands and their options as plain tables, from which the parser, the help, the manual page and the shells'
// completions are made.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "sumac/ops/stage.hpp"

namespace sumac::cli {

struct Option {
  std::string_view name;
  /// What its value is called in the help; empty for a flag.
  std::string_view value;
  std::string_view help;
  bool repeatable = false;
  /// Its short form, such as "-o".
  std::string_view alias = {};
  /// What a shell offers for its value, as in "one|two", unless `value` has that form itself.
  std::string_view suggestions = {};
};

inline constexpr bool kRepeatable = true;

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;

  const Option* find(std::string_view name) const;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  /// What its first operand is called, if that is an expression or a pipeline.
  std::string_view script = {};
  std::string_view operands = "INPUT...";
  std::string_view description;
  std::vector<std::string_view> examples;
  OptionGroup own_options = {"Options", {}};
  std::vector<const OptionGroup*> shared_options;
  /// A command has either of these. `act` says whether all went well.
  ops::Stage (*make_stage)(Arguments&) = nullptr;
  bool (*act)(Arguments&) = nullptr;

  /// As in "sumac sat INPUT... [OPTIONS]".
  std::string usage() const;
  /// Its own, then the shared ones.
  std::vector<const OptionGroup*> option_groups() const;
  const Option* find_option(std::string_view option) const;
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

Command calc_command();
Command convert_command();
Command devices_command();
Command info_command();
Command mask_command();
Command moments_command();
Command normals_command();
Command query_command();
Command run_command();
Command sat_command();
Command scan_command();
Command split_command();
Command view_command();

}  // namespace sumac::cli
