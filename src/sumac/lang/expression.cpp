#include "sumac/lang/expression.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "sumac/core/placement.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/graph/rewrite.hpp"
#include "sumac/lang/functions.hpp"
#include "sumac/lang/lexer.hpp"
#include "sumac/lang/syntax.hpp"
#include "sumac/lang/terms.hpp"

namespace sumac {
namespace {

/// Each position and length stands at its axis's number.
const std::vector<std::string> kPositions = {"x", "y", "z", "index"};
const std::vector<std::string> kLengths = {"width", "height", "depth"};
const std::vector<std::string> kSpacings = {"xspacing", "yspacing", "zspacing"};
const std::vector<std::string> kOrigins = {"xorigin", "yorigin", "zorigin"};
const std::map<std::string, f64> kConstants = {{"pi", std::numbers::pi}, {"nan", NAN}, {"inf", INFINITY}};

/// Folds over neighbours multiply an expression's size, so the limit on its text does not bound its graph.
constexpr NodeId kMostNodes = 1 << 20;

std::optional<int> place_in(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()));
}

std::string unknown_name(const std::string& name, std::vector<std::string> known) {
  if (const std::string usage = usage_of(name); !usage.empty())
    return fmt::format("'{}' is a function; write {}", name, usage);
  known.insert(known.end(), kPositions.begin(), kPositions.end());
  known.insert(known.end(), kLengths.begin(), kLengths.end());
  known.insert(known.end(), kSpacings.begin(), kSpacings.end());
  known.insert(known.end(), kOrigins.begin(), kOrigins.end());
  for (const auto& [constant, value] : kConstants) known.push_back(constant);
  const std::string nearest = suggestion(name, known);
  if (!nearest.empty()) return fmt::format("unknown name '{}'{}", name, nearest);
  return fmt::format("unknown name '{0}'; give one more input, or {0}=PATH, or -D {0}=NUMBER", name);
}

std::vector<std::string> names_in(const Scope& scope) {
  std::vector<std::string> names;
  names.reserve(scope.inputs.size() + scope.constants.size());
  for (const auto& [input, image] : scope.inputs) names.push_back(input);
  for (const auto& [constant, value] : scope.constants) names.push_back(constant);
  return names;
}

std::optional<Channels> look_up(Graph& graph, const std::string& name, const Call& context) {
  const Scope& scope = context.scope;
  if (scope.columns.contains(name)) return single(scope.columns.at(name));
  if (const auto axis = place_in(kPositions, name); axis && scope.columns.empty())
    return single(position(graph, static_cast<Axis>(*axis), context.shape()));
  if (const auto axis = place_in(kLengths, name))
    return single(literal(graph, static_cast<f64>(context.shape()[*axis])));
  if (kConstants.contains(name)) return single(literal(graph, kConstants.at(name)));
  for (const std::string& spelling : {name, canonical_name(name)}) {
    if (scope.constants.contains(spelling)) return single(literal(graph, scope.constants.at(spelling)));
    if (scope.inputs.contains(spelling)) return scope.inputs.at(spelling);
  }
  return std::nullopt;
}

f64 spacing_along(int axis, const Scope& scope) {
  const auto first = scope.inputs.find(scope.first_input);
  if (first == scope.inputs.end()) return 1;
  const Geometry& geometry = first->second.geometry;
  if (const auto placement = placement_of(geometry, first->second.shape()); placement && axis < placement->axes)
    return std::sqrt(dot(placement->steps.at(axis), placement->steps.at(axis)));
  return axis < std::ssize(geometry.spacing) && std::isnormal(geometry.spacing[axis]) ? std::abs(geometry.spacing[axis])
                                                                                      : 1;
}

f64 origin_on(int coordinate, const Scope& scope) {
  const auto first = scope.inputs.find(scope.first_input);
  if (first == scope.inputs.end()) return 0;
  return placement_of(first->second.geometry, first->second.shape()).value_or(Placement{}).origin.at(coordinate);
}

void note_degrees(Graph& graph, const Scope& scope) {
  const auto first = scope.inputs.find(scope.first_input);
  if (first == scope.inputs.end() || !is_in_degrees(first->second.geometry)) return;
  graph.add_warning(first->second.source +
                    ": xspacing and yspacing are in degrees; for metres, multiply by 111195, and xspacing also by the "
                    "cosine of the latitude");
}

