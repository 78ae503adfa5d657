// Small cases with known answers, on every device.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using Values = std::vector<f64>;
using Names = std::vector<std::string>;

f64 degrees_between(const Values& a, const Values& b) {
  const f64 cross = std::hypot(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]);
  return std::atan2(cross, a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) * 180 / std::numbers::pi;
}

/// How many of the normals in columns `left` to `right` are NaN, or over 0.05 degrees from `expected`.
i64 count_astray(const Samples& normals, i64 left, i64 right, const Values& expected) {
  i64 astray = 0;
  const Shape& shape = normals.info.shape;
  for (i64 y = 0; y < shape.height; ++y) {
    for (i64 x = left; x <= right; ++x)
      astray += degrees_between(normals.pixel(y * shape.width + x), expected) <= 0.05 ? 0 : 1;
  }
  return astray;
}

const Values kTiltedNormal = {0.447214, 0, -0.894427};

TEST_CASE("sat gives inclusive sums", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write("a.csv", "1,2,3\n4,5,6\n");
  CHECK(sh.grid("sumac sat a.csv") == "1 3 6; 5 12 21");
  CHECK(sh.grid("sumac sat a.csv --pad") == "0 0 0 0; 0 1 3 6; 0 5 12 21");

  sh.write_grid("wide.npy", "16777216 1; 1 1", DType::F32);
  CHECK(sh.grid("sumac sat wide.npy") == "16777216 16777217; 16777217 16777219");

  sh.write_grid("holes.npy", "1 nan; inf 2");
  const Outcome skipping = sh.run("sumac sat holes.npy --format csv");
  CHECK(skipping.out == "1,1\n1,3\n");
  CHECK_THAT(skipping.err, mentions("warning") && mentions("holes.npy") && mentions(" 2 "));
}

TEST_CASE("padding is zero in a reused buffer", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "prepare calc '7 + 0*x' --size 600x600 --dtype u8 -o 1.npy; prepare calc '1 + 0*x' --size 599x601 --dtype u8 -o "
      "2.npy\n"
      "sumac sat 1.npy 2.npy --pad --threads 1 -o out/");
  CHECK(sh.ok("prepare calc 'max(abs(a - x*y))' out/2.tif") == "0\n");
}

TEST_CASE("an integer table is exact or refused", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok("prepare calc 255 --size 2902x2902 --dtype u8 -o white.npy");
  const std::string last = " | prepare convert --crop 2901,2901,1,1";
  CHECK(sh.grid("sumac sat white.npy" + last) == "2147509020");
  CHECK(sh.grid("sumac sat white.npy --dtype u32" + last) == "2147509020");
  sh.refuses("sumac sat white.npy --dtype i32 -o table.npy", 1, {"white.npy", "i32"});

  sh.refuses("sumac calc 'sat(a)' white.npy --dtype i32 -o table.npy", 1, {"white.npy", "i32"});
  CHECK(sh.rows("sumac calc 'sat(a)' white.npy --format exr | prepare query --rect 2901,2901,1,1 --no-header") ==
        "2901 2901 1 1 255");

  sh.ok("sumac moments white.npy --crop 0,0,182,182 -o moments.npy");
  CHECK(sh.read_image("moments.npy").last_pixel() == Values{33124, 8446620, 2153888100});
}

TEST_CASE("moments of points leave out those that are not finite", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "prepare calc '[x == 2 ? nan : 1 + 3*x, x == 2 ? 1 : 2 + 3*x, x == 2 ? 1 : 3 + 3*x, 9]' --size 3x1"
      " --names X,Y,Z,W -o points.exr\n"
      "sumac moments points.exr --channels 0,1,2 -o table.tif");
  const Samples table = sh.read_image("table.tif");
  CHECK(table.last_pixel() == Values{2, 5, 7, 9, 17, 22, 27, 29, 36, 45});
  CHECK(table.info.channels ==
        Names{"n", "sum_X", "sum_Y", "sum_Z", "sum_X_X", "sum_X_Y", "sum_X_Z", "sum_Y_Y", "sum_Y_Z", "sum_Z_Z"});
}

