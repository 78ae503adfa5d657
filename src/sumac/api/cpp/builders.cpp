// The functions that give expressions. Each only turns its arguments into the option values of an operation.
#include "sumac/api/cpp/builders.hpp"

#include <fmt/format.h>

#include "sumac/ops/respell.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::v1 {
namespace {

using ops::OptionValues;

/// a to w, since x, y and z are positions.
constexpr std::size_t kLetters = 23;

std::string operand_name(std::size_t index) {
  return index < kLetters ? std::string(1, static_cast<char>('a' + index)) : fmt::format("w{}", index);
}

struct Prepared {
  ops::Stage stage;
  std::string signature;
};

/// The stage of an operation whose options `set` sets, and which may add to `operands` as it does.
template <class Set>
Prepared prepare(std::string_view operation, const std::vector<Expression>& operands, const Set& set) try {
  OptionValues values(ops::operation_named(operation));
  set(values);
  Prepared prepared{ops::make_stage(values), values.signature()};
  if (prepared.stage.expressions.empty()) return prepared;
  std::vector<std::string> names(operands.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = operand_name(i);
  for (const sumac::Expression& expression : prepared.stage.expressions) expression.require_names(names);
  return prepared;
} catch (const UsageError& error) {
  throw UsageError("{}", ops::respell(error.what()));
}

ops::Product build(const ops::Stage& stage, Graph& graph, std::span<const Channels> operands) {
  ops::StageContext context{graph, stage.scope};
  for (std::size_t i = 0; i < operands.size(); ++i) context.scope.inputs[operand_name(i)] = operands[i];
  return ops::build_stage(stage, context);
}

/// Numbers among the operands stay numbers.
template <class Set>
Expression on_operands(std::string_view operation, const std::vector<Expression>& operands, const Set& set) {
  Prepared prepared = prepare(operation, operands, set);
  return Term::make_expression(
      operands,
      [stage = std::move(prepared.stage)](Graph& graph, std::span<const Channels> built) {
        return std::get<Channels>(build(stage, graph, built));
      },
      std::move(prepared.signature));
}

/// It takes `image` as a stage of a pipeline takes the one before it.
template <class Set>
Expression on_image(std::string_view operation, const Expression& image, const Set& set) {
  const std::vector<Expression> operands = {image};
  Prepared prepared = prepare(operation, operands, set);
  return Term::make_expression(
      operands,
      [stage = std::move(prepared.stage)](Graph& graph, std::span<const Channels> built) {
        return std::get<Channels>(build(stage, graph, std::array{as_image(built.front())}));
      },
      std::move(prepared.signature));
}

/// `set` gets the values, and a function that makes an expression the next operand and gives its name.
template <class Set>
ListRequest list_request(std::string_view operation, const std::vector<Emit>& emits, const Set& set) {
  ListRequest request;
  const auto operand = [&](const Expression& expression) {
    request.operands.push_back(expression);
    return ops::InputName{operand_name(request.operands.size() - 1)};
  };
  Prepared prepared = prepare(operation, request.operands, [&](OptionValues& values) {
    set(values, operand);
    for (const Emit& emit : emits) values.set("--emit", operand(emit.value), emit.name);
  });
  // The operands are the options' values. None of them is an input whose samples a list would show by default.
  prepared.stage.scope.first_input.clear();
  request.build = [stage = std::move(prepared.stage)](Graph& graph, std::span<const Channels> built) {
    return std::get<ops::Lists>(build(stage, graph, built));
  };
  request.signature = std::move(prepared.signature);
  return request;
}

Expression window(const char* function, const char* arguments, const std::vector<Expression>& images, Radius radius) {
  return calc(fmt::format("{}({}, {}, {}, {})", function, arguments, radius.x, radius.y, radius.z), images);
}

void set_neighbours(OptionValues& values, const CalcOptions& options) {
  values.set("--connectivity", options.connectivity);
  std::string axes;
  for (std::size_t axis = 0; axis < options.periodic.size(); ++axis) {
    if (options.periodic.at(axis)) axes += "xyz"[axis];
  }
  if (!axes.empty()) values.set("--periodic", axes);
}

const char* axis_word(Axis axis) { return std::array{"x", "y", "z", "flat"}.at(static_cast<std::size_t>(axis)); }

std::string type_name(Type type) { return std::string(name_of(inner(type))); }

template <std::size_t N>
std::vector<f64> numbers(const std::array<f64, N>& array) {
  return {array.begin(), array.end()};
}

}  // namespace

Expression calc(const std::string& text, const std::vector<Expression>& operands, const CalcOptions& options) {
  if (operands.size() > kLetters)
    throw UsageError("calc takes at most {} operands, but {} were given", kLetters, operands.size());
  return on_operands("calc", operands, [&](OptionValues& values) {
    values.set({&ops::kScript, text});
    set_neighbours(values, options);
  });
}

Expression convert(const Expression& image, Type type) {
  return on_operands("convert", {image}, [&](OptionValues& values) { values.set("--dtype", type_name(type)); });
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

Expression boxpercentile(const Expression& image, double percent, Radius radius) {
  return window("boxpercentile", fmt::format("a, {}", percent).c_str(), {image}, radius);
}
Expression gauss(const Expression& image, double sigma_x, double sigma_y, double sigma_z) {
  return calc(fmt::format("gauss(a, {}, {}, {})", sigma_x, sigma_y, sigma_z), {image});
}

Expression distance(const Expression& mask, Spacing spacing) {
  return calc(fmt::format("distance(a, {}, {}, {})", spacing.x, spacing.y, spacing.z), {mask});
}
Expression nearest(const Expression& keys, Spacing spacing) {
  return calc(fmt::format("nearest(a, {}, {}, {})", spacing.x, spacing.y, spacing.z), {keys});
}
Expression watershed(const Expression& heights, const Expression& seeds, const std::optional<Expression>& mask,
                     const CalcOptions& options) {
  return mask ? calc("watershed(a, b, c)", {heights, seeds, *mask}, options)
              : calc("watershed(a, b)", {heights, seeds}, options);
}

Expression label(const Expression& image, const CalcOptions& options) { return calc("label(a)", {image}, options); }

Expression sat(const Expression& image, const SatOptions& options) {
  return on_image("sat", image, [&](OptionValues& values) {
    values.set("--pad", options.pad);
    if (options.type) values.set("--dtype", type_name(*options.type));
  });
}

Expression moments(const Expression& image, const MomentsOptions& options) {
  return on_image("moments", image, [&](OptionValues& values) {
    values.set("--pad", options.pad);
    values.set("--origin", options.origin);
    values.set("--radius", options.radius);
  });
}

Expression scan(const Expression& image, const ScanOptions& options) {
  return on_image("scan", image, [&](OptionValues& values) {
    values.set("--op",
               std::array{"sum", "min", "max", "mean", "std", "median"}.at(static_cast<std::size_t>(options.op)));
    values.set("--axis", axis_word(options.axis));
    values.set("--init", options.init);
    values.set("--exclusive", options.exclusive);
    values.set("--reverse", options.reverse);
    values.set("--last", options.last);
  });
}

Expression percentile(const Expression& image, double percent, Axis axis) {
  return on_image("scan", image, [&](OptionValues& values) {
    values.set("--op", fmt::format("p{}", percent));
    values.set("--axis", axis_word(axis));
    values.set("--last", true);
  });
}

Expression normals(const Expression& image, const NormalsOptions& options) {
  return on_image("normals", image, [&](OptionValues& values) {
    values.set("--radius", options.radius);
    if (options.intrinsics) values.set("--intrinsics", numbers(*options.intrinsics));
    values.set("--depth-scale", options.depth_scale);
    values.set("--viewpoint", numbers(options.viewpoint));
    values.set("--edge", options.edge);
    values.set("--curvature", options.curvature);
    values.set("--points", options.points);
  });
}

ListRequest mask_request(const Expression& predicate, const std::vector<Emit>& emits) {
  return list_request("mask", emits, [&](OptionValues& values, const auto& operand) {
    values.set({&ops::kScript, operand(predicate)});
  });
}

ListRequest split_request(const Expression& key, const Expression& value, const SplitOptions& options) {
  if (options.op != Op::Min && options.op != Op::Max) throw UsageError("split picks by Op::Min or Op::Max");
  return list_request("split", options.emits, [&](OptionValues& values, const auto& operand) {
    values.set("--by", operand(key));
    values.set(options.op == Op::Max ? "--max" : "--min", operand(value));
    if (options.where) values.set("--where", operand(*options.where));
    if (options.rest) values.set("--rest", std::string());
  });
}

ListRequest stats_request(const Expression& image, const StatsOptions& options) {
  return list_request("stats", {}, [&](OptionValues& values, const auto& operand) {
    // Even beside `of` it is an operand, since it has the geometry.
    const ops::InputName first = operand(image);
    if (options.of.empty()) values.set("--of", first);
    if (options.objects) values.set("--objects", operand(*options.objects));
    for (const Emit& key : options.by) values.set("--by", operand(key.value), key.name);
    for (const Emit& value : options.of) values.set("--of", operand(value.value), value.name);
    if (options.where) values.set("--where", operand(*options.where));
    if (options.weight) values.set("--weight", operand(*options.weight));
    if (!options.with.empty()) values.set("--with", options.with);
    if (!options.having.empty()) values.set("--having", options.having);
    values.set("--physical", options.physical);
    set_neighbours(values, options.neighbours);
  });
}

}  // namespace sumac::v1
