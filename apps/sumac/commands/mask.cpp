#include "common_options.hpp"

namespace sumac::cli {
namespace {

std::vector<Emit> first_input_as_columns(const ops::StageContext& context) {
  if (context.scope.first_input.empty()) return {};
  return {{context.input().size() == 1 ? "value" : context.scope.first_input, context.input()}};
}

ops::Stage mask_stage(Arguments& arguments) {
  arguments.forbid_together("--count", "--emit");
  ops::Stage stage = new_stage(arguments);
  stage.reads = ops::Stage::Reads::FirstInput;
  const Expression expression = add_expression(stage, arguments, arguments.script);
  stage.build = [expression, emits = Emits(stage, arguments),
                 count = arguments.has("--count")](const ops::StageContext& context) -> ops::Product {
    const Channels predicate = context.evaluate(expression);
    const Shape shape = context.extent();
    if (count) return ops::Numbers{{{mask_count(predicate, shape)}, {"count"}}};
    if (emits.empty() && context.format != nullptr && !context.format->writes_lists())
      return mask_image(context.scope.as_whole_image(predicate), shape);
    return ops::Lists{
        mask(predicate, shape, emits.empty() ? first_input_as_columns(context) : emits.evaluate(context))};
  };
  return stage;
}

}  // namespace

Command mask_command() {
  return {.name = "mask",
          .summary = "List the pixels or voxels where a predicate holds",
          .script = "PREDICATE",
          .description =
              "The rows are in raster order: x, y, (z,) then the first input's value, or the --emit columns in its\n"
              "place. A format that holds only images gets the mask as an image. For the expressions, see\n"
              "'sumac calc --help'.",
          .examples = {"sumac mask 'a < 0 && !any(around(a) > 1)' fill.nrrd -o cells.csv",
                       "sumac mask 'all(a > around(a))' sky.tif --emit 'height=a - boxmean(a, 9)'",
                       "sumac mask 'any(isnan(a))' renders/ --count"},
          .own_options = {"Options", {kEmitOption, {"--count", "", "Print only how many there are"}}},
          .shared_options = with_job_options({&kExpressionOptions}),
          .make_stage = mask_stage};
}

}  // namespace sumac::cli
