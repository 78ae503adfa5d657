#include "sumac/graph/stats.hpp"

#include "sumac/ops/expression_cache.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

std::optional<Formula> formula_of(const OptionValues& values, std::string_view option, Stage& stage) {
  const std::optional<OptionValue> value = values.value(option);
  return value ? std::optional(Formula(stage, option, *value)) : std::nullopt;
}

std::vector<Extra> extras_of(const OptionValues& values) {
  std::vector<Extra> extras;
  for (const Setting* list : values.all("--with")) {
    for (const std::string& word : split_at(',', std::get<std::string>(list->value)))
      extras.push_back(Extra::named(word));
  }
  return extras;
}

/// That of the first input that has one.
Placement placement_in(const StageContext& context) {
  const Shape shape = context.extent();
  std::vector<const Channels*> inputs;
  for (const auto& [name, image] : context.scope.inputs)
    inputs.insert(name == context.scope.first_input ? inputs.begin() : inputs.end(), &image);
  for (const Channels* image : inputs) {
    const std::optional<Placement> placement = placement_of(image->geometry, shape);
    if (!placement) continue;
    if (is_in_degrees(image->geometry)) {
      context.graph.add_warning(
          image->source +
          ": its coordinates are degrees of longitude and latitude, so --physical measures in degrees, not metres");
    }
    return *placement;
  }
  throw Error(
      "{}: --physical needs a spacing, directions or a georeference for every axis, and it records none; leave that "
      "out to measure in pixels",
      inputs.empty() ? "the image" : inputs.front()->source);
}

void set_up(const OptionValues& values, Stage& stage) {
  stage.reads = Stage::Reads::FirstInput;
  const Emits objects(stage, values, "--objects");
  const Emits keys(stage, values, "--by");
  const std::optional<Formula> where = formula_of(values, "--where", stage);
  const std::optional<Formula> weight = formula_of(values, "--weight", stage);
  const Emits measured(stage, values, "--of");
  for (const Setting* test : values.all("--having"))
    stage.row_tests.push_back(parsed_expression(std::get<std::string>(test->value)));
  std::vector<std::string> emitted;
  for (const Setting* emit : values.all("--emit")) {
    emitted.push_back(emit->label);
    stage.row_columns.push_back(parsed_expression(std::get<std::string>(emit->value)));
  }

  stage.build = [=, tests = stage.row_tests, columns = stage.row_columns, extras = extras_of(values),
                 physical = values.has("--physical")](const StageContext& context) {
    const Shape shape = context.extent();
    StatsOptions options{{}, measured.evaluate(context), context.scope.neighbourhood(shape)};
    for (const auto& [name, image] : objects.evaluate(context)) options.keys.push_back({name, image, true});
    for (const auto& [name, image] : keys.evaluate(context)) options.keys.push_back({name, image, false});
    if (measured.empty() && !context.scope.first_input.empty()) options.values = {{"", context.input()}};
    if (where) options.where = where->evaluate(context);
    if (weight) options.weight = weight->evaluate(context);
    options.extras = extras;
    if (physical) options.placement = placement_in(context);
    const auto on_rows = [&](const Expression& formula) -> RowFormula {
      return [&](const Columns& rows) { return test_rows(formula, rows, context.scope.constants, shape); };
    };
    for (std::size_t i = 0; i < columns.size(); ++i) options.emitted.emplace_back(emitted[i], on_rows(columns[i]));
    for (const Expression& test : tests) options.having.push_back(on_rows(test));
    return Lists{stats(options, shape)};
  };
}

Option named_expression(std::string_view name, std::string_view value, std::string_view help) {
  return {.name = name,
          .takes = Takes::Expression,
          .value = value,
          .help = help,
          .label = Option::Label::Optional,
          .repeatable = true};
}

}  // namespace

Operation stats_operation() {
  return {
      .name = "stats",
      .summary = "Measure each object or region",
      .description =
          "Each object or region gets a row, sorted by its key, which is its number or label. Without --objects\n"
          "or --by, there is one row for the whole image. The columns:\n\n"
          "  key, n                   the key, and its number of pixels\n"
          "  x, y, (z)                their centroid\n"
          "  box_x ... box_w ...      their bounding box, which 'query --rects' takes\n"
          "  valid sum mean std min max   of the first input, or of each --of; valid counts the finite samples\n\n"
          "--with adds, in the order asked:\n\n"
          "  median, p5, p99.9 ...    exact percentiles of each value\n"
          "  cov                      the covariance of each pair of values\n"
          "  shape                    the positions' covariance; the axes, and in 2D the angle, of the matching "
          "ellipse\n"
          "  perimeter                by Crofton's formula; in a volume, the surface\n"
          "  edge                     1 if it touches the image's border\n\n"
          "--emit and --having compute on a row's columns. The other expressions compute on pixels, and a value that\n"
          "one defines before a ';' serves in the others. For the expressions, see 'sumac calc --help'.",
      .examples = {"sumac stats --objects 'a > otsu(a)' --having 'n >= 20' plate/ -o cells.csv",
                   "sumac stats --by b --with median,p90 --physical brain.nrrd atlas.nrrd",
                   "sumac stats --objects b --of red=a.R --of green=a.G --with shape,cov photo.png labels.tif"},
      .own_options =
          {"Options",
           {named_expression("--objects", "EXPR",
                             "A test, for a row for each connected object; or labels, of which 0 is left out"),
            named_expression("--by", "[NAME=]KEY",
                             "A row for each whole value of this, 0 included; repeat it for combinations"),
            named_expression("--of", "[NAME=]EXPR", "What to measure (repeatable; default: the first input)"),
            {"--where", Takes::Expression, "PREDICATE", "Leave out the pixels where this fails"},
            {"--weight", Takes::Expression, "EXPR", "Weigh the centroid and the shape by this"},
            {.name = "--with",
             .takes = Takes::Text,
             .value = "LIST",
             .help = "More columns: median, pNN, cov, shape, perimeter, edge",
             .choices = "median|cov|shape|perimeter|edge",
             .repeatable = true},
            {.name = "--emit",
             .takes = Takes::Expression,
             .value = "NAME=EXPR",
             .help = "One more column, computed from the row's others, as in 'diameter=2*sqrt(n/pi)' (repeatable)",
             .label = Option::Label::Always,
             .repeatable = true},
            {.name = "--having",
             .takes = Takes::Expression,
             .value = "PREDICATE",
             .help = "Keep the rows that pass this test on their columns; write _ for a dot in a name",
             .repeatable = true},
            {"--physical", Takes::Nothing, "", "Use the file's coordinates and units, and add the column size"}}},
      .shared_options = {&expression_options()},
      .set_up = set_up};
}

}  // namespace sumac::ops
