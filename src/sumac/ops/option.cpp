#include "sumac/ops/option.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"
#include "sumac/lang/expression.hpp"

namespace sumac::ops {
namespace {

std::string_view choices_of(const Option& option) { return option.choices.empty() ? option.value : option.choices; }

std::string one_of(const Option& option) {
  const std::vector<std::string_view> choices = option.all_choices();
  return fmt::format("{} {}", choices.size() == 1 ? "only" : "one of", fmt::join(choices, ", "));
}

/// What ends the sentence "--option takes".
std::string expected_by(const Option& option) {
  if (option.label != Option::Label::Never) return std::string(option.value);
  switch (option.takes) {
    case Takes::Nothing: return "no value";
    case Takes::Integer:
      if (!option.choices.empty()) return one_of(option);
      if (option.most != Option().most) return fmt::format("a whole number from {} to {}", option.least, option.most);
      return option.least == Option().least ? "a whole number" : fmt::format("a whole number from {}", option.least);
    case Takes::Number: return "a number";
    case Takes::Numbers:
      return fmt::format("{}numbers, separated by commas", option.count ? fmt::format("{} ", *option.count) : "");
    case Takes::Choice: return one_of(option);
    default: return std::string(option.value);
  }
}

std::optional<OptionValue> parse_numbers(const std::string& text) {
  std::vector<f64> numbers;
  for (const std::string& part : split_at(',', text)) {
    numbers.push_back(io::parse_number(part).value_or(NAN));
    if (!std::isfinite(numbers.back())) return std::nullopt;
  }
  return numbers;
}

std::optional<OptionValue> parse_value(Takes takes, const std::string& text) {
  switch (takes) {
    case Takes::Nothing: return true;
    case Takes::Integer: return io::parse_integer(text);
    case Takes::Number: return io::parse_number(text);
    case Takes::Numbers: return parse_numbers(text);
    default: return text;
  }
}

bool allows(const Option& option, const OptionValue& value) {
  const auto* integer = std::get_if<i64>(&value);
  const auto* numbers = std::get_if<std::vector<f64>>(&value);
  const auto* text = std::get_if<std::string>(&value);
  switch (option.takes) {
    case Takes::Nothing: return std::holds_alternative<bool>(value);
    case Takes::Integer:
      return integer != nullptr && *integer >= option.least && *integer <= option.most &&
             (option.choices.empty() || option.place_of(std::to_string(*integer)));
    case Takes::Number: return std::holds_alternative<f64>(value);
    case Takes::Numbers: return numbers != nullptr && numbers->size() == option.count.value_or(numbers->size());
    case Takes::Choice: return text != nullptr && option.place_of(*text);
    case Takes::Expression: return text != nullptr || std::holds_alternative<InputName>(value);
    default: return text != nullptr;
  }
}

/// Where a label is optional, "a==1" is a comparison, and "m=a>1; label(m)" starts with a statement. What follows a
/// label is an expression by itself.
bool is_label(const Assignment& parts) try {
  if (!parts.value.starts_with('@')) Expression{parts.value};
  return true;
} catch (const UsageError&) {
  return !parts.value.starts_with('=') && parts.value.find(';') == std::string::npos;
}

struct Shown {
  std::string operator()(const std::vector<f64>& numbers) const { return io::join_numbers(numbers, ","); }
  std::string operator()(const std::string& text) const { return fmt::format("'{}'", text); }
  std::string operator()(const InputName&) const { return "an image"; }
  std::string operator()(const auto& number) const { return fmt::to_string(number); }
};

}  // namespace

std::string Option::help_with_default() const {
  return default_value.empty() ? std::string(help) : fmt::format("{} (default: {})", help, default_value);
}

std::vector<std::string_view> Option::all_choices() const { return io::split(choices_of(*this), '|'); }

std::optional<std::size_t> Option::place_of(std::string_view word) const {
  std::string_view rest = choices_of(*this);
  for (std::size_t place = 0; !rest.empty(); ++place) {
    if (io::take_word(rest, "|") == word) return place;
  }
  return std::nullopt;
}

const Option* OptionGroup::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      options, [&](const Option& option) { return option.name == name || (!name.empty() && option.alias == name); });
  return found == options.end() ? nullptr : &*found;
}

Setting parse_setting(const Option& option, const std::string& text) {
  std::optional<Assignment> parts = option.label == Option::Label::Never ? std::nullopt : parse_assignment(text);
  if (option.label != Option::Label::Always && (!parts || !is_label(*parts))) parts = {"", text};
  const std::optional<OptionValue> value = parts ? parse_value(option.takes, parts->value) : std::nullopt;
  if (!value) reject(option.name, text, expected_by(option));
  return {&option, *value, parts->name, parts->value};
}

void check_setting(const Setting& setting) {
  const Option& option = *setting.option;
  if (!allows(option, setting.value))
    throw UsageError("{} takes {}, not {}", option.name, expected_by(option), std::visit(Shown(), setting.value));
}

void reject(std::string_view option, std::string_view value, std::string_view expected) {
  throw UsageError("{} takes {}, not '{}'", option, expected, value);
}

std::vector<std::string> split_at(char separator, std::string_view text) {
  std::vector<std::string> parts;
  for (const std::string_view part : io::split(text, separator)) parts.emplace_back(io::trim(part));
  return parts;
}

std::optional<Assignment> parse_assignment(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || !is_identifier(text.substr(0, equals))) return std::nullopt;
  return Assignment{text.substr(0, equals), text.substr(equals + 1)};
}

std::string variable_name(const std::string& name) {
  std::string canonical = canonical_name(name);
  if (is_builtin_value(canonical))
    throw UsageError("'{}' already has a meaning in expressions; choose another name", name);
  return canonical;
}

}  // namespace sumac::ops
