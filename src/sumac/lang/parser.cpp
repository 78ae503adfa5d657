#include <map>

#include "sumac/lang/expression.hpp"
#include "sumac/lang/functions.hpp"
#include "sumac/lang/lexer.hpp"
#include "sumac/lang/syntax.hpp"

namespace sumac {
namespace {

constexpr int kEquality = 3;
constexpr int kOrder = 4;

/// How tightly a left-associative operator binds; 0 for any other token.
int precedence_of(const Token& token) {
  static const std::map<std::string_view, int> kLevels = {
      {"||", 1},      {"&&", 2}, {"==", kEquality}, {"!=", kEquality}, {"<", kOrder}, {"<=", kOrder}, {">", kOrder},
      {">=", kOrder}, {"+", 5},  {"-", 5},          {"*", 6},          {"/", 6},      {"%", 6}};
  const auto level = kLevels.find(token.text);
  return token.kind == Token::Kind::Symbol && level != kLevels.end() ? level->second : 0;
}

/// For the habits of other languages; empty for any other token.
std::string advice_for(const Token& token) {
  static const std::map<std::string_view, std::string> kAdvice = {{"=", "; to compare, write '=='"},
                                                                  {"and", "; write '&&'"},
                                                                  {"or", "; write '||'"},
                                                                  {"not", "; write '!'"},
                                                                  {"if", "; write c ? e1 : e2"},
                                                                  {"where", "; write c ? e1 : e2"}};
  const auto advice = kAdvice.find(token.text);
  return advice == kAdvice.end() ? "" : advice->second;
}

std::string unknown_function(const Token& token) {
  std::string advice = advice_for(token);
  if (advice.empty()) advice = suggestion(token.text, function_names());
  return fmt::format("unknown function '{}'{}", token.text,
                     advice.empty() ? "; 'sumac calc --help' lists them" : advice);
}

class Parser {
 public:
  explicit Parser(Syntax& syntax) : syntax_(syntax), tokens_(tokenize(syntax.text)) {}

  void parse_statements() {
    while (peek().kind == Token::Kind::Name && tokens_[next_ + 1].text == "=") {
      const Token name = take();
      const Token sign = take();
      const int value = expression();
      syntax_.variables[std::string(name.text)] = value;
      const bool has_semicolon = accept(";");
      if (peek().kind == Token::Kind::End)
        fail(sign, "the expression ends with an assignment and has no result; to compare, write '=='");
      if (!has_semicolon) fail(peek(), "expected an operator, or ';' to end the statement");
    }
    syntax_.result = expression();
    const bool has_semicolon = accept(";");
    if (peek().kind == Token::Kind::End) return;
    if (has_semicolon)
      fail(peek(), "only the last statement may be a bare expression; give the one before this a name");
    if (peek().text == "=") fail(peek(), "only a name can be assigned to; to compare, write '=='");
    fail(peek(), "expected an operator" + advice_for(peek()));
  }

 private:
  const Token& peek() const { return tokens_[next_]; }
  const Token& take() { return tokens_[next_++]; }

  bool accept(std::string_view symbol) {
    const bool found = peek().kind == Token::Kind::Symbol && peek().text == symbol;
    next_ += found ? 1 : 0;
    return found;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(peek(), fmt::format("expected '{}'{}", symbol, advice_for(peek())));
  }

  [[noreturn]] void fail(const Token& token, std::string_view message) const {
    fail_at(syntax_.text, token.at, message);
  }

  int add(Phrase::Kind kind, const Token& token, std::vector<int> operands = {}, std::string name = {}) {
    syntax_.phrases.push_back({kind, token.at, std::move(operands), token.number, std::move(name), nullptr});
    return static_cast<int>(syntax_.phrases.size()) - 1;
  }

  int call(const Token& token, std::vector<int> operands) {
    const Function* function = find_function(token.text, operands.size());
    if (function == nullptr) fail(token, fmt::format("wrong number of arguments; write {}", usage_of(token.text)));
    const int phrase = add(Phrase::Kind::Call, token, std::move(operands));
    syntax_.phrases.back().function = function;
    return phrase;
  }

