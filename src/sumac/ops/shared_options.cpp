#include "sumac/ops/shared_options.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "sumac/io/number_text.hpp"
#include "sumac/ops/expression_cache.hpp"

namespace sumac::ops {
namespace {

Periodic parse_periodic(const std::string& axes) {
  if (axes.find_first_not_of("xyz,") != std::string::npos) reject("--periodic", axes, "some of the letters x, y and z");
  return {axes.find('x') != std::string::npos, axes.find('y') != std::string::npos,
          axes.find('z') != std::string::npos};
}

std::vector<std::string> parse_names(const std::string& list) {
  std::vector<std::string> names = split_at(',', list);
  const std::set<std::string> distinct(names.begin(), names.end());
  if (distinct.size() != names.size() || distinct.contains(""))
    reject("--names", list, "different names, separated by commas");
  return names;
}

void apply_expression_options(const OptionValues& values, Stage& stage) {
  for (const Setting* constant : values.all("-D"))
    stage.scope.constants[variable_name(constant->label)] =
        Literal::typed(constant->typed, std::get<f64>(constant->value));
  if (const auto size = values.text("--size")) stage.scope.size = parse_size(*size, "--size");
  if (const auto count = values.integer("--connectivity")) stage.scope.connectivity = static_cast<int>(*count);
  if (const auto axes = values.text("--periodic")) stage.scope.periodic = parse_periodic(*axes);
  if (values.has("--precision")) stage.precision = Precision::F64;
}

void apply_result_options(const OptionValues& values, Stage& stage) {
  if (const auto type = values.text("--dtype")) stage.dtype = parse_dtype(*type);
  if (const auto names = values.text("--names")) stage.names = parse_names(*names);
  if (const auto fill = values.text("--fill")) {
    const std::optional<f64> number = io::parse_number(*fill);
    if (*fill != "none" && (!number || std::isnan(*number))) reject("--fill", *fill, "a number, or none");
    stage.fill = fill->substr(fill->starts_with('+') ? 1 : 0);
  }
}

}  // namespace

Shape parse_size(const std::string& text, std::string_view option) {
  constexpr f64 kMostPixels = 0x1p53;
  const std::vector<std::string> parts = split_at('x', text);
  Triple sides = {0, 0, 1};
  f64 pixels = 1;
  for (std::size_t axis = 0; axis < std::min(parts.size(), sides.size()); ++axis) {
    sides[axis] = io::parse_integer(parts[axis]).value_or(0);
    pixels *= static_cast<f64>(sides[axis]);
  }
  if (parts.size() > sides.size() || std::ranges::min(sides) < 1) reject(option, text, "WxH or WxHxD, such as 640x480");
  if (pixels > kMostPixels) reject(option, text, "at most 2^53 pixels");
  return {sides[0], sides[1], sides[2]};
}

// Like the operations that point to them, the groups are never destroyed.
const OptionGroup& expression_options() {
  static const auto* const group = new OptionGroup{
      "Expressions",
      {{.name = "-D",
        .takes = Takes::Number,
        .value = "NAME=NUMBER",
        .help = "Define a constant (repeatable)",
        .label = Option::Label::Always,
        .repeatable = true},
       {"--size", Takes::Text, "WxH[xD]", "The image's size, if there is no input"},
       {.name = "--connectivity",
        .takes = Takes::Integer,
        .value = "N",
        .help = "The neighbours of around() and label(): 4 or 8; 6, 18 or 26 (default: 8 or 26)",
        .choices = "4|8|6|18|26"},
       {"--periodic", Takes::Text, "AXES", "Join opposite edges, such as xz, for around(), shift() and label()"},
       {"--precision", Takes::Choice, "f64", "Do all arithmetic in f64"}}};
  return *group;
}

const OptionGroup& result_options() {
  static const auto* const group =
      new OptionGroup{"Result",
                      {{.name = "--dtype",
                        .takes = Takes::Choice,
                        .value = "TYPE",
                        .help = "Its type: u8 u16 u32 u64 i8 i16 i32 i64 f16 f32 f64 bool",
                        .choices = "u8|u16|u32|u64|i8|i16|i32|i64|f16|f32|f64|bool"},
                       {"--names", Takes::Text, "LIST", "Its channels' names"},
                       {"--fill", Takes::Text, "V|none",
                        "Store NaN as V, and record that (default in integers: the input's nodata value, or 0)"}}};
  return *group;
}

Stage make_stage(const OptionValues& values) {
  const Operation& operation = values.operation();
  if (!operation.script.empty() && !values.has(kScript.name))
    throw UsageError("{} needs its {}", operation.name, operation.script);
  Stage stage;
  stage.command = operation.name;
  stage.gives_text = operation.gives_text;
  apply_expression_options(values, stage);
  apply_result_options(values, stage);
  operation.set_up(values, stage);
  return stage;
}

Formula::Formula(Stage& stage, std::string_view option, const OptionValue& value)
    : input_(std::holds_alternative<InputName>(value) ? std::optional(std::get<InputName>(value)) : std::nullopt),
      expression_(stage.expressions.size()) {
  stage.expressions.push_back(parsed_expression(input_ ? input_->name : std::get<std::string>(value)));
  stage.expression_options.emplace_back(option);
}

Channels Formula::evaluate(const StageContext& context) const {
  return input_ ? context.scope.inputs.at(input_->name) : context.evaluate(expression_);
}

Emits::Emits(Stage& stage, const OptionValues& values, std::string_view option) {
  for (const Setting* emit : values.all(option))
    columns_.emplace_back(emit->label, Formula(stage, option, emit->value));
}

std::vector<Emit> Emits::evaluate(const StageContext& context) const {
  std::vector<Emit> emits;
  emits.reserve(columns_.size());
  for (const auto& [name, formula] : columns_) emits.push_back({name, formula.evaluate(context)});
  return emits;
}

}  // namespace sumac::ops
