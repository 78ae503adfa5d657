#pragma once

#include <string_view>
#include <vector>

#include "sumac/graph/literal.hpp"

namespace sumac {

struct Token {
  enum class Kind : u8 { Number, Name, Symbol, End };

  Kind kind = Kind::End;
  std::string_view text;
  std::size_t at = 0;
  Literal number;
};

/// The last token is End. They refer to `text`.
std::vector<Token> tokenize(std::string_view text);

/// How many of the leading characters form a name.
std::size_t name_length(std::string_view text);

}  // namespace sumac
