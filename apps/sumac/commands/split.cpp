#include "common_options.hpp"

namespace sumac::cli {
namespace {

ops::Stage split_stage(Arguments& arguments) {
  arguments.forbid_together("--min", "--max");
  const bool greatest = arguments.has("--max");
  if (!arguments.has("--by") || !(greatest || arguments.has("--min")))
    throw UsageError("split needs --by KEY, and --min EXPR or --max EXPR");

  ops::Stage stage = new_stage(arguments);
  stage.reads = ops::Stage::Reads::FirstInput;
  const auto expression = [&](std::string_view option) {
    return add_expression(stage, arguments, *arguments.text(option));
  };
  const Expression key = expression("--by");
  const Expression value = expression(greatest ? "--max" : "--min");
  std::optional<Expression> where;
  if (arguments.has("--where")) where = expression("--where");
  stage.build = [=, emits = Emits(stage, arguments), rest = arguments.has("--rest")](const ops::StageContext& context) {
    const Split lists = split({context.evaluate(key), context.evaluate(value), greatest,
                               where ? std::optional(context.evaluate(*where)) : std::nullopt, emits.evaluate(context)},
                              context.extent());
    return rest ? ops::Lists{lists.extremes, lists.rest} : ops::Lists{lists.extremes};
  };
  return stage;
}

}  // namespace

Command split_command() {
  return {
      .name = "split",
      .summary = "The extreme pixel for each key, and the rest",
      .operands = "--by KEY (--min EXPR | --max EXPR) INPUT...",
      .description =
          "The columns are key, x, y, (z,) value, then any --emit. The extremes are sorted by key, and the rest\n"
          "are in raster order. A tie goes to the first pixel. Pixels with a NaN key or value are in neither list.\n"
          "For the expressions, see 'sumac calc --help'.",
      .examples = {"sumac split --by b --max a --where 'b > 0' nuclei.tif labels.tif -o brightest.csv",
                   "sumac split --by y --min a depth.png -o nearest.csv --rest others.npy"},
      .own_options = {"Options",
                      {{"--by", "KEY", "An expression that gives each pixel's integer key"},
                       {"--min", "EXPR", "Pick the pixel where this is least"},
                       {"--max", "EXPR", "Pick the pixel where this is greatest"},
                       {"--where", "PREDICATE", "Leave out the pixels where this fails"},
                       {"--rest", "PATH", "Write the other pixels here"},
                       kEmitOption}},
      .shared_options = with_job_options({&kExpressionOptions}),
      .make_stage = split_stage};
}

}  // namespace sumac::cli
