// A command line as it was typed, and the option values that it stands for. Whatever is wrong throws UsageError.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/ops/option_values.hpp"

namespace sumac::cli {

using ops::Assignment;
using ops::Option;
using ops::OptionGroup;
using ops::Takes;

struct Arguments {
  /// By long name, such as "--radius". A flag has one value, which means nothing.
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  /// The expression or pipeline of a command that takes one.
  std::string script;
  std::vector<std::string> operands;
  /// What read_script() and the command have read.
  std::vector<std::string> files_read;

  bool has(std::string_view option) const { return options.contains(option); }
  std::vector<std::string> all(std::string_view option) const;
  std::optional<std::string> text(std::string_view option) const;

  /// `script_or_file` itself, or for @FILE what the file holds.
  std::string read_script(const std::string& script_or_file);
  /// The script and the options, as far as `operation` takes them. It reads each @FILE among them.
  ops::OptionValues values_for(const ops::Operation& operation);
};

}  // namespace sumac::cli
