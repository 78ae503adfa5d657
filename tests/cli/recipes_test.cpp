// Runs the lines of docs/recipes.md, and checks their results against what scripts/make-samples put into data/.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "cli/manual.hpp"
#include "cli/shell.hpp"
#include "sumac/io/text.hpp"

namespace sumac::test {
namespace {

using Values = std::vector<f64>;

/// Each heading's commands.
std::map<std::string, std::string> recipes() {
  std::map<std::string, std::string> scripts;
  for (const FencedBlock& block : fenced_blocks(programs_folder() / "docs/recipes.md"))
    scripts[block.heading] += block.text;
  return scripts;
}

std::string follow(const Shell& sh, const std::string& heading) {
  return sh.ok(fmt::format("ln -s '{}' data\n{}", (programs_folder() / "data").string(), recipes().at(heading)));
}

/// How many pixels of a 2D image fail `is_right(x, y, index)`.
template <class Test>
i64 count_wrong(const Samples& image, const Test& is_right) {
  const Shape& shape = image.info.shape;
  i64 wrong = 0;
  for (i64 i = 0; i < shape.pixels(); ++i) wrong += is_right(i % shape.width, i / shape.width, i) ? 0 : 1;
  return wrong;
}

/// x, y, z and the value of each spot's peak, in raster order.
std::vector<Values> spots() {
  std::vector<Values> peaks;
  for (const f64 z : {5, 17}) {
    for (const f64 y : {9, 25}) {
      for (const f64 x : {7, 23}) peaks.push_back({x, y, z, 1000 + 20 * x + 7 * y + 3 * z});
    }
  }
  return peaks;
}

TEST_CASE("each recipe on the page has a test below") { CHECK(recipes().size() == 20); }

TEST_CASE("recipe: the largest objects are shown", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Grade objects, and show the largest");
  CHECK(sh.read_image("largest.png").info.dtype == DType::U8);
  CHECK(sh.ok("sumac stats --objects 'a > 0' largest.png | cut -d, -f2") == "n\n449\n747\n");
}

TEST_CASE("recipe: a ring is 3 pixels wide", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Compare each object with a ring around it");
  // A rectangle's ring has 3 pixels for each along its sides, and 4 at each corner.
  CHECK(sh.ok("awk -F, 'NR > 1 { print $9, $15 - 6 * ($7 + $8 - 12), ($21 * $17 / $11 - 1) ^ 2 < 1e-9 }' rings.csv") ==
        "1140 16 1\n600 16 1\n");
}

TEST_CASE("recipe: binarising finds exactly the ink", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Binarise scans");
  const Samples clean = sh.read_image("clean/page.png");
  CHECK(clean.info.shape == Shape{192, 128});
  CHECK(count_wrong(clean, [&](i64 x, i64 y, i64 i) {
          const bool ink = y % 16 > 9 && x % 7 > 1 && (x / 7 + 3 * (y / 16)) % 6 > 0;
          return clean.channels[0][i] == (ink ? 0 : 255);
        }) == 0);
}

TEST_CASE("recipe: the cloud has the wall's and the ball's normals", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Depth to normals and a point cloud");
  const std::string file = sh.read("cloud.ply");
  constexpr std::string_view kEnd = "end_header\n";
  const std::string body = file.substr(file.find(kEnd) + kEnd.size());
  std::vector<std::array<f32, 6>> vertices(body.size() / (6 * sizeof(f32)));
  std::memcpy(vertices.data(), body.data(), body.size());
  CHECK_THAT(file, mentions(fmt::format("element vertex {}\n", vertices.size())));

  i64 on_wall = 0;
  i64 on_ball = 0;
  for (const auto& [x, y, z, nx, ny, nz] : vertices) {
    // Both lie above the floor, whose edge is rounded off.
    if (y > 0.45) continue;
    if (z == 3) {
      ++on_wall;
      REQUIRE(nz < -0.9999);
    } else {
      ++on_ball;
      REQUIRE(std::abs(std::hypot(x, y - 0.2, z - 1.8) - 0.4) < 0.001);
      REQUIRE((nx * x + ny * (y - 0.2) + nz * (z - 1.8)) / 0.4 > 0.98);
    }
  }
  CHECK(on_wall > 10000);
  CHECK(on_ball > 2500);
  CHECK(sh.read_image("normals.png").pixel(0)[2] == 255);
}

TEST_CASE("recipe: flat-fielding restores the spots", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Flat-field a stack and list its 3D spots");
  constexpr f64 kMeanGain = 1 - 2 * 217.5 / 2000;
  Values expected;
  for (const Values& spot : spots()) expected.insert(expected.end(), {spot[0], spot[1], spot[2], kMeanGain * spot[3]});
  // The stack is rounded to integers where as little as 27% of the light is left.
  CHECK(relative_distance(expected, numbers_below_header(sh.read("spots.csv"))) < 0.0007);
  Values even = sh.read_image("data/spots.nrrd").channels[0];
  for (f64& sample : even) sample *= kMeanGain;
  CHECK(relative_distance(even, sh.read_image("even.tif").channels[0]) < 0.002);
}

TEST_CASE("recipe: the bad pixels, and no others, are repaired", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Find and repair hot pixels and NaNs in a render");
  CHECK(sh.rows("cut -d, -f1,2 bad.csv") == "x y; 60 30; 20 50; 52 55; 41 70");
  const Samples clean = sh.read_image("data/diffuse.exr");
  const Samples spoilt = sh.read_image("data/fireflies.exr");
  const Samples repaired = sh.read_image("repaired.exr");
  CHECK(count_wrong(clean, [&](i64, i64, i64 i) {
          return relative_distance(clean.pixel(i), repaired.pixel(i)) <= (spoilt.pixel(i) == clean.pixel(i) ? 0 : 0.01);
        }) == 0);
}

TEST_CASE("recipe: the two blocks are the objects", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Count and measure objects");
  CHECK(sh.rows("cut -d, -f1-4,20 objects.csv") == "key n x y angle; 1 1140 24.5 30.5 90; 2 600 70.5 31.5 0");
  CHECK(sh.read_image("objects.png").pixel(12 * 96 + 10) == Values{255, 64, 208});
}

TEST_CASE("recipe: Harris finds the blocks' eight corners", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Harris corners");
  CHECK(sh.rows("cut -d, -f1,2 corners.csv") == "x y; 10 12; 39 12; 56 22; 85 22; 56 41; 85 41; 10 49; 39 49");
  CHECK(sh.read_image("corners.png").pixel(5 * 12 * 5 * 96 + 5 * 10) == Values{255, 0, 0});
}

TEST_CASE("recipe: the guided filter removes noise and keeps edges", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "A guided filter");
  const auto count_astray = [&](const std::string& name, f64 tolerance) {
    const Samples image = sh.read_image(name);
    return count_wrong(image, [&](i64 x, i64 y, i64 i) {
      const bool left = x >= 10 && x < 40 && y >= 12 && y < 50;
      const bool right = x >= 56 && x < 86 && y >= 22 && y < 42;
      return std::abs(image.channels[0][i] - (left ? 200 : right ? 150 : 50)) <= tolerance;
    });
  };
  CHECK(count_astray("smooth.png", 5) < count_astray("data/blocks.png", 5) / 3);
  // A plain mean of the same window is off by over 100 at the corners.
  CHECK(count_astray("smooth.png", 30) == 0);
}

TEST_CASE("recipe: each pixel is blurred by its own radius", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Depth-of-field blur from a table");
  const Samples sharp = sh.read_image("data/room.png");
  const Samples blurred = sh.read_image("blurred.png");
  const auto box_mean = [&](i64 x, i64 y, i64 radius) {
    const i64 side = 2 * radius + 1;
    f64 sum = 0;
    for (i64 i = 0; i < side * side; ++i)
      sum += sharp.channels[1][(y - radius + i / side) * 160 + x - radius + i % side];
    return std::round(sum / static_cast<f64>(side * side));
  };
  // The ball, a hole, the wall at 3 m, and the floor at 2 m.
  for (const auto& [x, y, radius] : {Triple{80, 76, 0}, {20, 20, 0}, {130, 30, 5}, {15, 105, 2}})
    CHECK(blurred.channels[1][y * 160 + x] == box_mean(x, y, radius));
}

TEST_CASE("recipe: each label's brightest voxel is its spot's peak", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "The brightest voxel of each label");
  Values expected;
  f64 label = 0;
  for (const Values& spot : spots()) expected.insert(expected.end(), {++label, spot[0], spot[1], spot[2], spot[3]});
  CHECK(numbers_below_header(sh.read("brightest.csv")) == expected);
}