TEST_CASE("sat equals the plain loop at every width", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  std::vector<Shape> shapes;
  for (i64 side = 1; side <= 1025; ++side) {
    if (side <= 130 || std::abs(side - 256) <= 1 || side >= 1023) shapes.insert(shapes.end(), {{side, 37}, {37, side}});
  }
  const auto sample = [](i64 x, i64 y) { return (x + 3 * y) % 251; };
  for (const Shape& shape : shapes) {
    const Image image = Image::allocate({"", shape, DType::U8, {"Y"}, {}, {}});
    for (i64 i = 0; i < shape.pixels(); ++i) image.planes[0].as<u8>()[i] = sample(i % shape.width, i / shape.width);
    sh.write_image(fmt::format("in/{}.npy", to_string(shape)), image);
  }
  sh.ok("sumac sat in/ -o 'out/{stem}.npy'");
  for (const Shape& shape : shapes) {
    Values expected(shape.pixels());
    for (i64 y = 0, i = 0; y < shape.height; ++y) {
      for (i64 x = 0, row = 0; x < shape.width; ++x, ++i)
        expected[i] = static_cast<f64>(row += sample(x, y)) + (y > 0 ? expected[i - shape.width] : 0);
    }
    INFO(to_string(shape));
    CHECK(relative_distance(sh.read_image(fmt::format("out/{}.npy", to_string(shape))).channels[0], expected) == 0);
  }
}

TEST_CASE("sat of one very long line", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "for size in 1x2097153 2097153x1; do prepare calc 1 --size $size --dtype u8 -o $size.npy; done\n"
      "sumac sat *.npy --format npy -o out/");
  CHECK(sh.rows("prepare calc '[max(a), max(abs(a - index - 1))]' out/ --no-header | cut -d, -f2-") ==
        "2097153 0; 2097153 0");
}

TEST_CASE("float sums give the same bytes every time", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "prepare calc '(index * 0.7548776662 % 1 - 0.5) * (1 + x)' --size 2048x2048 --precision f64 -o noise.npy\n"
      "for run in $(seq 20); do echo noise.npy; done > list");
  for (const std::string command : {"sat", "scan --axis flat"}) {
    sh.ok(
        fmt::format("sumac {0} noise.npy --threads 1 -o first.npy\n"
                    "sumac {0} --files-from list --threads 3 | prepare calc 'max(a != b)' b=first.npy -o differs.csv",
                    command));
    CHECK(sh.rows("tail -n +2 differs.csv | uniq -c | tr -s ' '") == " 20 noise.npy 0");
  }
}

TEST_CASE("arithmetic neither wraps nor surprises", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  for (const char* value : {"200", "100", "50"}) sh.write_grid(fmt::format("{}.png", value), value, DType::U8);
  CHECK(sh.grid("sumac calc 'A + B + C' 200.png 100.png 50.png") == "350");
  sh.write("a.txt", "-3 2\n");
  CHECK(sh.grid("sumac calc 'a^2' a.txt") == "9 4");
  CHECK(sh.grid("sumac calc '-a^2' a.txt") == "-9 -4");
  CHECK(sh.grid("sumac calc 'a % 4' a.txt") == "1 2");
  CHECK(sh.ok("echo unread | { sumac calc '2^3^2'; cat; }") == "512\nunread\n");
  sh.write_grid("top.png", "65535", DType::U16);
  CHECK(sh.grid("sumac calc 'a*a' top.png") == "4294836225");
  sh.write_grid("pair.png", "65535 65535", DType::U16);
  for (const char* square : {"max(around(a)) * a", "min(around(a))^2", "(a > 2 ? a : nan) * a"})
    CHECK(sh.grid(fmt::format("sumac calc '{}' pair.png", square)) == "4294836225 4294836225");
  CHECK(sh.ok("sumac calc 'max(y*width+x)' --size 6000x4000") == "23999999\n");
  sh.write_grid("range.npy", "-3 100 260", DType::F32);
  CHECK(sh.grid("sumac convert range.npy --dtype u8") == "0 100 255");
}

