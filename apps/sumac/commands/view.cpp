#include <memory>

#include "common_options.hpp"
#include "sumac/ops/whole_digest.hpp"
#include "sumac/view/picture.hpp"

namespace sumac::cli {
namespace {

constexpr i64 kMostZoom = 64;

view::Options view_options(Arguments& arguments) {
  view::Options options;
  options.slice = arguments.integer("--slice");
  if (options.slice.value_or(0) < 0) reject("--slice", *arguments.text("--slice"), "a number from 0");
  if (const std::vector<f64> ends = arguments.numbers("--range", 2); !ends.empty()) {
    if (ends[0] == ends[1]) reject("--range", *arguments.text("--range"), "two different numbers");
    options.range = {ends[0], ends[1]};
  }
  options.zoom = arguments.integer("--zoom");
  if (options.zoom && (*options.zoom < 1 || *options.zoom > kMostZoom))
    reject("--zoom", *arguments.text("--zoom"), fmt::format("a number from 1 to {}", kMostZoom));
  options.legend = arguments.has("--legend");
  if (const auto file = arguments.text("--points"))
    options.points = view::PointList(io::load_source(arguments.files_read.emplace_back(*file)));
  return options;
}

void require_holds_picture(const io::Format* format, const Shape& shape) {
  if (format != nullptr && io::stored_type(*format, view::picture_info(shape), {}) != DType::U8)
    throw UsageError("{} cannot hold a picture of 8 bits; write png, jpg or tif", format->title);
}

ops::Stage view_stage(Arguments& arguments) {
  ops::Stage stage;
  stage.build = [options =
                     std::make_shared<const view::Options>(view_options(arguments))](const ops::StageContext& context) {
    require_holds_picture(context.format, {});
    return ops::digest_whole(context.input(), ops::Kind::Image,
                             [options, format = context.format, limit = context.max_memory,
                              type = context.input().values.front().type_in_file()](Image image, const Warn& warn) {
                               image.info.reading.type = type;
                               Image picture = view::draw(image, *options, limit, warn);
                               require_holds_picture(format, picture.info.shape);
                               return picture;
                             });
  };
  return stage;
}

}  // namespace

Command view_command() {
  return {.name = "view",
          .summary = "A picture to look at",
          .operands = "INPUT... -o PICTURE",
          .description =
              "One channel goes through a colour map, from dark violet to yellow, over its range without outliers.\n"
              "R,G,B are shown as colour, and unit vectors as a normal map. Other channels make a sheet of labelled\n"
              "panels. Missing samples are grey, or magenta among R,G,B. Points are red.",
          .examples = {"sumac view depth.png --nodata 0 --legend -o look.png",
                       "sumac view stack.tif --slice 12 --points spots.csv --zoom 4 -o look.png",
                       "sumac view renders/ --range 0,1 -o 'previews/{stem}.png'"},
          .own_options = {"Options",
                          {{"--slice", "Z", "The slice of a volume, from 0 (default: the middle one)"},
                           {"--points", "FILE", "Mark the x, y (and z) of a CSV list, such as mask or split writes"},
                           {"--range", "LOW,HIGH", "The values at the two ends of the colours (default: automatic)"},
                           {"--zoom", "N", "Draw each pixel N times as wide and high"},
                           {"--legend", "", "Add the colour bar, the range and the channel's name below"}}},
          .shared_options = with_job_options({}),
          .make_stage = view_stage};
}

}  // namespace sumac::cli
