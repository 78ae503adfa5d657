#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues&, Stage& stage) {
  stage.keeps_samples = true;
  stage.build = [](const StageContext& context) { return context.input(); };
}

}  // namespace

Operation convert_operation() {
  return {
      .name = "convert",
      .summary = "The same samples in another format or type",
      .description =
          "Samples are never rescaled. In a smaller type they are rounded to the nearest, and clipped to its range.\n"
          "Names, alpha, nodata, scale and colour table are kept where the format has them.",
      .examples = {"sumac convert render.exr --channels R,G,B -o render.npy",
                   "sumac convert slices/ --stack --dtype u16 -o volume.nrrd"},
      .shared_options = {&result_options()},
      .set_up = set_up};
}

}  // namespace sumac::ops
