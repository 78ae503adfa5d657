#include "sumac/lang/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "sumac/lang/syntax.hpp"

namespace sumac {
namespace {

using namespace std::string_view_literals;

constexpr std::array kSymbols = {"<="sv, ">="sv, "=="sv, "!="sv, "&&"sv, "||"sv, "+"sv, "-"sv, "*"sv,
                                 "/"sv,  "%"sv,  "^"sv,  "<"sv,  ">"sv,  "!"sv,  "?"sv, ":"sv, "("sv,
                                 ")"sv,  "["sv,  "]"sv,  ","sv,  ";"sv,  "="sv,  "."sv};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

Token number_at(std::string_view text, std::size_t at) {
  Token token{Token::Kind::Number, {}, at, 0};
  const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), token.number.rounded);
  if (error != std::errc{}) fail_at(text, at, "this number is beyond the range of f64");
  token.text = {text.data() + at, end};
  token.number = Literal::typed(token.text, token.number.rounded);
  const std::size_t next = at + token.text.size();
  if (next < text.size() && (is_letter(text[next]) || text[next] == '.')) {
    fail_at(text, next, "this is not part of a decimal number; to multiply, write '*'");
  }
  return token;
}

Token symbol_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("**")) fail_at(text, at, "a power is written '^'");
  const auto* symbol = std::ranges::find_if(kSymbols, [&](std::string_view one) { return rest.starts_with(one); });
  if (symbol != kSymbols.end()) return {Token::Kind::Symbol, *symbol, at, 0};
  if (rest[0] == '&' || rest[0] == '|')
    fail_at(text, at, fmt::format("unknown operator; did you mean '{0}{0}'?", rest[0]));
  fail_at(text, at, "this character has no meaning in an expression");
}

}  // namespace

std::size_t name_length(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return 0;
  return std::ranges::find_if(text, [](char c) { return !is_letter(c) && !is_digit(c); }) - text.begin();
}

std::vector<Token> tokenize(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::vector<Token> tokens;
  std::size_t at = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::size_t end_of_last = at;
  while ((at = text.find_first_not_of(" \t\r\n", at)) < text.size()) {
    if (text[at] == '#') {
      at = text.find_first_of("\r\n", at);
      continue;
    }
    if (const std::size_t length = name_length(text.substr(at))) {
      tokens.push_back({Token::Kind::Name, text.substr(at, length), at, 0});
    } else if (is_digit(text[at]) || (text[at] == '.' && at + 1 < text.size() && is_digit(text[at + 1]))) {
      tokens.push_back(number_at(text, at));
    } else {
      tokens.push_back(symbol_at(text, at));
    }
    end_of_last = at += tokens.back().text.size();
  }
  tokens.push_back({Token::Kind::End, {}, end_of_last, 0});
  return tokens;
}

}  // namespace sumac
