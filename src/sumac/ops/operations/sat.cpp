#include "sumac/graph/tables.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues& values, Stage& stage) {
  stage.build = [options = TableOptions{values.has("--pad"), stage.dtype, {}}](const StageContext& context) {
    return sat(context.input(), options);
  };
}

}  // namespace

Operation sat_operation() {
  return {.name = "sat",
          .summary = "Summed-area table of each channel",
          .description =
              "Each entry is the sum of all samples at or before x, y (and z), without NaN and infinities. Integers\n"
              "of up to 32 bits give exact i64, and all else f64. --dtype u32, i32 or f32 narrows; an integer table\n"
              "that does not fit is refused.",
          .examples = {"sumac sat photo.png -o table.npy", "sumac sat photo.png --pad --dtype i32 -o like-opencv.tif"},
          .own_options = {"Options", {kPadOption}},
          .shared_options = {&result_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