TEST_CASE("masks in 2D", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("a.npy", "-1 0 0 -2; 0 0 2 0; -3 0 0 0");
  const std::string lonely = "sumac mask 'a < 0 && !any(around(a) > 1)' a.npy";
  CHECK(sh.rows(lonely) == "x y value; 0 0 -1; 0 2 -3");
  CHECK(sh.rows(lonely + " --connectivity 4") == "x y value; 0 0 -1; 3 0 -2; 0 2 -3");
  CHECK(sh.ok(lonely + " --count") == "2\n");

  sh.write_grid("plateau.npy", "0 5 5 0 0 7 0");
  sh.write_grid("negative.npy", "-5 -5 -5 -1; -2 -5 -5 -5; -5 -5 -5 -5");
  CHECK(sh.rows("sumac mask 'all(a > around(a))' plateau.npy") == "x y value; 5 0 7");
  CHECK(sh.rows("sumac mask 'all(a > around(a))' negative.npy") == "x y value; 3 0 -1; 0 1 -2");
  CHECK(sh.rows("sumac mask 'all(a > around(a))' negative.npy --periodic x --emit d=2*a") == "x y d; 3 0 -2");
}

TEST_CASE("masks in 3D", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok("prepare calc 'index == 13 ? -1 : index == 0 ? 2 : 0' --size 3x3x3 -o a.nrrd");
  const std::string lonely = "sumac mask 'a < 0 && !any(around(a) > 1)' a.nrrd";
  CHECK(sh.rows(lonely) == "x y z value");
  CHECK(sh.rows(lonely + " --connectivity 18") == "x y z value; 1 1 1 -1");
  CHECK(sh.rows(lonely + " --connectivity 6") == "x y z value; 1 1 1 -1");
}

TEST_CASE("a mask of over 2^31 pixels", "[large]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write("header", "P5 46341 46341 255\n");
  sh.ok("cp header a.pgm; truncate -s +$((46341 * 46341 - 1)) a.pgm; printf '\\1' >> a.pgm");
  CHECK(sh.rows("sumac mask a a.pgm --emit i=index") == "x y i; 46340 46340 2147488280");
}

TEST_CASE("scans", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write("a.txt", "-5 0 2 -3 2 4 0 -1 2 8\n");
  CHECK(sh.grid("sumac scan a.txt --op max --init 1") == "1 1 2 2 2 4 4 4 4 8");
  sh.write("b.txt", "1 2 3 4 5 6 7\n");
  CHECK(sh.grid("sumac scan b.txt") == "1 3 6 10 15 21 28");
  CHECK(sh.grid("sumac scan b.txt --exclusive") == "0 1 3 6 10 15 21");
  CHECK(sh.grid("prepare calc 1 --size 1000000x1 --format npy | sumac scan --init 10 | prepare convert --crop "
                "999999,0,1,1") == "1000010");
  sh.write("c.txt", "1 9\n5 2\n");
  CHECK(sh.grid("sumac scan c.txt --axis y --reverse --init -1") == "5 10; 4 1");
  CHECK(sh.grid("sumac scan c.txt --axis y --op min --last") == "1 2");
}

TEST_CASE("split by key", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write("values.txt", ".5 .7 .9 .2 .6 .8\n");
  sh.write("keys.txt", "0 0 0 1 1 1\n");
  const std::string least = "sumac split --by b --min a values.txt keys.txt";
  CHECK(sh.rows(least + " --rest rest.csv") == "key x y value; 0 0 0 0.5; 1 3 0 0.2");
  CHECK(sh.rows("cat rest.csv") == "key x y value; 0 1 0 0.7; 0 2 0 0.9; 1 4 0 0.6; 1 5 0 0.8");
  sh.refuses("sumac split --by a --min b values.txt keys.txt -o out.csv --rest others.csv", 1, {"key", "whole"});

  sh.write("values.txt", "-1 5 -3 5 -3\n");
  sh.write("keys.txt", "7 2 7 2 7\n");
  CHECK(sh.rows(least) == "key x y value; 2 1 0 5; 7 2 0 -3");
  CHECK(sh.rows("sumac split --by -b --max a --where 'x > 1' --emit twice=2*a values.txt keys.txt") ==
        "key x y value twice; -7 2 0 -3 -6; -2 3 0 5 10");
}