std::string unknown_column(const std::string& name, const Scope& scope) {
  std::vector<std::string> names;
  names.reserve(scope.columns.size());
  for (const auto& [column, values] : scope.columns) names.push_back(column);
  const std::string similar = suggestion(name, names);
  return fmt::format("there is no column '{}' among {}{}", name, fmt::join(names, ", "),
                     similar.empty() ? "; --with, --of and --emit add more" : similar);
}

/// The phrase that a statement gives to this name, or to one that differs only as A does from a.
std::optional<int> phrase_named(const Syntax& syntax, const std::string& name) {
  auto found = syntax.variables.find(name);
  if (found == syntax.variables.end())
    found = std::ranges::find(syntax.variables, name, [](const auto& entry) { return canonical_name(entry.first); });
  return found == syntax.variables.end() ? std::nullopt : std::optional(found->second);
}

Channels build_phrase(Graph& graph, const Phrase& phrase, const Call& call) {
  const auto channel_number = [&](std::size_t argument) {
    return whole_number(call.arguments[argument], "a channel's number");
  };
  switch (phrase.kind) {
    case Phrase::Kind::Number: return single(literal(graph, phrase.number));
    case Phrase::Kind::Name: break;
    case Phrase::Kind::Call: return phrase.function->build(call);
    case Phrase::Kind::Channel: return select_channel(call.arguments[0], phrase.name);
    case Phrase::Kind::Index: return select_channels(call.arguments[0], channel_number(1), channel_number(1) + 1);
    case Phrase::Kind::Slice:
      return select_channels(
          call.arguments[0], channel_number(1),
          call.arguments.size() > 2 ? channel_number(2) : static_cast<i64>(call.arguments[0].size()));
    case Phrase::Kind::Join: return join_channels(call.arguments);
  }
  throw std::logic_error("unknown phrase");
}

/// That of the first input, or else of any input, provided that it has the result's size.
Geometry geometry_for(const Shape& shape, const Scope& scope) {
  const auto first = scope.inputs.find(scope.first_input);
  if (first != scope.inputs.end() && first->second.shape() == shape) return first->second.geometry;
  for (const auto& [name, image] : scope.inputs) {
    if (image.shape() == shape) return image.geometry;
  }
  return {};
}

}  // namespace

std::optional<Shape> Scope::extent() const {
  std::optional<Shape> shared = size;
  std::string owner = "--size";
  for (const auto& [name, image] : inputs) {
    if (image.is_number()) continue;
    const Shape& shape = image.shape();
    if (shared && (shape.width != shared->width || shape.height != shared->height ||
                   (shape.is_volume() && shared->is_volume() && shape.depth != shared->depth))) {
      throw Error("{} is {} but {} is {}; the sizes must be equal (--crop takes the same part of each)", owner,
                  to_string(*shared), image.source, to_string(shape));
    }
    if (!shared || shape.depth > shared->depth) {
      shared = shape;
      owner = image.source;
    }
  }
  for (auto one = inputs.begin(); one != inputs.end(); ++one) {
    for (auto other = std::next(one); other != inputs.end(); ++other)
      require_same_window(one->second.info(), other->second.info());
  }
  return shared;
}

Channels Scope::as_whole_image(const Channels& result) const {
  const std::optional<Shape> shape = extent();
  if (!shape) return result;
  Channels image = spread(result, *shape);
  image.geometry = geometry_for(*shape, *this);
  return image;
}

std::string canonical_name(const std::string& name) {
  // X, Y and Z stay apart from the positions.
  const bool is_capital = name.size() == 1 && name[0] >= 'A' && name[0] < 'X';
  return is_capital ? std::string(1, static_cast<char>(name[0] - 'A' + 'a')) : name;
}

bool is_identifier(const std::string& name) { return !name.empty() && name_length(name) == name.size(); }

bool is_builtin_value(const std::string& name) {
  return place_in(kPositions, name) || place_in(kLengths, name) || kConstants.contains(name);
}

bool has_default_value(const std::string& name) { return place_in(kSpacings, name) || place_in(kOrigins, name); }

Expression::Expression(std::string text) : syntax_(std::make_shared<Syntax>(parse(std::move(text)))) {}

std::vector<std::string> Expression::free_names() const {
  std::vector<std::string> names;
  for (const Phrase& phrase : syntax_->phrases) {
    if (phrase.kind != Phrase::Kind::Name || is_builtin_value(phrase.name)) continue;
    const std::string name = canonical_name(phrase.name);
    if (!place_in(names, name)) names.push_back(name);
  }
  return names;
}

bool Expression::defines(const std::string& name) const { return phrase_named(*syntax_, name).has_value(); }

