// sat and moments.
#include "sumac/graph/tables.hpp"

#include "common_options.hpp"
#include "sumac/graph/windows.hpp"

namespace sumac::cli {
namespace {

constexpr Option kPadOption = {"--pad", "", "Add a leading row and column (and slice) of zeros"};

TableOptions table_options(const Arguments& arguments, const ops::Stage& stage) {
  if (!arguments.has("--radius")) arguments.choice("--dtype", {"u32", "i32", "f32", "i64", "f64"});
  return {arguments.has("--pad"), stage.dtype, arguments.numbers("--origin")};
}

ops::Stage sat_stage(Arguments& arguments) {
  ops::Stage stage = new_stage(arguments);
  const TableOptions options = table_options(arguments, stage);
  stage.build = [options](const ops::StageContext& context) { return sat(context.input(), options); };
  return stage;
}

ops::Stage moments_stage(Arguments& arguments) {
  arguments.forbid_together("--radius", "--pad");
  ops::Stage stage = new_stage(arguments);
  const TableOptions options = table_options(arguments, stage);
  stage.build = [options, radius = arguments.integer("--radius")](const ops::StageContext& context) {
    return radius ? window_moments(context.input(), *radius, options.origin) : moments(context.input(), options);
  };
  return stage;
}

}  // namespace

Command sat_command() {
  return {.name = "sat",
          .summary = "Summed-area table of each channel",
          .description =
              "Each entry is the sum of all samples at or before x, y (and z), without NaN and infinities. Integers\n"
              "of up to 32 bits give exact i64, and all else f64. --dtype u32, i32 or f32 narrows; an integer table\n"
              "that does not fit is refused.",
          .examples = {"sumac sat photo.png -o table.npy", "sumac sat photo.png --pad --dtype i32 -o like-opencv.tif"},
          .own_options = {"Options", {kPadOption}},
          .shared_options = with_job_options({&kResultOptions}),
          .make_stage = sat_stage};
}

Command moments_command() {
  return {.name = "moments",
          .summary = "Second-order moment table, or each window's means and covariances",
          .description =
              "The table holds the summed-area tables of the count n, of each channel (sum_X) and of each product\n"
              "(sum_X_X, sum_X_Y, ...). A pixel counts only if all its channels are finite. Integers of up to 16 bits\n"
              "give exact i64, and all else f64.",
          .examples = {"sumac moments positions.exr --channels 0,1,2 -o moments.exr",
                       "sumac moments photo.png --radius 7 -o local.tif"},
          .own_options = {"Options",
                          {kPadOption,
                           {"--origin", "A,B,C", "Subtract this from the channels first, for data far from zero"},
                           {"--radius", "R", "Give n, mean_*, cov_* of the window around each pixel instead"}}},
          .shared_options = with_job_options({&kResultOptions}),
          .make_stage = moments_stage};
}

}  // namespace sumac::cli