TEST_CASE("a window depends on its own samples alone", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("hole.npy", "1 1 nan 1 1 1");
  sh.write_grid("row.npy", "1e20 1 1 1 1 1", DType::F32);
  sh.write_grid("column.npy", "1e20; 1; 1; 1; 1; 1", DType::F32);
  sh.write_grid("fractions.npy", "0.1 0.7 0.3 0 0 0 0");
  sh.ok("sumac calc 'boxmean(a,1)' *.npy -o 'out/{stem}.csv'");
  CHECK(sh.read("out/hole.csv") == "1,1,1,1,1,1\n");
  CHECK(sh.rows("cut -d, -f3- out/row.csv") == "1 1 1 1");
  CHECK(sh.rows("tail -n +3 out/column.csv") == "1; 1; 1; 1");
  CHECK(sh.rows("cut -d, -f5- out/fractions.csv") == "0 0 0");
}

TEST_CASE("window statistics", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "prepare calc '100000000 + index' --size 3x3 -o far.npy\n"
      "sumac calc 'boxvar(a,1)' far.npy -o variance.npy; sumac moments --radius 1 far.npy -o local.tif");
  CHECK(std::abs(sh.read_image("variance.npy").pixel(4)[0] - 20.0 / 3) < 1e-6);
  CHECK(relative_distance(sh.read_image("local.tif").pixel(4), {9, 100000004, 20.0 / 3}) < 1e-14);

  sh.write_grid("a.npy", "nan 1 2 3 4; 4 3 2 1 nan");
  CHECK(sh.grid("sumac calc 'boxmax(a,1)' a.npy --crop 0,0,5,1") == "1 2 3 4 4");
  CHECK(sh.grid("sumac calc 'boxmax(a,1)' a.npy --crop 0,1,5,1") == "4 4 3 2 1");
  CHECK(sh.grid("echo 10 20 60 | sumac calc 'boxsum(a,9)'") == "90 90 90");
}

TEST_CASE("normals of planes", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok("prepare calc '[1024+x/64, 1024+y/64, 1024+x/128]' --size 5x5 | sumac normals -o far.exr");
  CHECK(count_astray(sh.read_image("far.exr"), 0, 4, kTiltedNormal) == 0);

  sh.ok("prepare calc 'index == 12 ? nan : [x-2, y-2, 10+(x-2)/2]' --size 5x5 | sumac normals --radius 1 -o hole.exr");
  const Samples around_hole = sh.read_image("hole.exr");
  CHECK(count_astray(around_hole, 0, 4, kTiltedNormal) == 1);
  CHECK(std::isnan(around_hole.pixel(12)[0]));

  sh.ok(
      "prepare calc 'x < 960 ? 1 / (1 - (x - 960) / 2000) : 100' --size 1920x1080 --precision f64 |"
      " sumac normals --radius 1 --intrinsics 1000,1000,960,540 -o scene.npy");
  const Samples scene = sh.read_image("scene.npy");
  CHECK(count_astray(scene, 0, 958, kTiltedNormal) == 0);
  CHECK(count_astray(scene, 961, 1919, {0, 0, -1}) == 0);
}

