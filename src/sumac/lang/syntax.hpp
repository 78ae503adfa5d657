// A parsed expression, and the messages that point into its text.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/graph/literal.hpp"

namespace sumac {

inline constexpr std::size_t kMostExpressionBytes = std::size_t{64} << 10U;
inline constexpr int kMostNesting = 200;

struct Function;

struct Phrase {
  enum class Kind : u8 {
    Number,
    Name,     ///< One that no statement defines: an input, a constant or a built-in value.
    Call,     ///< Of a function or an operator.
    Channel,  ///< The first operand's channel or layer `name`.
    Index,    ///< The first operand's channel at the second.
    Slice,    ///< The first operand's channels from the second up to the third, or to the end.
    Join,     ///< The operands' channels as one image.
  };

  Kind kind = Kind::Number;
  /// Where in the text an error about it points.
  std::size_t at = 0;
  std::vector<int> operands;
  Literal number;
  std::string name;
  const Function* function = nullptr;
};

/// Operands come before their users, and a variable is simply the phrase that it was given. So nothing recurses.
struct Syntax {
  std::string text;
  std::vector<Phrase> phrases;
  int result = 0;
  /// The phrase that each statement's name was last given.
  std::map<std::string, int> variables;
};

Syntax parse(std::string text);

/// Throws a UsageError: the message, then the line that holds `at`, then a caret.
[[noreturn]] void fail_at(std::string_view text, std::size_t at, std::string_view message);

/// "; did you mean 'x'?" if a candidate is close to `name`, else nothing.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace sumac
