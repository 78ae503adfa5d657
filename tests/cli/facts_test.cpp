// What is known about an image (its scale, place, channels, and whether it is a table) as commands and options meet.
#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using Values = std::vector<f64>;

/// 2x2 pixels in a patient's coordinates, whose y runs along the third of them.
void write_slice(const Shell& sh, const std::string& name, int spacing) {
  sh.write(name, fmt::format("NRRD0004\ntype: uint8\ndimension: 2\nsizes: 2 2\nspace: left-posterior-superior\n"
                             "space directions: ({0},0,0) (0,0,{0})\nspace origin: (10,20,30)\nencoding: raw\n\n1234",
                             spacing));
}

TEST_CASE("an integer input with missing samples keeps its scale") {
  const Shell sh;
  sh.write_grid("a.png", "0 200", DType::U8);
  CHECK(sh.grid("sumac calc 'a * 0 + maxval(a)' a.png --nodata 0") == "nan 255");
  CHECK(sh.ok("sumac calc 'maxval(a)' a.png a.png --stack --nodata 0") == "255\n");
  CHECK(sh.ok("sumac run 'convert | calc \"maxval(a)\"' a.png --nodata 0") == "1\n");
  sh.ok("sumac convert a.png --nodata 7 -o same.png");
  CHECK(sh.read_image("same.png").info.dtype == DType::U8);
  sh.write_grid("depth.png", "0 1; 2 3", DType::U16);
  sh.refuses("sumac normals depth.png --nodata 0 --intrinsics 1,1,0,0 -o out.npy", 2, {"--depth-scale"});
}

TEST_CASE("spacing without a unit gains none in TIFF") {
  const Shell sh;
  sh.write("a.nrrd", "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 1 1 2\nspacings: 2 2 5\nencoding: raw\n\n12");
  sh.ok("sumac convert a.nrrd -o a.tif");
  CHECK(sh.read_image("a.tif").info.geometry.spacing == Values{2, 2, 5});
  CHECK(sh.read_image("a.tif").info.geometry.unit.empty());
}

TEST_CASE("a result lies where its first input does, whatever that is called") {
  const Shell sh;
  write_slice(sh, "fine.nrrd", 2);
  write_slice(sh, "coarse.nrrd", 5);
  for (const char* command :
       {"calc 'img - dark'", "calc 'mean(img - dark)'", "mask 'img > dark'", "mask 'max(img) > max(dark)'"}) {
    sh.ok(fmt::format("sumac {} img=fine.nrrd dark=coarse.nrrd -o out.nrrd", command));
    CHECK(sh.read_image("out.nrrd").info.geometry == sh.read_image("fine.nrrd").info.geometry);
  }
}

TEST_CASE("a stack keeps its slices' place, and they must line up") {
  const Shell sh;
  write_slice(sh, "a.nrrd", 2);
  sh.ok("sumac convert --stack a.nrrd a.nrrd | sumac convert --crop 1,1,1,1 -o part.nrrd");
  CHECK(sh.read_image("part.nrrd").info.geometry.origin == Values{12, 20, 32});

  sh.ok("sumac calc x --size 4x4 -o a.exr; for at in 0 1; do sumac convert a.exr --crop $at,0,2,2 -o $at.exr; done");
  sh.refuses("sumac convert --stack 0.exr 1.exr -o out.nrrd", 1, {"0.exr", "1.exr", "window"});
}

TEST_CASE("a 2D input takes the x and y of a volume's crop") {
  const Shell sh;
  sh.ok("sumac calc 100*z --size 3x2x4 -o volume.nrrd; sumac calc index --size 3x2 -o flat.nrrd");
  CHECK(sh.grid("sumac calc a+b volume.nrrd flat.nrrd --crop 1,1,2,2,1,1") == "204 205");
  sh.refuses("sumac calc a+b flat.nrrd flat.nrrd --crop 1,1,2,2,1,1 -o out.npy", 2, {"flat.nrrd", "volume"});
}

TEST_CASE("luma finds its channels by name") {
  const Shell sh;
  CHECK(sh.ok("sumac calc '[0, 0, 1]' --size 1x1 --names d.blue,d.g,d.R --format nrrd | sumac calc 'max(luma(a))'") ==
        "0.2126\n");
  CHECK(sh.ok("sumac calc '[9, 7]' --size 1x1 --names A,Y --format nrrd | sumac calc 'max(luma(a))'") == "7\n");
  CHECK(sh.ok("sumac calc '[7, 1, 90]' --size 1x1 --names Y,A,Z --format nrrd | sumac calc 'max(luma(a))'") == "7\n");
}

TEST_CASE("channels are never written under other names, or two under one") {
  const Shell sh;
  sh.ok("sumac calc '[1, 2, 3, 4, 5, 6]' --size 2x2 --names x,y,z,normal_x,normal_z,normal_y -o a.pcd");
  CHECK(sh.ok("sumac calc 'max(a)' a.pcd --channels normal_y,normal_z") == "6 5\n");
  sh.ok("sumac calc '[1, 2]' --size 2x2 -o a.tif");
  sh.refuses("sumac sat a.tif --channels 0,0 | sumac query --rect 0,0,1,1 -o out.npy", 2, {"sum_Y"});
}

TEST_CASE("a table's channels are tables") {
  const Shell sh;
  sh.ok("sumac calc '1000 + x' --size 8x6 | sumac moments --origin 1000 --pad -o table.nrrd");
  CHECK(sh.rows("sumac calc 'a[0:3]' table.nrrd | sumac query --stats --rect 3,3,2,2 --no-header") ==
        "3 3 2 2 4 1003.5 0.25");
  CHECK(sh.rows("sumac calc a.n table.nrrd | sumac query --rect 0,0,2,2 --no-header") == "0 0 2 2 4");
  sh.refuses("sumac calc a.n table.nrrd -o out.png", 2, {"table"});
}

TEST_CASE("query doubts what is no longer marked as a table") {
  const Shell sh;
  sh.ok(
      "sumac calc 1 --size 4x4x3 --format nrrd | sumac sat --pad -o padded.nrrd; sumac calc 1 --size 4x4 -o a.npy; "
      "sumac sat a.npy -o t.npy");
  const auto doubts = mentions("does not record that it is a table");
  for (const char* source :
       {"convert t.npy --crop 1,1,3,3", "convert padded.nrrd --crop 0,0,0,5,5,1", "calc 'sat(a)' a.npy --size 4x4x3"})
    CHECK_THAT(sh.run(fmt::format("sumac {} | sumac query --rect 0,0,0,2,2,1", source)).err, doubts);
  CHECK_THAT(sh.run("sumac run 'convert | query --rect 0,0,2,2' t.npy --crop 1,1,3,3").err, doubts);
  CHECK(sh.run("sumac query t.npy --rect 0,0,2,2").err.empty());
  sh.refuses("sumac query --stack t.npy t.npy --rect 0,0,1,2,2,1", 2, {"--stack"});
}

}  // namespace
}  // namespace sumac::test