void Expression::require_names(const std::vector<std::string>& known) const {
  for (const Phrase& phrase : syntax_->phrases) {
    if (phrase.kind != Phrase::Kind::Name || is_builtin_value(phrase.name)) continue;
    if (has_default_value(phrase.name) || place_in(known, phrase.name) || place_in(known, canonical_name(phrase.name)))
      continue;
    std::vector<std::string> candidates = known;
    for (const auto& [variable, value] : syntax_->variables) candidates.push_back(variable);
    fail_at(syntax_->text, phrase.at, unknown_name(phrase.name, candidates));
  }
}

/// Builds the phrases of several expressions, each once, and those of the others only if they are asked for.
class Expression::Builder {
 public:
  Builder(Graph& graph, const Scope& scope, const Expression& own, std::span<const Expression> others)
      : graph_(graph), scope_(scope), extent_(scope.extent()) {
    for (const Expression& other : others) texts_.push_back({other.syntax_.get()});
    texts_.push_back({own.syntax_.get()});
  }

  Channels result() {
    Text& own = texts_.back();
    for (int phrase = 0; phrase < std::ssize(own.syntax->phrases); ++phrase) build(own, phrase);
    return own.built.at(own.syntax->result);
  }

 private:
  struct Text {
    const Syntax* syntax;
    std::map<int, Channels> built = {};
    /// Names that are being looked up in another text.
    std::set<int> waiting = {};
  };

  const Channels& build(Text& text, int root) {
    const std::vector<Phrase>& phrases = text.syntax->phrases;
    const auto unbuilt_operands = [&](int id) {
      return text.built.contains(id) ? std::span<const int>() : phrases[id].operands;
    };
    for (const int id : walk_down(root, unbuilt_operands)) {
      if (text.built.contains(id)) continue;
      const Phrase& phrase = phrases[id];
      std::vector<Channels> arguments;
      arguments.reserve(phrase.operands.size());
      for (const int operand : phrase.operands) arguments.push_back(text.built.at(operand));
      std::optional<Channels> value;
      try {
        const Call call{scope_, extent_, arguments};
        value =
            phrase.kind == Phrase::Kind::Name ? look_up(graph_, phrase.name, call) : build_phrase(graph_, phrase, call);
        if (graph_.size() > kMostNodes) throw UsageError("the expression needs over {} operations", kMostNodes);
      } catch (const UsageError& error) {
        fail_at(text.syntax->text, phrase.at, error.what());
      }
      text.built[id] = value ? *value : shared(text, id);
    }
    return text.built.at(root);
  }

  Channels shared(Text& text, int id) {
    const Phrase& name = text.syntax->phrases[id];
    if (!text.waiting.insert(id).second)
      fail_at(text.syntax->text, name.at, fmt::format("'{}' is defined in terms of itself", name.name));
    for (Text& other : texts_) {
      const std::optional<int> phrase =
          &other == &text ? std::nullopt : phrase_named(*other.syntax, canonical_name(name.name));
      if (phrase) return build(other, *phrase);
    }
    if (const auto axis = place_in(kSpacings, name.name)) {
      note_degrees(graph_, scope_);
      return single(literal(graph_, spacing_along(*axis, scope_)));
    }
    // A map's coordinates have more digits than f32 holds.
    if (const auto axis = place_in(kOrigins, name.name))
      return single(constant(graph_, origin_on(*axis, scope_), DType::F64));
    std::vector<std::string> known = names_in(scope_);
    for (const auto& [variable, value] : text.syntax->variables) known.push_back(variable);
    fail_at(text.syntax->text, name.at,
            scope_.columns.empty() ? unknown_name(name.name, known) : unknown_column(name.name, scope_));
  }

  Graph& graph_;
  const Scope& scope_;
  std::optional<Shape> extent_;
  std::vector<Text> texts_;
};

Channels Expression::build(Graph& graph, const Scope& scope, std::span<const Expression> others) const {
  Channels result = Builder(graph, scope, *this, others).result();
  if (awaits_fold(result)) {
    const auto last = std::find_if(syntax_->phrases.rbegin(), syntax_->phrases.rend(), [](const Phrase& phrase) {
      return phrase.function != nullptr && phrase.function->name() == "around";
    });
    fail_at(syntax_->text, last->at, "around() must be inside one of any, all, count, sum, mean, min and max");
  }
  if (result.names.empty()) result.names = picture_channel_names(result.size());
  drop_common_layer(result.names);
  return result.is_number() || !scope.columns.empty() ? result : scope.as_whole_image(result);
}

}  // namespace sumac
