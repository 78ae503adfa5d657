#include "sumac/ops/describe.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues& values, Stage& stage) {
  stage.build = [style = values.has("--json") ? Description::Json : Description::Text,
                 header_only = values.has("--header")](const StageContext& context) {
    return header_only ? describe_header(context.input(), style) : describe(context.input(), style);
  };
}

}  // namespace

Operation info_operation() {
  return {.name = "info",
          .summary = "Size, type, channels, geometry and statistics",
          .description = "For each channel it gives the extremes, the mean, and how many samples are NaN or infinite.",
          .examples = {"sumac info render.exr", "sumac info --json scans/", "sumac info --header huge.tif"},
          .own_options = {"Options",
                          {{"--json", Takes::Nothing, "", "Print one JSON object a line"},
                           {"--header", Takes::Nothing, "", "Leave out the statistics, so that no pixel is decoded"}}},
          .gives_text = true,
          .set_up = set_up};
}

}  // namespace sumac::ops
