#include "arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sumac/io/number_text.hpp"
#include "sumac/io/source.hpp"
#include "sumac/io/text.hpp"
#include "sumac/lang/expression.hpp"

namespace sumac::cli {

std::vector<std::string> Arguments::all(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  return all(option).back();
}

std::optional<i64> Arguments::integer(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  if (const auto value = io::parse_integer(*text(option))) return value;
  reject(option, *text(option), "a whole number");
}

std::optional<f64> Arguments::number(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  if (const auto value = io::parse_number(*text(option))) return value;
  reject(option, *text(option), "a number");
}

std::vector<f64> Arguments::numbers(std::string_view option, std::optional<std::size_t> count) const {
  std::vector<f64> values;
  if (!has(option)) return values;
  const std::vector<std::string> parts = split_at(',', *text(option));
  for (const std::string& part : parts) {
    if (const auto value = io::parse_number(part); value && std::isfinite(*value)) values.push_back(*value);
  }
  if (values.size() != parts.size() || values.size() != count.value_or(values.size()))
    reject(option, *text(option),
           fmt::format("{}numbers, separated by commas", count ? fmt::format("{} ", *count) : ""));
  return values;
}

std::optional<std::size_t> Arguments::choice(std::string_view option,
                                             std::initializer_list<std::string_view> choices) const {
  if (!has(option)) return std::nullopt;
  const auto* chosen = std::ranges::find(choices, *text(option));
  if (chosen == choices.end())
    reject(option, *text(option),
           fmt::format("{} {}", choices.size() == 1 ? "only" : "one of", fmt::join(choices, ", ")));
  return chosen - choices.begin();
}

void Arguments::forbid_together(std::string_view first, std::string_view second) const {
  if (has(first) && has(second)) throw UsageError("{} and {} do not go together; leave one out", first, second);
}

std::string Arguments::read_script(const std::string& script_or_file) {
  if (!script_or_file.starts_with('@')) return script_or_file;
  return std::string(io::load_source(files_read.emplace_back(script_or_file.substr(1))).text());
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

}  // namespace sumac::cli
