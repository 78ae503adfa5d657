#include "sumac/graph/cores.hpp"
#include "sumac/graph/percentiles.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

Statistic statistic_named(const std::string& word) {
  if (word == "mean") return {Statistic::Kind::Mean};
  if (word == "std") return {Statistic::Kind::Deviation};
  if (const std::optional<f64> percent = percentile_named(word)) return {Statistic::Kind::Percentile, *percent};
  reject("--op", word, "one of sum, min, max, mean, std, median, or a percentile such as p90");
}

void set_up_statistic(const OptionValues& values, Stage& stage) {
  const std::string word = *values.text("--op");
  const Statistic statistic = statistic_named(word);
  if (!values.has("--last")) throw UsageError("--op {} gives one figure for each line, so it needs --last", word);
  for (const char* option : {"--init", "--exclusive"}) {
    if (values.has(option)) throw UsageError("--op {} does not go with {}; leave that out", word, option);
  }
  stage.build = [statistic, axis = static_cast<Axis>(*values.choice("--axis"))](const StageContext& context) {
    Channels result =
        each_channel(context.input(), [&](Value channel) { return line_statistic(channel, statistic, axis); });
    if (result.shape() != context.input().shape()) result.geometry = {};
    return result;
  };
}

void set_up(const OptionValues& values, Stage& stage) {
  const std::optional<std::size_t> op = values.choice("--op");
  if (!op || *op > static_cast<std::size_t>(Fold::Kind::Max)) return set_up_statistic(values, stage);
  const ScanOptions options{
      .op = static_cast<Fold::Kind>(*op),
      .order = {static_cast<Axis>(*values.choice("--axis")), values.has("--exclusive"), values.has("--reverse")},
      .init = values.number("--init"),
      .last = values.has("--last")};
  stage.build = [options](const StageContext& context) { return scan(context.input(), options); };
}

}  // namespace

Operation scan_operation() {
  return {
      .name = "scan",
      .summary = "Running sums, minima or maxima along an axis, and projections",
      .description =
          "Each pixel gets the sum, minimum or maximum of its line so far. With --last only the end of each line\n"
          "is kept, which along z is a projection. Sums skip NaN and infinities, and have the type that sat gives.\n"
          "Minima, maxima and percentiles skip NaN.",
      .examples = {"sumac scan rain.npy --axis z -o total.npy",
                   "sumac scan stack.tif --op max --axis z --last -o projection.tif",
                   "sumac scan --stack frames/ --op median --axis z --last -o background.tif"},
      .own_options = {"Options",
                      {{"--op", Takes::Text, "OP",
                        "sum, min or max; with --last also mean, std, median, or a percentile such as p90", "sum",
                        "sum|min|max|mean|std|median"},
                       {"--axis", Takes::Choice, "x|y|z|flat", "The lines' direction; flat joins all rows into one",
                        "x"},
                       {"--init", Takes::Number, "V", "Start each line from this value"},
                       {"--exclusive", Takes::Nothing, "", "Leave out each pixel's own sample"},
                       {"--reverse", Takes::Nothing, "", "Run from the far end"},
                       {"--last", Takes::Nothing, "", "Keep only each line's final result"}}},
      .shared_options = {&result_options()},
      .set_up = set_up};
}

}  // namespace sumac::ops
