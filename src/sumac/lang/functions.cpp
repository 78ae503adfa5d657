#include "sumac/lang/functions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/distances.hpp"
#include "sumac/graph/filters.hpp"
#include "sumac/graph/labels.hpp"
#include "sumac/graph/neighbours.hpp"
#include "sumac/graph/percentiles.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/graph/stats.hpp"
#include "sumac/graph/tables.hpp"
#include "sumac/graph/watershed.hpp"
#include "sumac/graph/windows.hpp"
#include "sumac/lang/terms.hpp"

namespace sumac {
namespace {

using Values = std::span<const Value>;
using Builder = std::function<Channels(const Call&)>;
constexpr std::size_t kAnyNumber = 1U << 20U;

Builder pointwise(const std::function<Value(Values)>& function) {
  return [=](const Call& call) { return pair_channels(call.arguments, function); };
}

/// With more than two arguments, from the left.
Builder operation(Op op) {
  return pointwise([op](Values values) {
    if (values.size() == 1) return calculate(op, values[0]);
    Value result = values[0];
    for (const Value& next : values.subspan(1)) result = calculate(op, result, next);
    return result;
  });
}

Value across_channels(Op op, const Channels& image) {
  Value result = traits_of(op).signature == Signature::Logic ? truth(image.values[0]) : image.values[0];
  for (const Value& next : Values(image.values).subspan(1)) result = calculate(op, result, next);
  return result;
}

Channels dot(const Channels& a, const Channels& b) {
  const Channels products = pair_channels(std::array{a, b}, [](Values pair) { return pair[0] * pair[1]; });
  return single(across_channels(Op::Add, products), products.source);
}

Channels length(const Call& call) {
  const Channels squares = dot(call.arguments[0], call.arguments[0]);
  return single(sqrt(squares.values[0]), squares.source);
}

/// The place of the channel with this name or its initial, in any letter case; or else the number of channels.
std::size_t channel_called(const Channels& image, std::string_view name) {
  std::vector<std::string> names = image.names;
  if (!names.empty()) drop_common_layer(names);
  const auto found = std::ranges::find_if(names, [&](const std::string& own) {
    return std::ranges::equal(own, own.size() == 1 ? name.substr(0, 1) : name, {},
                              [](u8 letter) { return std::tolower(letter); });
  });
  return found == names.end() ? image.size() : found - names.begin();
}

Channels luma(const Call& call) {
  const Channels& image = call.arguments[0];
  const auto has = [&](std::string_view name) { return channel_called(image, name) < image.size(); };
  if (image.size() <= 2)
    return single(channel_called(image, "alpha") == 0 ? image.values.back() : image.values[0], image.source);
  std::array rgb{channel_called(image, "red"), channel_called(image, "green"), channel_called(image, "blue")};
  if (std::ranges::max(rgb) == image.size()) {
    if (has("y") && !has("x")) return single(image.values[channel_called(image, "y")], image.source);
    if (image.size() > 4)
      throw UsageError("luma needs R, G and B among {} channels; pick three, as in a[0:3]", image.size());
    rgb = {0, 1, 2};
  }
  return single(0.2126 * image.values[rgb[0]] + 0.7152 * image.values[rgb[1]] + 0.0722 * image.values[rgb[2]],
                image.source);
}

Channels maxval(const Call& call) {
  const DType type = call.arguments[0].values[0].type_in_file();
  return single(literal(call.arguments[0].values[0].graph(), is_float(type) ? 1 : highest_of(type)));
}

/// For functions that read their first `count` arguments at other pixels too.
Channels of_planes(const Call& call, std::size_t count, const std::function<Value(Values)>& function) {
  if (std::ranges::any_of(call.arguments, awaits_fold)) {
    throw UsageError("an around() in here must first be put inside any, all, count, sum, mean, min or max");
  }
  if (!call.scope.columns.empty())
    throw UsageError(
        "a test on rows sees one row at a time, so it cannot use this; compare the columns with numbers or each other");
  return pair_channels(call.arguments.first(count), [&](Values values) {
    std::vector<Value> planes(values.begin(), values.end());
    if (planes[0].is_number()) planes[0] = spread(planes[0], call.shape());
    return function(planes);
  });
}

Builder of_plane(Value (*function)(Value)) {
  return [=](const Call& call) { return of_planes(call, 1, [&](Values planes) { return function(planes[0]); }); };
}

Channels table(const Call& call) {
  Channels sums = of_plane(table_of)(call);
  sums.table.emplace();
  return sums;
}

Channels shifted(const Call& call) {
  Shift move{{}, call.scope.periodic};
  for (std::size_t i = 1; i < call.arguments.size(); ++i)
    move.offset.at(i - 1) = whole_number(call.arguments[i], "a shift");
  return of_planes(call, 1, [&](Values planes) { return shift(planes[0], move, planes[0].shape()); });
}

/// Folds the neighbours if the argument holds an around(), and is `otherwise` if it does not.
Builder fold_or(NeighbourFold fold, const Builder& otherwise) {
  return [=](const Call& call) {
    if (!awaits_fold(call.arguments[0])) return otherwise(call);
    const Shape shape = call.shape();
    const Neighbourhood neighbourhood = call.scope.neighbourhood(shape);
    return pair_channels(call.arguments,
                         [&](Values body) { return fold_neighbours(fold, body[0], neighbourhood, shape); });
  };
}

Builder over_channels(Op op) {
  return [=](const Call& call) { return single(across_channels(op, call.arguments[0]), call.arguments[0].source); };
}

void refuse_periodic(const Call& call) {
  if (call.scope.periodic != Periodic{})
    throw UsageError("windows stop at the image's border, so they cannot be used with --periodic");
}

Triple radius_of(const Call& call, std::size_t first) {
  refuse_periodic(call);
  const std::span<const Channels> given = call.arguments.subspan(first);
  Triple radius{};
  std::ranges::transform(given, radius.begin(),
                         [](const Channels& one) { return whole_number(one, "a window's radius"); });
  return given.size() == 1 ? Triple{radius[0], radius[0], radius[0]} : radius;
}

Function window(const std::string& name, Value (*function)(Value, const Triple&)) {
  return {name + "(e, r) or " + name + "(e, rx, ry[, rz])", 2, 4, [=](const Call& call) {
            const Triple radius = radius_of(call, 1);
            return of_planes(call, 1, [&](Values planes) { return function(planes[0], radius); });
          }};
}

Channels covariance(const Call& call) {
  const Triple radius = radius_of(call, 2);
  return of_planes(call, 2, [&](Values planes) { return box_covariance(planes[0], planes[1], radius); });
}

Channels smoothed(const Call& call) {
  refuse_periodic(call);
  std::array<f64, 3> sigma{};
  std::ranges::transform(call.arguments.subspan(1), sigma.begin(),
                         [](const Channels& one) { return constant_number(one, "sigma"); });
  if (call.arguments.size() == 2) sigma.fill(sigma[0]);
  return of_planes(call, 1, [&](Values planes) { return gauss(planes[0], sigma); });
}

Channels window_percentile(const Call& call) {
  const f64 percent = constant_number(call.arguments[1], "a percentile");
  const Triple radius = radius_of(call, 2);
  return of_planes(call, 1, [&](Values planes) { return box_percentile(planes[0], percent, radius); });
}

Builder from_table(Value (*function)(Value, Value)) {
  return [=](const Call& call) {
    refuse_periodic(call);
    return of_planes(call, 2, [&](Values planes) { return function(planes[0], planes[1]); });
  };
}

Channels labelled(const Call& call) {
  Neighbourhood neighbourhood = call.scope.neighbourhood(call.shape());
  if (call.arguments.size() > 1) {
    const i64 connectivity = whole_number(call.arguments[1], "the connectivity");
    if (std::ranges::count(kConnectivities, connectivity) == 0)
      throw UsageError("the connectivity must be one of {}, but it is {}", fmt::join(kConnectivities, ", "),
                       connectivity);
    neighbourhood.connectivity = static_cast<int>(connectivity);
  }
  return of_planes(call, 1, [&](Values planes) { return label(planes[0], neighbourhood); });
}

void require_borders(const Call& call, std::string_view name) {
  if (call.scope.periodic != Periodic{})
    throw UsageError("{} stops at the image's border, so it cannot be used with --periodic", name);
}

Channels without_holes(const Call& call) {
  require_borders(call, "fillholes");
  return of_plane(fill_holes)(call);
}

Function with_spacing(const std::string& name, const std::string& first, Value (*function)(Value, const Spacing&)) {
  return {fmt::format("{}({}[, sx, sy[, sz]])", name, first), 1, 4, [=](const Call& call) {
            require_borders(call, name);
            if (call.arguments.size() == 2)
              throw UsageError("give a spacing for each axis, as in {}({}, 0.5, 0.5)", name, first);
            Spacing spacing{1, 1, 1};
            std::ranges::transform(call.arguments.subspan(1), spacing.begin(),
                                   [](const Channels& one) { return constant_number(one, "a spacing"); });
            return of_planes(call, 1, [&](Values planes) { return function(planes[0], spacing); });
          }};
}

Channels flooded(const Call& call) {
  require_borders(call, "watershed");
  const Shape shape = call.shape();
  return of_planes(call, call.arguments.size(), [&](Values planes) {
    const Value mask = planes.size() > 2 ? planes[2] : constant(planes[0].graph(), 1, DType::Bool);
    return watershed(spread(planes[0], shape), spread(planes[1], shape), spread(mask, shape),
                     call.scope.neighbourhood(shape), call.arguments[1].source);
  });
}

Function by_key(const std::string& name, KeyFigure figure) {
  const std::size_t arguments = figure == KeyFigure::Count ? 1 : 2;
  return {name + (arguments == 1 ? "(k)" : "(e, k)"), arguments, arguments, [=](const Call& call) {
            return of_planes(call, arguments, [&](Values planes) {
              return key_figure(figure, spread(planes.front(), call.shape()), spread(planes.back(), call.shape()),
                                call.arguments.back().source);
            });
          }};
}

Channels percentile(const Call& call) {
  const Statistic statistic{Statistic::Kind::Percentile,
                            call.arguments.size() > 1 ? constant_number(call.arguments[1], "a percentile") : 50};
  return of_planes(call, 1, [&](Values planes) { return line_statistic(planes[0], statistic, Axis::Flat); });
}

std::vector<Function> make_functions() {
  std::vector<Function> all = {
      {"-", 1, 1, operation(Op::Negate)},
      {"!", 1, 1, operation(Op::Not)},
      {">", 2, 2, pointwise([](Values v) { return v[0] > v[1]; })},
      {">=", 2, 2, pointwise([](Values v) { return v[0] >= v[1]; })},
      {"?", 3, 3, pointwise([](Values v) { return choose(v[0], v[1], v[2]); })},
      {"isnan(e)", 1, 1, operation(Op::IsNan)},
      {"isfinite(e)", 1, 1, operation(Op::IsFinite)},
      {"min(e1, e2, ...)", 2, kAnyNumber, operation(Op::Min)},
      {"max(e1, e2, ...)", 2, kAnyNumber, operation(Op::Max)},
      {"clamp(e, low, high)", 3, 3, pointwise([](Values v) { return clamp(v[0], v[1], v[2]); })},
      {"lerp(from, to, t)", 3, 3, pointwise([](Values v) { return v[0] + (v[1] - v[0]) * v[2]; })},
      {"maxval(a)", 1, 1, maxval},
      {"length(e)", 1, 1, length},
      {"dot(e1, e2)", 2, 2, [](const Call& call) { return dot(call.arguments[0], call.arguments[1]); }},
      {"luma(e)", 1, 1, luma},
      {"shift(e, dx, dy[, dz])", 3, 4, shifted},
      {"around(e)", 1, 1, of_plane(around)},
      {"any(e)", 1, 1, fold_or(NeighbourFold::Any, over_channels(Op::Or))},
      {"all(e)", 1, 1, fold_or(NeighbourFold::All, over_channels(Op::And))},
      {"count(e)", 1, 1,
       fold_or(NeighbourFold::Count,
               [](const Call&) -> Channels {
                 throw UsageError(
                     "count counts neighbours, and there is no around() in here; "
                     "to count pixels, use sum, as in sum(a > 0)");
               })},
      {"sum(e)", 1, 1, fold_or(NeighbourFold::Sum, of_plane(image_sum))},
      {"mean(e)", 1, 1, fold_or(NeighbourFold::Mean, of_plane(image_mean))},
      {"min(e)", 1, 1, fold_or(NeighbourFold::Min, of_plane(image_min))},
      {"max(e)", 1, 1, fold_or(NeighbourFold::Max, of_plane(image_max))},
      {"std(e)", 1, 1, of_plane(image_deviation)},
      {"median(e)", 1, 1, percentile},
      {"percentile(e, p)", 2, 2, percentile},
      {"otsu(e)", 1, 1, of_plane(otsu)},
      {"label(e[, connectivity])", 1, 2, labelled},
      {"fillholes(m)", 1, 1, without_holes},
      with_spacing("distance", "m", distance),
      with_spacing("nearest", "k", nearest),
      {"watershed(e, seeds[, m])", 2, 3, flooded},
      by_key("keycount", KeyFigure::Count),
      by_key("keysum", KeyFigure::Sum),
      by_key("keymean", KeyFigure::Mean),
      by_key("keystd", KeyFigure::Deviation),
      by_key("keymin", KeyFigure::Min),
      by_key("keymax", KeyFigure::Max),
      by_key("keymedian", KeyFigure::Median),
      window("boxsum", box_sum),
      window("boxmean", box_mean),
      window("boxvar", box_variance),
      window("boxstd", box_deviation),
      window("boxmin", box_min),
      window("boxmax", box_max),
      window("boxmedian", [](Value plane, const Triple& radius) { return box_percentile(plane, 50, radius); }),
      {"boxpercentile(e, p, r) or boxpercentile(e, p, rx, ry[, rz])", 3, 5, window_percentile},
      {"gauss(e, sigma) or gauss(e, sx, sy[, sz])", 2, 4, smoothed},
      {"boxcov(e1, e2, r) or boxcov(e1, e2, rx, ry[, rz])", 3, 5, covariance},
      {"sat(e)", 1, 1, table},
      {"satsum(e, r)", 2, 2, from_table(table_sum)},
      {"satmean(e, r)", 2, 2, from_table(table_mean)},
  };
  const std::initializer_list<std::pair<const char*, Op>> binary = {{"+", Op::Add},
                                                                    {"-", Op::Subtract},
                                                                    {"*", Op::Multiply},
                                                                    {"/", Op::Divide},
                                                                    {"%", Op::Mod},
                                                                    {"^", Op::Pow},
                                                                    {"<", Op::Less},
                                                                    {"<=", Op::LessEqual},
                                                                    {"==", Op::Equal},
                                                                    {"!=", Op::NotEqual},
                                                                    {"&&", Op::And},
                                                                    {"||", Op::Or},
                                                                    {"pow(base, exponent)", Op::Pow},
                                                                    {"atan2(y, x)", Op::Atan2},
                                                                    {"hypot(e1, e2)", Op::Hypot}};
  for (const auto& [usage, op] : binary) all.push_back({usage, 2, 2, operation(op)});
  for (const Op op : {Op::Abs, Op::Sign, Op::Floor, Op::Ceil, Op::Round, Op::Sqrt, Op::Exp, Op::Log, Op::Log2,
                      Op::Log10, Op::Sin, Op::Cos, Op::Tan, Op::Asin, Op::Acos, Op::Atan}) {
    all.push_back({std::string(traits_of(op).function) + "(e)", 1, 1, operation(op)});
  }
  return all;
}

const std::vector<Function>& functions() {
  static const std::vector<Function> all = make_functions();
  return all;
}

}  // namespace

Shape Call::shape() const {
  if (!extent) throw UsageError("this needs an image, and there is none; give an input, or --size WxH");
  return *extent;
}

const Function* find_function(std::string_view name, std::size_t arguments) {
  const auto found = std::ranges::find_if(functions(), [&](const Function& function) {
    return function.name() == name && arguments >= function.fewest_arguments && arguments <= function.most_arguments;
  });
  return found == functions().end() ? nullptr : &*found;
}

std::string usage_of(std::string_view name) {
  std::string text;
  for (const Function& function : functions()) {
    if (function.name() == name) text += (text.empty() ? "" : " or ") + function.usage;
  }
  return text;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const Function& function : functions()) {
    if (function.name() != function.usage) names.emplace_back(function.name());
  }
  return names;
}

f64 constant_number(const Channels& argument, std::string_view role) {
  const auto number = argument.size() == 1 ? as_constant(argument.values[0]) : std::nullopt;
  if (!number) throw UsageError("{} must be one number that does not depend on any pixel", role);
  return *number;
}

i64 whole_number(const Channels& argument, std::string_view role) {
  const f64 number = constant_number(argument, role);
  if (number != std::floor(number)) throw UsageError("{} must be a whole number, but it is {}", role, number);
  return static_cast<i64>(std::clamp(number, -kExactInF64, kExactInF64));
}

}  // namespace sumac
