// The expression language: text to graph.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sumac/graph/graph.hpp"
#include "sumac/graph/literal.hpp"

namespace sumac {

/// What the names in an expression stand for.
struct Scope {
  /// By canonical_name().
  std::map<std::string, Channels> inputs;
  /// The input whose geometry results take, if it has their size.
  std::string first_input = "a";
  std::map<std::string, Literal> constants;
  /// The extent, where there is no input to give it.
  std::optional<Shape> size;
  /// By default 8 in 2D and 26 in 3D.
  std::optional<int> connectivity;
  Periodic periodic{};
  /// If there are any, the expression is a test on the rows of a list, and these take the place of inputs and
  /// positions.
  std::map<std::string, Value> columns = {};

  Neighbourhood neighbourhood(const Shape& shape) const {
    return {connectivity.value_or(shape.is_volume() ? 26 : 8), periodic};
  }

  /// The shape that the inputs and `size` share, if there are any. Throws an Error that names two that disagree, in
  /// size or in data window.
  std::optional<Shape> extent() const;
  /// A result as an image of that extent, with the inputs' geometry. It stays as it is if there is no extent.
  Channels as_whole_image(const Channels& result) const;
};

/// A single capital letter before X names the same input as the small one.
std::string canonical_name(const std::string& name);
/// Whether `name` has the form of a name: a letter or underscore, then those or digits.
bool is_identifier(const std::string& name);
/// Whether the language gives `name` a value of its own, as it does x, width and pi.
bool is_builtin_value(const std::string& name);
/// Whether it does so unless the user has given one, as it does xspacing.
bool has_default_value(const std::string& name);

struct Syntax;

class Expression {
 public:
  /// Parses. All that can be found wrong without the inputs is a UsageError that shows the line and a caret.
  explicit Expression(std::string text);

  /// The canonical names that it reads and does not define, in order of first use.
  std::vector<std::string> free_names() const;
  /// Whether one of its statements gives this name a value.
  bool defines(const std::string& name) const;
  /// Throws the UsageError for the first free name that is not among `known`, and suggests the nearest.
  void require_names(const std::vector<std::string>& known) const;

  /// Adds it to the graph. Unless the result is a number it is a whole image. A name that the scope lacks may be
  /// defined by one of the `others`; the first that does counts.
  Channels build(Graph& graph, const Scope& scope, std::span<const Expression> others = {}) const;

 private:
  class Builder;

  std::shared_ptr<const Syntax> syntax_;
};

}  // namespace sumac
