// What `view` draws.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using Values = std::vector<f64>;

const Values kGrey = {150, 150, 150};
const Values kMagenta = {255, 0, 255};
const Values kRed = {255, 0, 0};

Samples picture_of(const Shell& sh, const std::string& command) {
  sh.ok(command + " -o look.png");
  return sh.read_image("look.png");
}

Values at(const Samples& picture, i64 x, i64 y) { return picture.pixel(y * picture.info.shape.width + x); }

i64 count_of(const Samples& picture, const Values& colour) {
  i64 count = 0;
  for (i64 i = 0; i < picture.info.shape.pixels(); ++i) count += picture.pixel(i) == colour ? 1 : 0;
  return count;
}

/// Pixel i has the colour of level i / 255.
Samples colour_map(const Shell& sh) { return picture_of(sh, "sumac calc x --size 256x1 | sumac view"); }

/// CIE L*, a different measure from the one that the map is made in.
f64 lightness(const Values& colour) {
  const auto light = [&](int channel) {
    const f64 level = colour[channel] / 255;
    return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
  };
  return 116 * std::cbrt(0.2126 * light(0) + 0.7152 * light(1) + 0.0722 * light(2)) - 16;
}

TEST_CASE("the colour map's lightness rises evenly, and it has no grey") {
  const Samples map = colour_map(Shell());
  REQUIRE(map.info.shape == Shape{256, 1});
  CHECK(map.info.dtype == DType::U8);
  const f64 mean_rise = (lightness(map.last_pixel()) - lightness(map.pixel(0))) / 17;
  CHECK(mean_rise > 4);
  for (std::size_t i = 15; i < 256; i += 15)
    CHECK(std::abs((lightness(map.pixel(i)) - lightness(map.pixel(i - 15))) / mean_rise - 1) < 0.25);
  for (std::size_t i = 0; i < 256; ++i) CHECK(std::ranges::max(map.pixel(i)) - std::ranges::min(map.pixel(i)) > 40);
}

TEST_CASE("outliers and missing samples leave the range alone") {
  const Shell sh;
  const Samples map = colour_map(sh);
  const Samples look =
      picture_of(sh,
                 "sumac calc 'y > 0 || x > 3 ? 1000 + x : x == 0 ? 1e20 : x == 1 ? -1e20 : x == 2 ? nan "
                 ": inf' --size 256x4 | sumac view");
  for (i64 x = 0; x < 256; ++x) CHECK(at(look, x, 1) == map.pixel(x));
  CHECK(at(look, 0, 0) == map.last_pixel());
  CHECK(at(look, 1, 0) == map.pixel(0));
  CHECK(at(look, 2, 0) == kGrey);
  CHECK(at(look, 3, 0) == kGrey);

  sh.write_grid("depth.png", "0 1000 1255 1100", DType::U16);
  const Samples depth = picture_of(sh, "sumac view depth.png --nodata 0");
  CHECK(depth.pixel(0) == kGrey);
  CHECK(depth.pixel(3) == map.pixel(100));
  CHECK(picture_of(sh, "sumac view depth.png --range 1090,1345").pixel(3) == map.pixel(10));
  CHECK(picture_of(sh, "sumac view depth.png --range 1345,1090").pixel(3) == map.pixel(245));
}

TEST_CASE("sparse, constant, empty and extreme images have a range") {
  const Shell sh;
  const Samples map = colour_map(sh);
  const auto of = [&](const std::string& calc) { return picture_of(sh, "sumac calc " + calc + " | sumac view"); };
  const Samples sparse = of("'index == 7' --size 1100x1000");
  CHECK(sparse.pixel(7) == map.last_pixel());
  CHECK(sparse.pixel(8) == map.pixel(0));
  CHECK(of("'x < 0' --size 2x2").pixel(0) == map.pixel(0));
  CHECK(of("'x >= 0' --size 2x2").pixel(0) == map.last_pixel());
  CHECK(count_of(of("'x + nan' --size 2x2"), kGrey) == 4);
  CHECK(of("'(x - 1) * 1.7e308' --size 3x1").pixel(1) == map.pixel(128));
}