TEST_CASE("a depth map's points stay where they are when it is cropped", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const std::string camera = " --intrinsics 20,20,15.5,9.5 --depth-scale 1000 --points";
  sh.ok("prepare calc '2000 + 10*x + y' --size 32x20 --dtype u16 -o depth.png");
  sh.ok("sumac normals depth.png -o whole.npy" + camera);
  sh.ok("sumac normals depth.png --crop 20,9,9,9 -o part.npy" + camera);
  CHECK(relative_distance(sh.read_image("part.npy").pixel(4 * 9 + 4), sh.read_image("whole.npy").pixel(13 * 32 + 24)) <
        1e-6);
  sh.ok(
      fmt::format("sumac run 'convert | normals {0}' depth.png --crop 20,9,9,9 -o run.npy\n"
                  "sumac convert depth.png --crop 20,9,9,9 | sumac normals {0} --format npy | cmp - run.npy",
                  camera));
}

TEST_CASE("a real cloud and its depth map have the same normals", "[device]") {
  const auto files = corpus();
  if (!files) return;
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(fmt::format(
      "sumac normals '{0}'/cloud/frame_*.pcd -o cloud.npy\n"
      "sumac normals '{0}'/depth/frame_*_depth.tiff --intrinsics 525,525,320,240 --depth-scale 1000 -o depth.npy",
      files->string()));
  const Samples cloud = sh.read_image("cloud.npy");
  const Samples depth = sh.read_image("depth.npy");
  i64 compared = 0;
  i64 unlike = 0;
  for (std::size_t i = 0; i < cloud.channels[0].size(); ++i) {
    if (std::isnan(cloud.channels[0][i]) && std::isnan(depth.channels[0][i])) continue;
    ++compared;
    unlike += degrees_between(cloud.pixel(i), depth.pixel(i)) <= 0.1 ? 0 : 1;
  }
  CHECK(compared > 200000);
  CHECK(unlike == 0);
}

/// Checks that the four main commands agree on a real file: with each other, and across devices.
void check_real_file(const std::string& name) {
  const auto files = corpus();
  if (!files) return;
  std::vector<std::vector<Values>> answers;
  for (const std::string& device : std::set<std::string>{"cpu", devices().back()}) {
    const Shell sh(device);
    sh.ok(fmt::format("ln -s '{}' in\n", (*files / name).string()) +
          "sumac sat in -o sat.npy; sumac moments in -o moments.npy\n"
          "sumac mask 'g = a[0]; all(g > around(g))' in -o peaks.csv\n"
          "sumac calc 'sqrt(abs(a - shift(a, 1, 0))) / 3' in -o calc.npy");
    const Samples input = sh.read_image("in");
    Values totals;
    for (const Values& channel : input.channels) totals.push_back(std::accumulate(channel.begin(), channel.end(), 0.0));
    const Samples table = sh.read_image("sat.npy");
    const Samples moments = sh.read_image("moments.npy");
    const Values corner = moments.last_pixel();
    CHECK(relative_distance(table.last_pixel(), totals) < 1e-10);
    CHECK(relative_distance({corner.begin() + 1, corner.begin() + 1 + std::ssize(totals)}, totals) < 1e-10);

    std::vector<Values>& all = answers.emplace_back(sh.read_image("calc.npy").channels);
    all.push_back(numbers_below_header(sh.read("peaks.csv")));
    CHECK_FALSE(all.back().empty());
    const std::size_t exact = is_float(input.info.dtype) ? all.size() : std::string::npos;
    for (const Samples* sums : {&table, &moments}) all.insert(all.end(), sums->channels.begin(), sums->channels.end());
    if (answers.size() == 1) continue;
    for (std::size_t i = 0; i < all.size(); ++i)
      CHECK(relative_distance(all[i], answers[0].at(i)) <= (i < exact ? 0 : 1e-12));
  }
}

TEST_CASE("a real depth map", "[device]") { check_real_file("depth/TUM_depth.png"); }
TEST_CASE("a real photograph", "[device]") { check_real_file("jpeg/rocket.jpg"); }
TEST_CASE("a real EXR", "[device]") { check_real_file("exr/Carrots.exr"); }
TEST_CASE("a real volume", "[device]") { check_real_file("volume/breast1_image.nrrd"); }

}  // namespace
}  // namespace sumac::test
