// Where inputs lie: the warning, --extent, and what NRRD says of its axes.
#include <fmt/core.h>

#include <algorithm>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

void write_nrrd(const Shell& sh, const std::string& name, const std::string& sizes, const std::string& fields,
                const std::string& samples) {
  sh.write(name, fmt::format("NRRD0005\ntype: uchar\ndimension: {}\nsizes: {}\n{}\nencoding: text\n\n{}\n",
                             std::ranges::count(sizes, ' ') + 1, sizes, fields, samples));
}

/// `values` as a u8 image with this geometry.
void write_placed(const Shell& sh, const std::string& name, const std::string& values, const Geometry& geometry) {
  sh.write_grid("plain.npy", values, DType::U8);
  const Samples plain = sh.read_image("plain.npy");
  Image image = Image::allocate(plain.info);
  std::ranges::transform(plain.channels[0], image.planes[0].as<u8>(), [](f64 value) { return static_cast<u8>(value); });
  image.info.geometry = geometry;
  if (name.ends_with(".exr")) {
    sh.write_image("plain.nrrd", image);
    sh.ok("sumac convert plain.nrrd -o " + name);
  } else {
    sh.write_image(name, image);
  }
}

Geometry on_map(f64 west, f64 north, f64 epsg = 32633, f64 pixel = 10) {
  Geometry geometry;
  geometry.georeference = {
      {pixel, pixel, 0}, {0, 0, 0, west, north, 0}, {}, {1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, epsg}, {}, {}};
  return geometry;
}

void write_maps(const Shell& sh) {
  write_placed(sh, "a.tif", "1 2 3; 4 5 6", on_map(500, 900));
  write_placed(sh, "b.tif", "10 20 30; 40 50 60", on_map(510, 900));
}

TEST_CASE("inputs that lie in different places get a warning that names both") {
  const Shell sh;
  write_maps(sh);
  const auto [geometry, cause, aligns] = GENERATE(table<Geometry, std::string, bool>({
      {on_map(510, 900), "starts at pixel (1,0)", true},
      {on_map(500, 900, 32634), "EPSG:32633 and EPSG:32634", false},
      {on_map(500.2, 900), "0.02 pixels apart along x", false},
      {on_map(500, 900, 32633, 10.2), "differ in size", false},
      {on_map(500.05, 900), "", true},
      {{}, "", false},
  }));
  CAPTURE(cause);
  write_placed(sh, "b.tif", "10 20 30; 40 50 60", geometry);
  const Outcome sum = sh.run("sumac calc 'a + b' a.tif b.tif --format csv");
  CHECK(sum.out == "11,22,33\n44,55,66\n");
  if (cause.empty())
    CHECK(sum.err.empty());
  else
    CHECK_THAT(sum.err,
               mentions("warning: a.tif and b.tif") && mentions(cause) && mentions(aligns ? "--extent" : "resample"));
  CHECK(sh.run("sumac convert a.tif b.tif --stack -o stack.npy").err.empty() == cause.empty());
  const std::string aligned = "sumac calc 'a + b' a.tif b.tif --extent a";
  if (aligns)
    CHECK(sh.run(aligned + " --format csv").err.empty());
  else
    sh.refuses(aligned + " -o o.tif", 1, {"a.tif and b.tif", cause});
}