TEST_CASE("recipe: the projection has each column's maximum", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "A maximum projection");
  const Values volume = sh.read_image("data/spots.nrrd").channels[0];
  Values expected(32 * 32);
  for (std::size_t i = 0; i < volume.size(); ++i)
    expected[i % expected.size()] = std::max(expected[i % expected.size()], volume[i]);
  CHECK(sh.read_image("projection.tif").channels[0] == expected);
}

TEST_CASE("recipe: the film's spots move as they were drawn", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Follow spots through a film");
  CHECK(sh.rows("cut -d, -f1,4,5 spots.csv") ==
        "frame x y; 0 6 8; 0 30 14; 1 9 8; 1 30 16; 2 12 8; 2 30 18; 3 15 8; 3 30 20; 4 18 8; 4 30 22");
}

TEST_CASE("recipe: each region has its own spot's peak", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Statistics for each atlas region");
  Values expected;
  f64 label = 0;
  for (const Values& spot : spots()) expected.insert(expected.end(), {++label, spot[3]});
  CHECK(numbers_below_header(sh.ok("cut -d, -f1,17 regions.csv")) == expected);
}

TEST_CASE("recipe: the pores have the volumes and radii of their balls", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const f64 porosity = std::stod(follow(sh, "Pore sizes of a CT scan"));
  // So many whole points lie within 2, 3 and 4 of the origin, and the nearest beyond have one more as their square.
  CHECK(std::abs(porosity - (33 + 123 + 257) / (24.0 * 24 * 16)) < 1e-8);
  CHECK(relative_distance({33 / 8.0, std::sqrt(5) / 2, 123 / 8.0, std::sqrt(10) / 2, 257 / 8.0, std::sqrt(17) / 2},
                          numbers_below_header(sh.ok("cut -d, -f3,18 pores.csv"))) < 1e-8);
}

