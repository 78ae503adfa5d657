#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues& values, Stage& stage) {
  values.forbid_together("--min", "--max");
  const bool greatest = values.has("--max");
  if (!values.has("--by") || !(greatest || values.has("--min")))
    throw UsageError("split needs --by KEY, and --min EXPR or --max EXPR");

  stage.reads = Stage::Reads::FirstInput;
  if (const auto path = values.text("--rest")) stage.further_outputs = {*path};
  const Formula key(stage, "--by", *values.value("--by"));
  const char* const extreme = greatest ? "--max" : "--min";
  const Formula value(stage, extreme, *values.value(extreme));
  std::optional<Formula> where;
  if (const auto predicate = values.value("--where")) where.emplace(stage, "--where", *predicate);
  stage.build = [=, emits = Emits(stage, values), rest = values.has("--rest")](const StageContext& context) {
    const Split lists = split({key.evaluate(context), value.evaluate(context), greatest,
                               where ? std::optional(where->evaluate(context)) : std::nullopt, emits.evaluate(context)},
                              context.extent());
    return rest ? Lists{lists.extremes, lists.rest} : Lists{lists.extremes};
  };
}

}  // namespace

Operation split_operation() {
  return {.name = "split",
          .summary = "Find the least or greatest pixel of each region",
          .operands = "--by KEY (--min EXPR | --max EXPR) INPUT...",
          .description =
              "A region is the pixels that share a key, a whole number such as a label. Each gets a row, sorted by\n"
              "key, with the columns key, x, y, (z,) value, then any --emit. A tie goes to the first pixel, counting\n"
              "left to right and then top to bottom. Pixels with a NaN key or value are left out, of --rest too.\n"
              "For the expressions, see 'sumac calc --help'.",
          .examples = {"sumac split --by b --max a --where 'b > 0' nuclei.tif labels.tif -o brightest.csv",
                       "sumac split --by y --min a depth.png -o nearest.csv --rest others.npy"},
          .own_options = {"Options",
                          {{"--by", Takes::Expression, "KEY", "An expression that gives each pixel's integer key"},
                           {"--min", Takes::Expression, "EXPR", "Pick the pixel where this is least"},
                           {"--max", Takes::Expression, "EXPR", "Pick the pixel where this is greatest"},
                           {"--where", Takes::Expression, "PREDICATE", "Leave out the pixels where this fails"},
                           {"--rest", Takes::OutputFile, "PATH", "Write a list of the other pixels to this file"},
                           kEmitOption}},
          .shared_options = {&expression_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
