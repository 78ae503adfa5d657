#include <memory>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/ops/shared_options.hpp"
#include "sumac/view/labels.hpp"
#include "sumac/view/picture.hpp"

namespace sumac::ops {
namespace {

/// No expression can have this name.
constexpr const char* kLabels = "--labels";

view::Options view_options(const OptionValues& values) {
  values.forbid_together("--fit", "--zoom");
  view::Options options;
  options.slice = values.integer("--slice");
  if (const std::vector<f64> ends = values.numbers("--range"); !ends.empty()) {
    if (ends[0] == ends[1]) throw UsageError("--range takes two different numbers, not {} twice", ends[0]);
    options.range = {ends[0], ends[1]};
  }
  options.sizing = {values.integer("--zoom"), values.integer("--fit"), values.has("--legend")};
  if (const auto file = values.text("--points")) options.points = view::PointList(io::load_source(*file));
  options.outlined = values.has(kLabels);
  return options;
}

void require_holds_picture(const io::Format* format, const Shape& shape) {
  if (format != nullptr && io::stored_type(*format, view::picture_info(shape), {}) != DType::U8)
    throw UsageError("{} cannot hold a picture of 8 bits; write png, jpg or tif", format->title);
}

class ViewDigest final : public Digest {
 public:
  ViewDigest(view::Painter painter, const io::Format* format, Warn warn)
      : painter_(std::move(painter)), format_(format), warn_(std::move(warn)) {}

  std::vector<Band> wanted() const override { return {painter_.wanted()}; }
  u64 bytes() const override { return painter_.bytes(); }
  void add(Band layers, std::span<const Buffer> planes) override { painter_.add(layers, planes); }
  Result finish() override {
    Image picture = painter_.paint(warn_);
    require_holds_picture(format_, picture.info.shape);
    return picture;
  }

 private:
  view::Painter painter_;
  const io::Format* format_;
  Warn warn_;
};

void set_up(const OptionValues& values, Stage& stage) {
  if (const auto path = values.text(kLabels)) stage.own_inputs[kLabels] = *path;
  const bool of_keys = values.text("--colors") == "labels";
  for (const char* option : {"--range", "--legend"}) {
    if (of_keys && values.has(option))
      throw UsageError("--colors labels has no scale, so it does not go with {}", option);
  }
  stage.build = [of_keys,
                 options = std::make_shared<const view::Options>(view_options(values))](const StageContext& context) {
    require_holds_picture(context.format, {});
    Channels shown = of_keys ? view::key_colours(context.input()) : context.input();
    if (options->outlined) shown = spread(shown, context.extent());
    ImageInfo header = shown.info();
    header.reading.type = (of_keys ? shown : context.input()).values.front().type_in_file();
    if (options->outlined) {
      const Value labels =
          only_channel(context.scope.inputs.at(kLabels), "the label image", "save one with convert --channels");
      std::ranges::copy(view::outlines_of(spread(labels, header.shape)), std::back_inserter(shown.values));
    }
    const auto start = [options, header, format = context.format, limit = context.max_memory](
                           const std::string& item_name, const Warn& warn) {
      ImageInfo image = header;
      image.source = item_name;
      return std::make_unique<ViewDigest>(view::Painter(image, options, limit), format, warn);
    };
    return Digested{Kind::Image, shown.values, start};
  };
}

}  // namespace

Operation view_operation() {
  return {
      .name = "view",
      .summary = "Draw any image as a picture to look at",
      .operands = "INPUT... -o PICTURE",
      .description =
          "One channel goes through a colour map, from dark violet to yellow, over its range without outliers.\n"
          "R,G,B are shown as colour, and unit vectors as a normal map. Other channels make a sheet of labelled\n"
          "panels. Missing samples are grey, or magenta among R,G,B. Points are red, and outlines pink.",
      .examples = {"sumac view depth.png --nodata 0 --legend -o look.png",
                   "sumac view stack.tif --slice 12 --points spots.csv --zoom 4 -o look.png",
                   "sumac view nuclei.tif --labels labels.tif -o outlines.png",
                   "sumac view mosaic.tif --fit 1200 -o overview.png",
                   "sumac view renders/ --range 0,1 -o 'previews/{stem}.png'"},
      .own_options = {"Options",
                      {{.name = "--slice",
                        .takes = Takes::Integer,
                        .value = "Z",
                        .help = "The slice of a volume, from 0 (default: the middle one)",
                        .least = 0},
                       {"--points", Takes::InputFile, "FILE",
                        "Mark the x, y (and z) of a CSV list, such as mask, split or stats writes"},
                       {kLabels, Takes::InputImage, "FILE", "Outline each object of a label image or mask"},
                       {"--colors", Takes::Choice, "map|labels", "A scale of values, or a colour for each label",
                        "map"},
                       {.name = "--range",
                        .takes = Takes::Numbers,
                        .value = "LOW,HIGH",
                        .help = "The values at the two ends of the colours (default: automatic)",
                        .count = 2},
                       {.name = "--fit",
                        .takes = Takes::Integer,
                        .value = "N",
                        .help = "Shrink the picture until its longest side is at most N pixels",
                        .least = 1,
                        .most = 1'000'000},
                       {.name = "--zoom",
                        .takes = Takes::Integer,
                        .value = "N",
                        .help = "Draw each pixel N times as wide and high",
                        .least = 1,
                        .most = 64},
                       {"--legend", Takes::Nothing, "", "Add the colour bar, the range and the channel's name below"}}},
      .set_up = set_up};
}

}  // namespace sumac::ops
