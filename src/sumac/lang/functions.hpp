// The one table of the language's operators and functions.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sumac/lang/expression.hpp"

namespace sumac {

struct Call {
  const Scope& scope;
  std::optional<Shape> extent;
  std::span<const Channels> arguments;

  /// Throws UsageError if there is none.
  Shape shape() const;
};

struct Function {
  /// Such as "atan2(y, x)"; an operator's is its symbol.
  std::string usage;
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  /// A UsageError that it throws gets the line and a caret added.
  std::function<Channels(const Call&)> build;

  std::string_view name() const { return std::string_view(usage).substr(0, usage.find('(')); }
};

/// Null if no function of this name takes that many arguments.
const Function* find_function(std::string_view name, std::size_t arguments);
/// Every way to call `name`; empty if it is unknown.
std::string usage_of(std::string_view name);
std::vector<std::string> function_names();

/// The argument as a constant. `role` names it in the error.
f64 constant_number(const Channels& argument, std::string_view role);
i64 whole_number(const Channels& argument, std::string_view role);

}  // namespace sumac
