#include <algorithm>

#include "sumac/graph/normals.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

void set_up(const OptionValues& values, Stage& stage) {
  NormalsOptions options;
  options.radius = *values.integer("--radius");
  if (values.has("--intrinsics"))
    std::ranges::copy(values.numbers("--intrinsics"), options.intrinsics.emplace().begin());
  options.depth_scale = values.number("--depth-scale");
  std::ranges::copy(values.numbers("--viewpoint"), options.viewpoint.begin());
  options.edge = values.number("--edge");
  options.curvature = values.has("--curvature");
  options.points = values.has("--points");
  options.exact_points = stage.dtype == DType::F64;

  stage.build = [options](const StageContext& context) {
    NormalsOptions for_format = options;
    for_format.points |= context.format != nullptr && context.format->is_point_cloud();
    return normals(context.input(), for_format);
  };
}

}  // namespace

Operation normals_operation() {
  return {
      .name = "normals",
      .summary = "Surface normals of a depth map or an organised point cloud",
      .description =
          "The input is a float XYZ image, or a depth map with --intrinsics, in which 0 is a hole. The result has\n"
          "the f32 channels X,Y,Z, and is NaN where no plane fits. PCD and PLY files get the points too.",
      .examples = {"sumac normals depth.png --intrinsics 525,525,319.5,239.5 --depth-scale 5000 -o normals.exr",
                   "sumac normals cloud.pcd --radius 5 --edge 0.05 -o surface.ply"},
      .own_options = {"Options",
                      {{"--radius", Takes::Integer, "R", "Fit a plane to the window of 2R+1 pixels a side", "3"},
                       {.name = "--intrinsics",
                        .takes = Takes::Numbers,
                        .value = "FX,FY,CX,CY",
                        .help = "A depth map's focal lengths and principal point, in pixels",
                        .count = 4},
                       {"--depth-scale", Takes::Number, "UNITS",
                        "How many stored units make a metre, such as 1000; an integer depth map needs it"},
                       {.name = "--viewpoint",
                        .takes = Takes::Numbers,
                        .value = "X,Y,Z",
                        .help = "The point that normals face",
                        .default_value = "0,0,0",
                        .count = 3},
                       {"--edge", Takes::Number, "J", "Shrink windows to leave out jumps of over J times the depth"},
                       {"--curvature", Takes::Nothing, "", "Add the channel curvature"},
                       {"--points", Takes::Nothing, "", "Add the channels P.X,P.Y,P.Z"}}},
      .shared_options = {&result_options()},
      .set_up = set_up};
}

}  // namespace sumac::ops
