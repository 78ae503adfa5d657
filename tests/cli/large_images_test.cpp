// The options for images too large to look at or to hold: view --fit, info --header and the limits on memory.
#include <fmt/core.h>

#include <algorithm>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using Colour = std::vector<f64>;

Samples picture_of(const Shell& sh, const std::string& command) {
  sh.ok(command + " -o look.png");
  return sh.read_image("look.png");
}

Colour at(const Samples& picture, i64 x, i64 y) { return picture.pixel(y * picture.info.shape.width + x); }

TEST_CASE("--fit bounds the picture's longest side, legends and all") {
  const Shell sh;
  sh.ok("sumac calc x --size 600x250 -o wide.tif; sumac calc '[x, y, x * y, x - y, 1]' --size 250x600 -o five.tif");
  CHECK(picture_of(sh, "sumac view wide.tif --fit 120").info.shape == Shape{120, 50});
  CHECK(picture_of(sh, "sumac view wide.tif --fit 1").info.shape == Shape{1, 1});
  CHECK(picture_of(sh, "sumac view five.tif --channels 0 --fit 200 --legend").info.shape.height == 200);
  const Shape sheet = picture_of(sh, "sumac view five.tif --fit 500").info.shape;
  CHECK(std::max(sheet.width, sheet.height) <= 500);
  CHECK(std::max(sheet.width, sheet.height) > 490);
  sh.ok("sumac view wide.tif --fit 601 -o same.png; sumac view wide.tif -o whole.png; cmp same.png whole.png");

  sh.refuses("sumac view wide.tif --fit 0 -o out.png", 2, {"--fit"});
  sh.refuses("sumac view wide.tif --fit 99 --zoom 2 -o out.png", 2, {"--fit", "--zoom"});
  sh.refuses("sumac view five.tif --fit 99 -o out.png", 1, {"five.tif", "--fit", "--channels"});
  sh.refuses("sumac view wide.tif --zoom 64 --max-memory 200M -o out.png", 1, {"wide.tif", "--fit"});
}

TEST_CASE("--fit averages, and keeps holes, rare pixels and points in sight") {
  const Shell sh;
  const Samples checks =
      picture_of(sh, "sumac calc '(x + y) % 2 * [200, 100, 50]' --size 80x80 --dtype u8 | sumac view --fit 10");
  CHECK(at(checks, 3, 7) == Colour{100, 50, 25});

  const Samples map = picture_of(sh, "sumac calc x --size 2x1 | sumac view");
  const Samples holes = picture_of(sh, "sumac calc 'x < 40 || y % 8 > 0 ? nan : 1' --size 80x80 | sumac view --fit 10");
  CHECK(at(holes, 4, 5) == Colour{150, 150, 150});
  CHECK(at(holes, 5, 5) == map.pixel(1));

  sh.ok("sumac calc 'x == 455 && y == 123' --size 500x400 -o dot.png; sumac mask a dot.png -o dot.csv");
  const Samples dot = picture_of(sh, "sumac view dot.png --fit 50");
  CHECK(at(dot, 45, 12) == map.pixel(1));
  CHECK(at(dot, 44, 12) == map.pixel(0));
  const Samples marked = picture_of(sh, "sumac view dot.png --fit 50 --points dot.csv");
  CHECK(at(marked, 45, 12) == Colour{255, 0, 0});
  CHECK(at(marked, 44, 12) == map.pixel(0));
}

TEST_CASE("info --header gives all but the statistics") {
  const Shell sh;
  sh.ok("sumac calc '[x, y]' --size 30x20 --dtype u8 | sumac sat --pad -o t.tif");
  const std::string header = sh.ok("sumac info --header t.tif");
  CHECK_THAT(header, mentions("t.tif: 31x21, i64, channels Y,A\n") && mentions("table_padded") && !mentions("mean"));
  CHECK(sh.ok("sumac info t.tif").starts_with(header));
  CHECK(sh.ok("sumac info --header --json t.tif") ==
        R"({"file":"t.tif","width":31,"height":21,"depth":1,"dtype":"i64","channels":["Y","A"],)"
        R"("alpha":"A","premultiplied":false,"table":"sums","table_padded":true})"
        "\n");
}

TEST_CASE("--max-gpu-memory takes a size, before or after the command") {
  const Shell sh;
  CHECK(sh.ok("sumac --max-gpu-memory 1G calc 'sum(x)' --size 3x1; sumac calc 1 --max-gpu-memory=512MiB") == "3\n1\n");
  sh.refuses("sumac calc 1 --max-gpu-memory lots", 2, {"--max-gpu-memory", "lots"});
}

TEST_CASE("the program takes any type for a table that fits it, as the library does") {
  const Shell sh;
  CHECK(sh.grid("sumac calc x --size 3x1 --dtype u8 | sumac sat --dtype u64") == "0 1 3");
  CHECK_THAT(sh.ok("sumac calc x --size 3x1 --dtype u8 | sumac sat --dtype u8 | sumac info"), mentions("3x1, u8"));
}

}  // namespace
}  // namespace sumac::test
