#include "sumac/graph/scans.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues& values, Stage& stage) {
  const ScanOptions options{
      .op = static_cast<Fold::Kind>(*values.choice("--op")),
      .order = {static_cast<Axis>(*values.choice("--axis")), values.has("--exclusive"), values.has("--reverse")},
      .init = values.number("--init"),
      .last = values.has("--last")};
  stage.build = [options](const StageContext& context) { return scan(context.input(), options); };
}

}  // namespace

Operation scan_operation() {
  return {.name = "scan",
          .summary = "Running sums, minima or maxima along an axis",
          .description = "Sums skip NaN and infinities, and have the type that sat gives. Extremes skip NaN.",
          .examples = {"sumac scan rain.npy --axis z -o total.npy",
                       "sumac scan stack.tif --op max --axis z --last -o projection.tif"},
          .own_options = {"Options",
                          {{"--op", Takes::Choice, "sum|min|max", "The operation", "sum"},
                           {"--axis", Takes::Choice, "x|y|z|flat", "The lines' direction; flat is raster order", "x"},
                           {"--init", Takes::Number, "V", "Start each line from this value"},
                           {"--exclusive", Takes::Nothing, "", "Leave out each pixel's own sample"},
                           {"--reverse", Takes::Nothing, "", "Run from the far end"},
                           {"--last", Takes::Nothing, "", "Keep only each line's total"}}},
          .shared_options = {&result_options()},
          .set_up = set_up};
}

}  // namespace sumac::ops
