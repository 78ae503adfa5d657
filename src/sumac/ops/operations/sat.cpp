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
              "Each entry is the sum of the box from the first pixel to that one, without NaN and infinities. From\n"
              "those, query gets the sum of any box at once. Integers of up to 32 bits give exact i64, and all else\n"
              "f64. --dtype u32, i32 or f32 gives a smaller table; an integer table that does not fit is refused.",
          .examples = {"sumac sat photo.png -o table.npy", "sumac sat photo.png --pad --dtype i32 -o like-opencv.tif"},
          .own_options = {"Options", {kPadOption}},
          .shared_options = {&result_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
