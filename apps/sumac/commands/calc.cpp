#include "common_options.hpp"
#include "sumac/driver/destination.hpp"
#include "sumac/graph/narrowing.hpp"

namespace sumac::cli {
namespace {

/// `calc 1 --size 8x8 -o ones.npy` means an image, while `calc 'mean(a)' scans/ -o means.npy` means a list.
bool wants_image(const driver::StageContext& context) {
  const io::Format* format = context.format;
  if (format == nullptr || driver::is_text(*format)) return false;
  return !format->writes_lists() || context.scope.size.has_value();
}

driver::Stage calc_stage(Arguments& arguments) {
  driver::Stage stage = new_stage(arguments);
  stage.reads = driver::Stage::Reads::Nothing;
  stage.build = [expression = add_expression(stage, arguments, arguments.script)](const driver::StageContext& context) {
    const Channels result = context.evaluate(expression);
    const std::optional<Shape> extent = context.scope.extent();
    return result.is_number() && extent && wants_image(context) ? spread(result, *extent) : result;
  };
  return stage;
}

}  // namespace

Command calc_command() {
  return {.name = "calc",
          .summary = "Evaluate an expression over images",
          .script = "EXPR",
          .operands = "[INPUT...]",
          .description =
              "A result that does not vary with position is printed as a number. @FILE reads EXPR from a file.\n\n"
              "  inputs       a b c ... in the order given, or NAME=PATH; a.R a.diffuse a[0] a[0:3] [e1, e2, e3]\n"
              "  position     x y z index width height depth; also pi nan inf maxval(a)\n"
              "  operators    + - * / % ^  < <= == != >= >  && || !  c ? e1 : e2\n"
              "  functions    abs sign floor ceil round sqrt exp log log2 log10 pow sin cos tan asin acos atan\n"
              "               atan2 hypot min max clamp lerp isnan isfinite\n"
              "  channels     length dot any all luma\n"
              "  neighbours   shift(e, dx, dy[, dz]); around(e) within any all count sum mean min max\n"
              "  windows      boxsum boxmean boxvar boxstd boxmin boxmax (e, r); boxcov(e1, e2, r); or rx, ry[, rz]\n"
              "  tables       sat(e) satsum(e, r) satmean(e, r)\n"
              "  whole image  sum mean std min max\n"
              "  statements   m = boxmean(a, 7); a - m  # a comment",
          .examples = {"sumac calc 'A + B + C' diffuse.exr specular.exr emission.exr -o beauty.exr",
                       "sumac calc 'a > boxmean(a, 15) - k' -D k=8 scans/ -o 'clean/{stem}.png'",
                       "sumac calc 'mean(a)' photo.png", "sumac calc 'hypot(x - 32, y - 32)' --size 64x64 -o cone.tif"},
          .shared_options = with_job_options({&kExpressionOptions, &kResultOptions}),
          .make_stage = calc_stage};
}

}  // namespace sumac::cli
