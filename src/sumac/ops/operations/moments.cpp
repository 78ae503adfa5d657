#include "sumac/graph/tables.hpp"
#include "sumac/graph/windows.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues& values, Stage& stage) {
  values.forbid_together("--radius", "--pad");
  stage.build = [options = TableOptions{values.has("--pad"), stage.dtype, values.numbers("--origin")},
                 radius = values.integer("--radius")](const StageContext& context) {
    return radius ? window_moments(context.input(), *radius, options.origin) : moments(context.input(), options);
  };
}

}  // namespace

Operation moments_operation() {
  return {.name = "moments",
          .summary = "Tables for the means and covariances of any box, or those of each window",
          .description =
              "The table holds the summed-area tables of the count n, of each channel (sum_X) and of each product\n"
              "(sum_X_X, sum_X_Y, ...). A pixel counts only if all its channels are finite. Integers of up to 16 bits\n"
              "give exact i64, and all else f64.",
          .examples = {"sumac moments positions.exr --channels 0,1,2 -o moments.exr",
                       "sumac moments photo.png --radius 7 -o local.tif"},
          .own_options =
              {"Options",
               {kPadOption,
                {"--origin", Takes::Numbers, "A,B,C", "Subtract this from the channels first, for data far from zero"},
                {"--radius", Takes::Integer, "R", "Give n, mean_*, cov_* of the window around each pixel instead"}}},
          .shared_options = {&result_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
