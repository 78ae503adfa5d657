// What an option is, and the values that it may have. Whatever is wrong throws UsageError.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::ops {

/// The kind of an option's value, and after it the type that OptionValue holds it in.
enum class Takes : u8 {
  Nothing,     ///< bool: it is a flag.
  Integer,     ///< i64
  Number,      ///< f64
  Numbers,     ///< std::vector<f64>
  Choice,      ///< std::string
  Text,        ///< std::string, which the option's reader checks.
  Expression,  ///< std::string, or InputName.
  InputFile,   ///< std::string
  InputImage,  ///< std::string: a path, which becomes one of the job's inputs.
  OutputFile,  ///< std::string
};

struct Option {
  /// As the program spells it, such as "--depth-scale". See respell() for other front ends.
  std::string_view name;
  Takes takes = Takes::Nothing;
  /// What its value is called in the help.
  std::string_view value = {};
  std::string_view help = {};
  /// As it would be typed. A default that depends on the image is told in `help` instead.
  std::string_view default_value = {};
  /// As in "one|two", unless `value` has that form itself. For Text they are only what a shell offers.
  std::string_view choices = {};
  /// The bounds of an Integer.
  i64 least = std::numeric_limits<i64>::min();
  i64 most = std::numeric_limits<i64>::max();
  /// How many Numbers, if that is fixed.
  std::optional<std::size_t> count = {};
  /// Whether each value has a label, as in NAME=EXPR.
  enum class Label : u8 { Never, Optional, Always };
  Label label = Label::Never;
  bool repeatable = false;
  /// Its short form, such as "-o".
  std::string_view alias = {};

  std::string help_with_default() const;
  std::vector<std::string_view> all_choices() const;
  /// The place of `word` among the choices.
  std::optional<std::size_t> place_of(std::string_view word) const;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;

  /// By name or alias.
  const Option* find(std::string_view name) const;
};

/// An input just as it is, in place of an expression.
struct InputName {
  std::string name;
};

using OptionValue = std::variant<bool, i64, f64, std::vector<f64>, std::string, InputName>;

/// One use of an option.
struct Setting {
  const Option* option = nullptr;
  OptionValue value;
  std::string label = {};
  /// The value as it was typed, if it was.
  std::string typed = {};
};

/// From the text that a user typed for the value.
Setting parse_setting(const Option& option, const std::string& text);
/// Refuses a value of the wrong kind, or beyond the option's choices, bounds or count.
void check_setting(const Setting& setting);

[[noreturn]] void reject(std::string_view option, std::string_view value, std::string_view expected);

/// The parts lose the blanks at their ends.
std::vector<std::string> split_at(char separator, std::string_view text);

struct Assignment {
  std::string name;
  std::string value;
};
/// Nothing unless `text` is NAME=VALUE, with a name that an expression could use.
std::optional<Assignment> parse_assignment(const std::string& text);
/// The canonical form of the name of an input or constant. Refuses those that the language has taken.
std::string variable_name(const std::string& name);

}  // namespace sumac::ops