TEST_CASE("colour is shown as colour, and unit vectors as normals") {
  const Shell sh;
  const auto of = [&](const std::string& calc) { return picture_of(sh, "sumac calc " + calc + " | sumac view"); };
  CHECK(of("'[10 + x, 20, 30, 0]' --size 2x1 --dtype u8").channels ==
        std::vector<Values>{{10, 11}, {20, 20}, {30, 30}});
  CHECK(of("'[x == 0, x == 1, 0]' --size 2x1 --dtype f32").pixel(0) == kRed);

  const Samples render = of("'x == 1 ? [nan, 0, 0] : x == 0 ? [8, 8, 8] : [0, 0.5, 0.5]' --size 5x1");
  CHECK(render.pixel(0) == Values{255, 255, 255});
  CHECK(render.pixel(1) == kMagenta);
  const f64 dim = std::round(255 * std::pow(0.5 / 8, 1 / 2.2));
  CHECK(render.pixel(2) == Values{0, dim, dim});

  sh.ok("sumac calc 'x == 0 ? nan : [x, y, 50 + 0.75 * x]' --size 9x9 -o points.exr");
  for (const std::string file : {"n.exr", "n.npy"}) {
    const Samples normals = picture_of(sh, fmt::format("sumac normals points.exr -o {0}; sumac view {0}", file));
    CHECK(at(normals, 0, 4) == kGrey);
    // The normal is 0.6, 0, -0.8.
    CHECK(relative_distance(at(normals, 4, 4), {204, 127.5, 229.5}) < 0.003);
  }
}

TEST_CASE("several channels make a sheet, and a legend goes below") {
  const Shell sh;
  const Samples map = colour_map(sh);
  sh.ok("sumac calc '[x < 1, 5 * (x < 2), -9 * (x >= 3)]' --size 4x4 --names u,v,w -o three.nrrd");
  const Samples sheet = picture_of(sh, "sumac view three.nrrd --zoom 50");
  const Samples blank = picture_of(sh, "sumac calc '0 * a' three.nrrd | sumac view --zoom 50");
  REQUIRE(sheet.info.shape == blank.info.shape);
  CHECK(count_of(sheet, map.last_pixel()) - count_of(blank, map.last_pixel()) == (1 + 2 + 3) * 4 * 50 * 50);
  CHECK(picture_of(sh, "sumac calc '[x, y, 1]' --size 4000x40 | sumac sat | sumac view").info.shape.width < 1300);

  const Samples bare = picture_of(sh, "sumac view three.nrrd --channels v --zoom 50");
  const Samples legend = picture_of(sh, "sumac view three.nrrd --channels v --zoom 50 --legend");
  CHECK(bare.info.shape == Shape{200, 200});
  CHECK(std::ranges::equal(bare.channels[1], std::span(legend.channels[1]).first(bare.channels[1].size())));
  CHECK(at(legend, 0, 203) == map.pixel(0));
  CHECK(at(legend, 199, 203) == map.last_pixel());
  CHECK(count_of(legend, {235, 235, 235}) > 20);
}

TEST_CASE("a volume shows one slice, and the points in it") {
  const Shell sh;
  const Samples map = colour_map(sh);
  sh.ok("sumac calc '51 * z' --size 40x30x6 -o v.nrrd; sumac mask 'x == 9 && y == 20 && z == 1' v.nrrd -o p.csv");
  CHECK(picture_of(sh, "sumac view v.nrrd").pixel(0) == map.pixel(153));
  const Samples marked = picture_of(sh, "sumac view v.nrrd --slice 1 --points p.csv");
  CHECK(marked.info.shape == Shape{40, 30});
  CHECK(at(marked, 9, 20) == kRed);
  CHECK(at(marked, 10, 20) == map.pixel(51));
  CHECK(at(marked, 14, 20) == kRed);
  CHECK_THAT(sh.run("sumac view v.nrrd --points p.csv -o look.png").err, mentions("no point lies in slice 3"));
  CHECK(count_of(sh.read_image("look.png"), kRed) == 0);
  CHECK(at(picture_of(sh, "sumac run 'scan --axis z --last | view --points p.csv' v.nrrd"), 9, 20) == kRed);

  CHECK(count_of(picture_of(sh, "sumac mask 'x < 5' v.nrrd | sumac view v.nrrd --points - --zoom 2"), kRed) == 600);
  sh.write("other.txt", "label Y X\ncat 2.6 1.2\ndog 1e300 4\n");
  CHECK_THAT(sh.run("sumac view v.nrrd --points other.txt -o look.png").err, mentions("1 of 2 points lie outside"));
  CHECK(at(sh.read_image("look.png"), 1, 3) == kRed);
}

