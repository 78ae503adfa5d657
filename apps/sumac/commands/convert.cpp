#include "common_options.hpp"

namespace sumac::cli {
namespace {

ops::Stage convert_stage(Arguments& arguments) {
  ops::Stage stage = new_stage(arguments);
  stage.build = [](const ops::StageContext& context) { return context.input(); };
  return stage;
}

}  // namespace

Command convert_command() {
  return {.name = "convert",
          .summary = "The same samples in another format or type",
          .description =
              "Samples are never rescaled. Narrowing rounds to nearest and saturates, and NaN becomes 0 in integers.",
          .examples = {"sumac convert render.exr --channels R,G,B -o render.npy",
                       "sumac convert slices/ --stack --dtype u16 -o volume.nrrd"},
          .shared_options = with_job_options({&kResultOptions}),
          .make_stage = convert_stage};
}

}  // namespace sumac::cli