TEST_CASE("--extent lays maps on one grid") {
  const Shell sh;
  write_maps(sh);
  const std::string sum = "sumac calc 'a + b' a.tif b.tif --extent ";
  CHECK(sh.grid(sum + "a") == "nan 12 23; nan 45 56");
  CHECK(sh.grid(sum + "common") == "12 23; 45 56");
  CHECK(sh.grid(sum + "all") == "nan 12 23 nan; nan 45 56 nan");
  CHECK(sh.grid(sum + "all --crop 2,1,2,1") == "56 nan");
  CHECK(sh.grid("sumac convert b.tif | sumac calc 'a + b' a.tif - --extent a") == "nan 12 23; nan 45 56");
  sh.ok(sum + "common -o common.tif; sumac calc 'a + b' b.tif a.tif --extent all -o all.tif");
  CHECK(sh.read_image("common.tif").info.geometry.georeference == on_map(510, 900).georeference);
  CHECK(sh.read_image("all.tif").info.geometry.georeference == on_map(500, 900).georeference);

  // Each item has its own grid, also where one input serves them all.
  sh.ok("mkdir in; cp a.tif b.tif in");
  for (const char* batch : {"sumac calc 'sum(a * k)' in k=b.tif", "cat b.tif | sumac calc 'sum(a * k)' in k=-",
                            "sumac convert b.tif | sumac calc 'sum(a * k)' in k=-"})
    CHECK(sh.rows(batch + std::string(" --extent a --no-header")) == "in/a.tif 580; in/b.tif 9100");
  write_placed(sh, "far.tif", "1 2", on_map(900, 900));
  CHECK(sh.grid("sumac calc 'a + b' a.tif far.tif --extent a") == "nan nan nan; nan nan nan");
  sh.refuses("sumac calc 'a + b' a.tif far.tif --extent common -o o.tif", 1, {"far.tif", "in common"});
}

TEST_CASE("beyond its data window an EXR is 0") {
  const Shell sh;
  Geometry geometry;
  geometry.data_window = {0, 0, 2, 1};
  write_placed(sh, "a.exr", "1 1 1; 1 1 1", geometry);
  geometry.data_window = {1, 1, 3, 2};
  write_placed(sh, "b.exr", "10 10 10; 10 10 10", geometry);
  CHECK(sh.grid("sumac calc 'a + b' b.exr a.exr --extent all -o o.exr; sumac convert o.exr") ==
        "1 1 1 0; 1 11 11 10; 0 10 10 10");
  CHECK(sh.read_image("o.exr").info.geometry.data_window == PixelWindow{0, 0, 3, 2});
  sh.refuses("sumac calc 'a + b' a.exr b.exr -o sum.exr", 1, {"a.exr", "b.exr", "--extent"});
}

TEST_CASE("a mask that is stored another way is aligned by its directions") {
  const Shell sh;
  write_nrrd(sh, "head.nrrd", "3 2 2",
             "space: left-posterior-superior\nspace directions: (1,0,0) (0,1,0) (0,0,2)\nspace origin: (0,0,0)\nspace "
             "units: \"mm\" \"mm\" \"mm\"",
             "1 2 3 4 5 6 7 8 9 10 11 12");
  const auto [fields, aligned] = GENERATE(table<std::string, std::string>({
      {"space: LPS\nspace directions: (-1,0,0) (0,1,0) (0,0,2)\nspace origin: (2,0,0)", "22\n"},
      {"space: RAS\nspace directions: (1,0,0) (0,-1,0) (0,0,2)\nspace origin: (-2,0,0)", "22\n"},
      {"space: LPS\nspace directions: (1,0,0) (0,0,2) (0,1,0)\nspace origin: (-1,0,0)", "26\n"},
      {"space: RAS\nspace directions: (-1,0,0) (0,-1,0) (0,0,2)\nspace origin: (0,0,0)", "30\n"},
      {"space: LPS\nspace directions: (0.1,0,0) (0,0.1,0) (0,0,2)\nspace units: \"cm\" \"cm\" \"mm\"", "30\n"},
      {"spacings: 1 1 2\naxis mins: -0.5 0 -1\ncenters: cell node ???", "30\n"},
  }));
  CAPTURE(fields);
  write_nrrd(sh, "mask.nrrd", "3 2 2", fields, "0 0 1 0 0 1 0 0 1 0 0 1");
  const Outcome stored = sh.run("sumac calc 'sum(a * b)' head.nrrd mask.nrrd");
  CHECK(stored.out == "30\n");
  CHECK((stored.err.find("head.nrrd and mask.nrrd") == std::string::npos) == (aligned == "30\n"));
  CHECK(sh.ok("sumac calc 'sum(a * b)' head.nrrd mask.nrrd --extent a") == aligned);
  // One slice serves them all, wherever it was taken.
  CHECK(sh.run("sumac convert head.nrrd --crop 0,0,1,3,2,1 | sumac calc 'sum(a - b)' head.nrrd -").err.empty());
}