TEST_CASE("each picture of a batch gets its own rows of the list") {
  const Shell sh;
  sh.ok(
      "mkdir in; sumac calc 'index == 1' --size 3x2 -o in/1.png; sumac calc 'index == 5' --size 3x2 -o 'in/2, b.png'\n"
      "sumac calc 'x < 0' --size 3x2 -o in/3.png; sumac mask a in/ -o p.csv\n"
      "sumac view ./in --points p.csv -o 'out/{stem}.png'; sumac mask a in/3.png -o none.csv");
  CHECK(sh.read_image("out/1.png").pixel(1) == kRed);
  CHECK(count_of(sh.read_image("out/1.png"), kRed) == 1);
  CHECK(sh.read_image("out/2, b.png").pixel(5) == kRed);
  CHECK(count_of(sh.read_image("out/3.png"), kRed) == 0);
  CHECK(count_of(picture_of(sh, "sumac view in/1.png --points none.csv"), kRed) == 0);

  CHECK_THAT(sh.run("sumac view out/1.png --points p.csv -o look.png").err, mentions("no row's file is out/1.png"));

  for (const char* name : {"=1.png", "\t1.png", "#1.png", "\"1\".png"}) {
    sh.ok(fmt::format("cp in/1.png '{0}'; sumac mask a '{0}' --batch -o odd.csv", name));
    CHECK(picture_of(sh, fmt::format("sumac view './{}' --points odd.csv", name)).pixel(1) == kRed);
  }
}

TEST_CASE("colours keep their hue, and bytes their values") {
  const Shell sh;
  CHECK(picture_of(sh, "sumac calc '[51000, 48000, 46000] + 0*x' --size 8x8 --dtype u16 | sumac view").pixel(0) ==
        std::vector<f64>{255, 240, 230});
  CHECK(picture_of(sh, "sumac calc '[100, 130, 160] + x' --size 8x8 --dtype u8 | sumac view --nodata 0").pixel(0) ==
        std::vector<f64>{100, 130, 160});
}

TEST_CASE("view refuses what it cannot draw") {
  const Shell sh;
  sh.ok("sumac calc z --size 4x4x3 -o v.nrrd; sumac mask a v.nrrd -o p.npy; sumac mask a v.nrrd -o p.jsonl");
  sh.write("names.csv", "row,column\n1,2\n");
  sh.write("gap.csv", "x,y\n1,2\n3,\n");
  const std::string view = "sumac view v.nrrd -o look.png ";
  sh.refuses(view + "--slice 3", 1, {"v.nrrd", "last is 2"});
  sh.refuses(view + "--slice -1", 2, {"--slice"});
  sh.refuses(view + "--range 1,1", 2, {"--range"});
  sh.refuses(view + "--zoom 64 --max-memory 100K", 1, {"v.nrrd", "--zoom"});
  sh.refuses(view + "--zoom 0", 2, {"--zoom"});
  sh.refuses(view + "--points p.npy", 1, {"p.npy", "CSV"});
  sh.refuses(view + "--points p.jsonl", 1, {"p.jsonl", "CSV"});
  sh.refuses(view + "--points names.csv", 1, {"names.csv", "x and y"});
  sh.refuses(view + "--points gap.csv", 1, {"gap.csv", "line 3"});
  sh.refuses("sumac view v.nrrd -o look.exr", 2, {"OpenEXR", "png"});
  sh.refuses("sumac view v.nrrd -o look.csv", 2, {"CSV"});
}

}  // namespace
}  // namespace sumac::test
