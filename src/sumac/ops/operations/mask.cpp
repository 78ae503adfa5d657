#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

std::vector<Emit> first_input_as_columns(const StageContext& context) {
  if (context.scope.first_input.empty()) return {};
  return {{context.input().size() == 1 ? "value" : context.scope.first_input, context.input()}};
}

void set_up(const OptionValues& values, Stage& stage) {
  values.forbid_together("--count", "--emit");
  stage.reads = Stage::Reads::FirstInput;
  const Formula formula(stage, kScript.name, *values.value(kScript.name));
  stage.build = [formula, emits = Emits(stage, values),
                 count = values.has("--count")](const StageContext& context) -> Product {
    const Channels predicate = formula.evaluate(context);
    const Shape shape = context.extent();
    if (count) return Numbers{{{mask_count(predicate, shape)}, {"count"}}};
    if (emits.empty() && context.format != nullptr && !context.format->writes_lists())
      return mask_image(context.scope.as_whole_image(predicate), shape);
    return Lists{mask(predicate, shape, emits.empty() ? first_input_as_columns(context) : emits.evaluate(context))};
  };
}

}  // namespace

Operation mask_operation() {
  return {.name = "mask",
          .summary = "List the pixels or voxels that pass a test",
          .script = "PREDICATE",
          .description =
              "PREDICATE is a test, such as a > 100. Each pixel that passes gets a row: x, y, (z,) then the first\n"
              "input's value, or the --emit columns in its place. The rows go left to right, then top to bottom.\n"
              "A format that holds only images, such as PNG, gets the mask as an image. For the expressions, see\n"
              "'sumac calc --help'.",
          .examples = {"sumac mask 'a < 0 && !any(around(a) > 1)' fill.nrrd -o cells.csv",
                       "sumac mask 'all(a > around(a))' sky.tif --emit 'height=a - boxmean(a, 9)'",
                       "sumac mask 'any(isnan(a))' renders/ --count"},
          .own_options = {"Options", {kEmitOption, {"--count", Takes::Nothing, "", "Print only how many there are"}}},
          .shared_options = {&expression_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