  /// Every recursion passes through here, which bounds the stack.
  int nested(int (Parser::*rule)()) {
    if (++depth_ > kMostNesting) fail(peek(), fmt::format("the expression is nested over {} deep", kMostNesting));
    const int phrase = (this->*rule)();
    --depth_;
    return phrase;
  }

  int expression() {
    const int condition = binary(1);
    const Token mark = peek();
    if (!accept("?")) return condition;
    const int if_true = nested(&Parser::expression);
    expect(":");
    const int if_false = nested(&Parser::expression);
    return call(mark, {condition, if_true, if_false});
  }

  int binary(int weakest) {
    int left = unary();
    for (int level = 0; (level = precedence_of(peek())) >= weakest;) {
      const Token sign = take();
      const int right = binary(level + 1);
      left = call(sign, {left, right});
      // C would compare the first result with the third value, which is never what is meant.
      if ((level == kOrder || level == kEquality) && precedence_of(peek()) == level) {
        fail(peek(), "comparisons do not chain; join them with '&&', as in 0 < a && a < 1");
      }
    }
    return left;
  }

  int unary() {
    const Token sign = peek();
    if (accept("+")) return nested(&Parser::unary);
    if (accept("-") || accept("!")) return call(sign, {nested(&Parser::unary)});
    const int base = selections(primary());
    const Token caret = peek();
    return accept("^") ? call(caret, {base, nested(&Parser::unary)}) : base;
  }

  int selections(int image) {
    while (true) {
      if (accept("[")) {
        image = subscript(image);
      } else if (peek().text == ".") {
        image = channel(image);
      } else {
        return image;
      }
    }
  }

  int channel(int image) {
    const Token first = tokens_[next_ + 1];
    std::string path;
    while (accept(".")) {
      if (peek().kind != Token::Kind::Name) fail(peek(), "expected a channel's name; for its number, write a[0]");
      path += path.empty() ? "" : ".";
      path += take().text;
    }
    return add(Phrase::Kind::Channel, first, {image}, path);
  }

  int subscript(int image) {
    const Token start = peek();
    std::vector<int> operands{image,
                              start.text == ":" ? add(Phrase::Kind::Number, start) : nested(&Parser::expression)};
    const bool is_slice = accept(":");
    if (is_slice && peek().text != "]") operands.push_back(nested(&Parser::expression));
    expect("]");
    return add(is_slice ? Phrase::Kind::Slice : Phrase::Kind::Index, start, std::move(operands));
  }

  std::vector<int> list_until(std::string_view closer) {
    std::vector<int> items;
    do {
      items.push_back(nested(&Parser::expression));
    } while (accept(","));
    expect(closer);
    return items;
  }

  int primary() {
    const Token token = peek();
    if (token.kind == Token::Kind::Number) return add(Phrase::Kind::Number, take());
    if (token.kind == Token::Kind::Name) return name_or_call(take());
    if (accept("[")) return add(Phrase::Kind::Join, token, list_until("]"));
    if (!accept("("))
      fail(token,
           token.kind == Token::Kind::End ? "the expression ends where a value is expected" : "expected a value");
    const int inner = nested(&Parser::expression);
    expect(")");
    return inner;
  }

  int name_or_call(const Token& token) {
    const std::string name(token.text);
    if (accept("(")) {
      if (usage_of(name).empty()) fail(token, unknown_function(token));
      return call(token, accept(")") ? std::vector<int>{} : list_until(")"));
    }
    for (const std::string& spelling : {name, canonical_name(name)}) {
      if (const auto variable = syntax_.variables.find(spelling); variable != syntax_.variables.end())
        return variable->second;
    }
    return add(Phrase::Kind::Name, token, {}, name);
  }

  Syntax& syntax_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Syntax parse(std::string text) {
  if (text.size() > kMostExpressionBytes) {
    throw UsageError("the expression has {} bytes, which is over the limit of 64 KiB", text.size());
  }
  Syntax syntax{std::move(text), {}, 0, {}};
  Parser(syntax).parse_statements();
  return syntax;
}

}  // namespace sumac
