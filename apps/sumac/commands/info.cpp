#include "common_options.hpp"
#include "sumac/ops/describe.hpp"

namespace sumac::cli {
namespace {

ops::Stage info_stage(Arguments& arguments) {
  ops::Stage stage;
  stage.gives_text = true;
  const auto style = arguments.has("--json") ? ops::Description::Json : ops::Description::Text;
  stage.build = [style](const ops::StageContext& context) { return ops::describe(context.input(), style); };
  return stage;
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "Size, type, channels, geometry and statistics",
          .description = "For each channel it gives the extremes, the mean, and how many samples are NaN or infinite.",
          .examples = {"sumac info render.exr", "sumac info --json scans/"},
          .own_options = {"Options", {{"--json", "", "Print one JSON object a line"}, kOutputOption}},
          .shared_options = {&kInputOptions, &kBatchOptions, &kDeviceOptions},
          .make_stage = info_stage};
}

}  // namespace sumac::cli
