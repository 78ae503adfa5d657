#include "sumac/ops/shared_options.hpp"

namespace sumac::ops {
namespace {

/// `calc 1 --size 8x8 -o ones.npy` means an image, while `calc 'mean(a)' scans/ -o means.npy` means a list.
bool wants_image(const StageContext& context) {
  const io::Format* format = context.format;
  if (format == nullptr) return false;
  return !format->writes_lists() || (context.scope.size && format == &io::format_named("npy"));
}

void set_up(const OptionValues& values, Stage& stage) {
  stage.reads = Stage::Reads::Nothing;
  stage.build = [formula = Formula(stage, kScript.name, *values.value(kScript.name))](const StageContext& context) {
    const Channels result = formula.evaluate(context);
    return result.is_number() && wants_image(context) ? context.scope.as_whole_image(result) : result;
  };
}

}  // namespace

Operation calc_operation() {
  return {
      .name = "calc",
      .summary = "Filter, threshold or combine images with an expression",
      .script = "EXPR",
      .operands = "[INPUT...]",
      .description =
          "EXPR says what to compute at each pixel. A result that is the same everywhere, such as mean(a), is\n"
          "printed as a number. @FILE reads EXPR from a file. Below, e is any expression, m a mask and k labels.\n\n"
          "  inputs       a b c ... in the order given (A is a), or NAME=PATH; constants by -D NAME=NUMBER\n"
          "  channels     a.R; the layer a.diffuse; a[0]; a[0:3], which is 0, 1 and 2; [e1, e2, e3] joins\n"
          "  position     x y z index width height depth; also pi nan inf; maxval(a) is 255 for u8, 1 for floats\n"
          "               xorigin yorigin zorigin: the first pixel's centre, in the first input's own coordinates\n"
          "  operators    + - * / % ^ (a power)  < <= == != >= >  && || !  c ? e1 : e2\n"
          "  of a sample  abs sign floor ceil round sqrt exp log log2 log10 sin cos tan asin acos atan isnan isfinite\n"
          "  of several   pow(base, exponent) atan2(y, x) hypot(e1, e2) min(e1, e2, ...) max(e1, e2, ...)\n"
          "               clamp(e, low, high) lerp(from, to, t)\n"
          "  of channels  length(e) dot(e1, e2) any(e) all(e) luma(e)\n"
          "  whole image  sum(e) mean(e) std(e) min(e) max(e) median(e) percentile(e, p) otsu(e), for each channel\n"
          "  neighbours   shift(e, dx, dy[, dz]) reads e at x+dx, y+dy. around(e) is e at each neighbour in turn,\n"
          "               within any all count sum mean min max, as in count(around(a) > a)\n"
          "  windows      boxsum boxmean boxvar boxstd boxmin boxmax boxmedian (e, r), boxcov(e1, e2, r) and\n"
          "               boxpercentile(e, p, r) span 2r+1 pixels on every axis; rx, ry[, rz] in place of r gives\n"
          "               each its own. gauss(e, sigma) smooths, and likewise takes sx, sy[, sz]\n"
          "  objects      label(e[, connectivity]) numbers connected pixels of equal value, but not 0; fillholes(m)\n"
          "               watershed(e, seeds[, m]) floods e upwards from the seeds' labels, within m\n"
          "  distances    distance(m) to the nearest pixel where m is false; nearest(k) is the nearest k that is not "
          "0.\n"
          "               Both take a spacing, sx, sy[, sz]; xspacing yspacing zspacing are the first input's\n"
          "  by key       keycount(k); keysum keymean keystd keymin keymax keymedian (e, k): at each pixel, that\n"
          "               figure over the pixels with the same k\n"
          "  tables       sat(e); satsum(e, r) and satmean(e, r) are boxes whose r may differ for each pixel\n"
          "  statements   m = boxmean(a, 7); a - m  # a comment\n\n"
          "Samples are not rescaled, and arithmetic never wraps around. Sums and extremes over pixels skip NaN.",
      .examples = {"sumac calc 'A + B + C' diffuse.exr specular.exr emission.exr -o beauty.exr",
                   "sumac calc 'a > boxmean(a, 15) - k' -D k=8 scans/ -o 'clean/{stem}.png'",
                   "sumac calc 'k = label(a > otsu(a)); keycount(k) >= 100 ? k : 0' scan.tif -o labels.tif",
                   "sumac calc 'mean(a)' photo.png", "sumac calc 'hypot(x - 32, y - 32)' --size 64x64 -o cone.tif"},
      .shared_options = {&expression_options(), &result_options()},
      .set_up = set_up};
}

}  // namespace sumac::ops
