#include "common_options.hpp"
#include "sumac/graph/scans.hpp"

namespace sumac::cli {
namespace {

ops::Stage scan_stage(Arguments& arguments) {
  const ScanOptions options{
      .op = static_cast<Fold::Kind>(arguments.choice("--op", {"sum", "min", "max"}).value_or(0)),
      .order = {static_cast<Axis>(arguments.choice("--axis", {"x", "y", "z", "flat"}).value_or(0)),
                arguments.has("--exclusive"), arguments.has("--reverse")},
      .init = arguments.number("--init"),
      .last = arguments.has("--last")};
  ops::Stage stage = new_stage(arguments);
  stage.build = [options](const ops::StageContext& context) { return scan(context.input(), options); };
  return stage;
}

}  // namespace

Command scan_command() {
  return {.name = "scan",
          .summary = "Running sums, minima or maxima along an axis",
          .description = "Sums skip NaN and infinities, and have the type that sat gives. Extremes skip NaN.",
          .examples = {"sumac scan rain.npy --axis z -o total.npy",
                       "sumac scan stack.tif --op max --axis z --last -o projection.tif"},
          .own_options = {"Options",
                          {{"--op", "sum|min|max", "The operation (default: sum)"},
                           {"--axis", "x|y|z|flat", "The lines' direction; flat is raster order (default: x)"},
                           {"--init", "V", "Start each line from this value"},
                           {"--exclusive", "", "Leave out each pixel's own sample"},
                           {"--reverse", "", "Run from the far end"},
                           {"--last", "", "Keep only each line's total"}}},
          .shared_options = with_job_options({&kResultOptions}),
          .make_stage = scan_stage};
}

}  // namespace sumac::cli