TEST_CASE("each axis has its own unit") {
  const Shell sh;
  write_nrrd(sh, "a.nrrd", "1 1 2", "spacings: 100 100 0.5\nunits: \"nm\" \"nm\" \"um\"", "1 2");
  CHECK_THAT(sh.ok("sumac info a.nrrd"), mentions("spacing: [100.0,100.0,500.0]") && mentions("unit: \"nm\""));
  write_nrrd(sh, "b.nrrd", "1 1 2", "axis mins: 0 0 1\naxis maxs: 1 1 7\nunits: \"mm\" \"mm\" \"ms\"", "1 2");
  CHECK_THAT(sh.ok("sumac convert b.nrrd -o b.tif; sumac convert b.tif"),
             mentions("spacings: 1 1 3") && mentions("units: \"mm\" \"mm\" \"ms\""));
}

TEST_CASE("NRRD's fields are kept while they hold") {
  const Shell sh;
  const std::vector<std::string> placing = {"centers: ??? node node", "measurement frame: (-1,0) (0,1)",
                                            "thicknesses: nan 1 2.5"};
  const std::vector<std::string> of_channels = {"kinds: covariant-vector space domain", R"(labels: "a \"b\"" "" "y")",
                                                "DWMRI_b-value:=800"};
  const std::vector<std::string> of_samples = {"content: a scan", "max: 4", "Segment0_Extent:=0 0 0 1"};
  std::string fields = "space dimension: 2\nspace directions: none (1,0) (0,1)";
  for (const auto& lines : {placing, of_channels, of_samples}) {
    for (const std::string& line : lines) fields += '\n' + line;
  }
  write_nrrd(sh, "a.nrrd", "2 1 2", fields, "1 2 3 4");
  sh.ok(
      "sumac convert a.nrrd | sumac convert -o same.nrrd; sumac calc 'a * 2' a.nrrd -o twice.nrrd; sumac convert "
      "a.nrrd --channels 1,0 -o other.nrrd");
  for (std::size_t i = 0; i < placing.size(); ++i) {
    CHECK_THAT(sh.read("same.nrrd"), mentions(placing[i]) && mentions(of_channels[i]) && mentions(of_samples[i]));
    CHECK_THAT(sh.read("twice.nrrd"), mentions(placing[i]) && mentions(of_channels[i]) && !mentions(of_samples[i]));
    CHECK_THAT(sh.read("other.nrrd"), mentions(placing[i]) && !mentions(of_channels[i]));
  }
}

TEST_CASE("a map in degrees says so, and tells where its pixels are") {
  const Shell sh;
  Geometry geometry;
  geometry.georeference = {{0.5, 0.25, 0}, {0, 0, 0, 5, 50.0000001, 0}, {}, {1, 1, 0, 1, 1024, 0, 1, 2}, {}, ""};
  write_placed(sh, "map.tif", "1 2; 3 4", geometry);
  CHECK_THAT(sh.ok("sumac info map.tif"), mentions("map_unit: \"degree\""));
  CHECK_THAT(sh.ok("sumac calc 'max(a) * xspacing' map.tif 2>&1"),
             mentions("map.tif: xspacing and yspacing are in degrees"));
  CHECK_THAT(sh.ok("sumac stats --physical map.tif 2>&1"), mentions("measures in degrees"));
  // No warning hides another, and none is said twice.
  const std::string said =
      sh.ok("sumac stats --objects '(a > 2) * 1' --of 'a * xspacing * yspacing' --physical map.tif 2>&1 >/dev/null");
  CHECK_THAT(said, mentions("all is one object") && mentions("are in degrees") && mentions("measures in degrees"));
  CHECK(std::ranges::count(said, '\n') == 3);
  CHECK(sh.ok("sumac calc 'min(a) * (xorigin + yorigin)' map.tif") == "55.1250001\n");

  geometry.georeference.keys.back() = 1;
  write_placed(sh, "metres.tif", "1 2; 3 4", geometry);
  CHECK(sh.ok("sumac calc 'max(a) * xspacing' metres.tif 2>&1") == "2\n");
}

}  // namespace
}  // namespace sumac::test
