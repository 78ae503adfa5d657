#include "sumac/graph/narrowing.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues&, Stage& stage) {
  // Even to its own type, which rounds a number that was kept with more digits.
  stage.build = [type = stage.dtype](const StageContext& context) {
    return type ? narrow(context.input(), *type, Narrowing::Requested) : context.input();
  };
}

}  // namespace

Operation convert_operation() {
  return {.name = "convert",
          .summary = "The same samples in another format or type",
          .description =
              "Samples are never rescaled. Narrowing rounds to nearest and saturates, and NaN becomes 0 in integers.",
          .examples = {"sumac convert render.exr --channels R,G,B -o render.npy",
                       "sumac convert slices/ --stack --dtype u16 -o volume.nrrd"},
          .shared_options = {&result_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
