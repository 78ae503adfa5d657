// The functions that give expressions. Each only hands its arguments to the language or to a builder of the graph.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sumac/api/cpp/term.hpp"
#include "sumac/api/cpp/work.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/graph/neighbours.hpp"
#include "sumac/graph/normals.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/graph/tables.hpp"
#include "sumac/graph/windows.hpp"
#include "sumac/lang/expression.hpp"

namespace sumac::v1 {
namespace {

/// As a stage of a pipeline takes the one before it.
Expression stage(const Expression& image, const std::function<Channels(const Channels&)>& build) {
  return Term::make_expression({image}, [=](Graph&, auto operands) { return build(as_image(operands[0])); });
}

Expression window(const char* function, const char* arguments, const std::vector<Expression>& images, Radius radius) {
  return calc(fmt::format("{}({}, {}, {}, {})", function, arguments, radius.x, radius.y, radius.z), images);
}

}  // namespace

Expression calc(const std::string& text, const std::vector<Expression>& operands, const CalcOptions& options) {
  if (options.connectivity && std::ranges::count(kConnectivities, *options.connectivity) == 0)
    throw UsageError("connectivity is one of {}, not {}", fmt::join(kConnectivities, ", "), *options.connectivity);
  std::vector<std::string> names;
  for (char letter = 'a'; names.size() < operands.size(); ++letter) {
    if (is_builtin_value(names.emplace_back(1, letter)))
      throw UsageError("calc takes at most {} operands, but {} were given", names.size() - 1, operands.size());
  }
  const sumac::Expression parsed(text);
  parsed.require_names(names);
  return Term::make_expression(operands, [=](Graph& graph, std::span<const Channels> built) {
    Scope scope;
    scope.connectivity = options.connectivity;
    scope.periodic = options.periodic;
    for (std::size_t i = 0; i < built.size(); ++i) scope.inputs[names[i]] = built[i];
    return parsed.build(graph, scope);
  });
}

Expression convert(const Expression& image, Type type) {
  return Term::make_expression(
      {image}, [=](Graph&, auto operands) { return narrow(operands[0], inner(type), Narrowing::Requested); });
}

Expression boxsum(const Expression& image, Radius radius) { return window("boxsum", "a", {image}, radius); }
Expression boxmean(const Expression& image, Radius radius) { return window("boxmean", "a", {image}, radius); }
Expression boxvar(const Expression& image, Radius radius) { return window("boxvar", "a", {image}, radius); }
Expression boxstd(const Expression& image, Radius radius) { return window("boxstd", "a", {image}, radius); }
Expression boxmin(const Expression& image, Radius radius) { return window("boxmin", "a", {image}, radius); }
Expression boxmax(const Expression& image, Radius radius) { return window("boxmax", "a", {image}, radius); }
Expression boxcov(const Expression& first, const Expression& second, Radius radius) {
  return window("boxcov", "a, b", {first, second}, radius);
}

Expression sat(const Expression& image, const SatOptions& options) {
  const TableOptions table{options.pad, options.type ? std::optional(inner(*options.type)) : std::nullopt, {}};
  return stage(image, [=](const Channels& input) { return sumac::sat(input, table); });
}

Expression moments(const Expression& image, const MomentsOptions& options) {
  if (options.radius && options.pad) throw UsageError("radius and pad do not go together; leave one out");
  return stage(image, [=](const Channels& input) {
    return options.radius ? window_moments(input, *options.radius, options.origin)
                          : sumac::moments(input, {options.pad, std::nullopt, options.origin});
  });
}

Expression scan(const Expression& image, const ScanOptions& options) {
  const sumac::ScanOptions order{static_cast<Fold::Kind>(options.op),
                                 {static_cast<sumac::Axis>(options.axis), options.exclusive, options.reverse},
                                 options.init,
                                 options.last};
  return stage(image, [=](const Channels& input) { return sumac::scan(input, order); });
}

Expression normals(const Expression& image, const NormalsOptions& options) {
  const sumac::NormalsOptions fit{options.radius, options.intrinsics, options.depth_scale, options.viewpoint,
                                  options.edge,   options.curvature,  options.points};
  return stage(image, [=](const Channels& input) { return sumac::normals(input, fit); });
}

}  // namespace sumac::v1
