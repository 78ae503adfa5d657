#include "sumac/ops/query.hpp"

#include <memory>

#include "common_options.hpp"
#include "sumac/ops/whole_digest.hpp"

namespace sumac::cli {
namespace {

ops::Stage query_stage(Arguments& arguments) {
  if (!arguments.has("--rect") && !arguments.has("--rects"))
    throw UsageError("query needs boxes; give --rect x,y,w,h or --rects FILE");
  if (arguments.has("--crop")) throw UsageError("a cropped table has lost the sums that query needs; leave out --crop");
  if (arguments.has("--stack")) throw UsageError("a stack of tables is not the table of a volume; leave out --stack");
  const auto options = std::make_shared<ops::QueryOptions>();
  for (const std::string& box : arguments.all("--rect")) options->boxes.push_back(io::parse_box(box, "--rect"));
  if (const auto file = arguments.text("--rects")) {
    const std::vector<io::Box> boxes = io::read_boxes(io::load_source(arguments.files_read.emplace_back(*file)));
    options->boxes.insert(options->boxes.end(), boxes.begin(), boxes.end());
  }
  options->stats = arguments.has("--stats");
  options->pad = arguments.has("--pad");
  options->origin = arguments.numbers("--origin");
  if (!options->origin.empty() && !options->stats)
    throw UsageError("--origin changes only the means of --stats; add that");

  ops::Stage stage;
  stage.build = [options](const ops::StageContext& context) {
    return ops::digest_whole(context.input(), ops::Kind::List, [options](const Image& table, const Warn& warn) {
      return ops::query(table, *options, warn);
    });
  };
  return stage;
}

}  // namespace

Command query_command() {
  return {.name = "query",
          .summary = "Read boxes out of a stored table",
          .operands = "TABLE",
          .description =
              "One row a box: the box, then its sum for each channel. EXR, TIFF and NRRD tables record their padding\n"
              "and origin; for other formats, repeat --pad and --origin here.",
          .examples = {"sumac query table.npy --rect 10,20,64,64", "sumac query moments.exr --stats --rects cells.csv"},
          .own_options = {"Options",
                          {{"--rect", "BOX", "x,y,w,h, or x,y,z,w,h,d in a volume (repeatable)", kRepeatable},
                           {"--rects", "FILE", "A file of boxes, one a row"},
                           {"--stats", "", "Give n, means and covariances from a moment table"},
                           {"--pad", "", "The table was made with --pad"},
                           {"--origin", "A,B,C", "The table was made with this --origin"}}},
          .shared_options = with_job_options({}),
          .make_stage = query_stage};
}

}  // namespace sumac::cli
