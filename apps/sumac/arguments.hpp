// A parsed command line, and its values in the types that commands need. Whatever is wrong throws UsageError.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::cli {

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
  std::optional<i64> integer(std::string_view option) const;
  std::optional<f64> number(std::string_view option) const;
  /// Finite, and separated by commas; empty if the option was not given.
  std::vector<f64> numbers(std::string_view option, std::optional<std::size_t> count = {}) const;
  /// The value's place among `choices`.
  std::optional<std::size_t> choice(std::string_view option, std::initializer_list<std::string_view> choices) const;
  void forbid_together(std::string_view first, std::string_view second) const;

  /// `script_or_file` itself, or for @FILE what the file holds.
  std::string read_script(const std::string& script_or_file);
};

[[noreturn]] void reject(std::string_view option, std::string_view value, std::string_view expected);

std::vector<std::string> split_at(char separator, std::string_view text);

struct Assignment {
  std::string name;
  std::string value;
};
/// Nothing unless `text` is NAME=VALUE, with a name that an expression could use.
std::optional<Assignment> parse_assignment(const std::string& text);
/// The canonical form of the name of an input or constant. Refuses those that the language has taken.
std::string variable_name(const std::string& name);

}  // namespace sumac::cli
