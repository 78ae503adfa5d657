#include <memory>

#include "sumac/ops/query_digest.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

std::vector<io::Box> boxes_of(const OptionValues& values) {
  std::vector<io::Box> typed;
  for (const Setting* box : values.all("--rect"))
    typed.push_back(io::parse_box(std::get<std::string>(box->value), "--rect"));
  const auto file = values.text("--rects");
  if (!file) return typed;
  std::vector<io::Box> boxes = io::read_boxes(io::load_source(*file));
  boxes.insert(boxes.begin(), typed.begin(), typed.end());
  return boxes;
}

void set_up(const OptionValues& values, Stage& stage) {
  if (!values.has("--rect") && !values.has("--rects"))
    throw UsageError("query needs boxes; give --rect x,y,w,h or --rects FILE");
  if (values.has("--crop")) throw UsageError("a cropped table has lost the sums that query needs; leave out --crop");
  if (values.has("--stack")) throw UsageError("a stack of tables is not the table of a volume; leave out --stack");
  const auto options = std::make_shared<const QueryOptions>(
      QueryOptions{boxes_of(values), values.has("--stats"), values.has("--pad"), values.numbers("--origin")});
  if (!options->origin.empty() && !options->stats)
    throw UsageError("--origin changes only the means of --stats; add that");

  stage.build = [options](const StageContext& context) {
    const auto start = [options, header = context.input().info()](const std::string& item_name, const Warn& warn) {
      ImageInfo table = header;
      table.source = item_name;
      return start_query(table, options, warn);
    };
    return Digested{Kind::List, context.input().values, start};
  };
}

}  // namespace

Operation query_operation() {
  return {.name = "query",
          .summary = "Read the sums of boxes from a table that sat or moments made",
          .operands = "TABLE",
          .description =
              "Each box gets a row, with its sum for each channel. EXR, TIFF and NRRD tables record their padding\n"
              "and origin; for other formats, repeat --pad and --origin here.",
          .examples = {"sumac query table.npy --rect 10,20,64,64", "sumac query moments.exr --stats --rects cells.csv"},
          .own_options = {"Options",
                          {{.name = "--rect",
                            .takes = Takes::Text,
                            .value = "BOX",
                            .help = "x,y,w,h, or x,y,z,w,h,d in a volume (repeatable)",
                            .repeatable = true},
                           {"--rects", Takes::InputFile, "FILE", "A file of boxes, one a row"},
                           {"--stats", Takes::Nothing, "", "Give n, means and covariances from a moment table"},
                           {"--pad", Takes::Nothing, "", "The table was made with --pad"},
                           {"--origin", Takes::Numbers, "A,B,C", "The table was made with this --origin"}}},
          .set_up = set_up};
}

}  // namespace sumac::ops
