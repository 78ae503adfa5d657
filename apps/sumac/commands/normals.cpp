#include "sumac/graph/normals.hpp"

#include <algorithm>

#include "common_options.hpp"

namespace sumac::cli {
namespace {

ops::Stage normals_stage(Arguments& arguments) {
  NormalsOptions options;
  options.radius = arguments.integer("--radius").value_or(options.radius);
  if (arguments.has("--intrinsics"))
    std::ranges::copy(arguments.numbers("--intrinsics", 4), options.intrinsics.emplace().begin());
  options.depth_scale = arguments.number("--depth-scale");
  std::ranges::copy(arguments.numbers("--viewpoint", 3), options.viewpoint.begin());
  options.edge = arguments.number("--edge");
  options.curvature = arguments.has("--curvature");
  options.points = arguments.has("--points");

  ops::Stage stage = new_stage(arguments);
  stage.build = [options](const ops::StageContext& context) {
    NormalsOptions for_format = options;
    for_format.points |= context.format != nullptr && context.format->is_point_cloud();
    return normals(context.input(), for_format);
  };
  return stage;
}

}  // namespace

Command normals_command() {
  return {.name = "normals",
          .summary = "Surface normals of a depth map or an organised point cloud",
          .description =
              "The input is a float XYZ image, or a depth map with --intrinsics, in which 0 is a hole. The result has\n"
              "the f32 channels X,Y,Z, and is NaN where no plane fits. PCD and PLY files get the points too.",
          .examples = {"sumac normals depth.png --intrinsics 525,525,319.5,239.5 --depth-scale 5000 -o normals.exr",
                       "sumac normals cloud.pcd --radius 5 --edge 0.05 -o surface.ply"},
          .own_options = {"Options",
                          {{"--radius", "R", "Fit a plane to the window of 2R+1 pixels a side (default: 3)"},
                           {"--intrinsics", "FX,FY,CX,CY", "The pinhole camera of a depth map"},
                           {"--depth-scale", "UNITS", "Stored units a metre; an integer depth map needs it"},
                           {"--viewpoint", "X,Y,Z", "The point that normals face (default: 0,0,0)"},
                           {"--edge", "J", "Shrink windows to leave out jumps of over J times the depth"},
                           {"--curvature", "", "Add the channel curvature"},
                           {"--points", "", "Add the channels P.X,P.Y,P.Z"}}},
          .shared_options = with_job_options({&kResultOptions}),
          .make_stage = normals_stage};
}

}  // namespace sumac::cli