TEST_CASE("recipe: each field has its vegetation index", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "A vegetation index for each field");
  CHECK(relative_distance({0.2, 0.5, 0.8}, numbers_below_header(sh.ok("cut -d, -f15 fields.csv"))) < 1e-7);
}

TEST_CASE("recipe: the two stars are found, and no cosmic ray", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Stack exposures and list the stars");
  CHECK(relative_distance({12.5, 9, 28, 20.25}, numbers_below_header(sh.ok("cut -d, -f3,4 stars.csv"))) < 0.001);
}

TEST_CASE("recipe: the depth map's hole becomes wall", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Fill the holes of a depth map");
  Values expected = sh.read_image("data/depth.png").channels[0];
  std::ranges::replace(expected, 0, 3000);
  CHECK(sh.read_image("filled.png").channels[0] == expected);
}

TEST_CASE("recipe: the passes are added", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  follow(sh, "Composite render passes");
  Values expected = sh.read_image("data/diffuse.exr").channels[2];
  const Values specular = sh.read_image("data/specular.exr").channels[2];
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] += specular[i] / 2;
  CHECK(relative_distance(expected, sh.read_image("beauty.exr").channels[2]) < 0x1p-11);
}

TEST_CASE("recipe: NumPy reads a box's sum from the table") {
  const Shell sh;
  if (sh.run("python3 -c 'import numpy'").status != 0) {
    report_skip("python3 has no NumPy");
    return;
  }
  const std::string printed = follow(sh, "Load a table in NumPy");
  const Values page = sh.read_image("data/page.png").channels[0];
  f64 sum = 0;
  for (i64 y = 20; y < 52; ++y) {
    for (i64 x = 10; x < 74; ++x) sum += page[y * 192 + x];
  }
  CHECK(printed == fmt::format("{:.0f}\n", sum));
}

}  // namespace
}  // namespace sumac::test
