// Point clouds: what may be a position, its type, and colours. And alpha where a format implies its kind.
#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;
using Values = std::vector<f64>;

TEST_CASE("normals are never written as positions") {
  const Shell sh;
  sh.ok("sumac calc 2 --size 4x4 -o depth.npy");
  const std::string normals = "sumac normals depth.npy --intrinsics 10,10,2,2 ";
  sh.ok(normals + "-o n.exr; " + normals + "--points -o all.exr; " + normals + "--curvature -o c.tif");
  for (const std::string& command :
       {normals + "| sumac convert", "sumac convert n.exr"s, "sumac calc -- -a n.exr | sumac convert"s,
        "sumac convert c.tif"s, "sumac convert all.exr --channels X,Y,Z"s,
        "sumac run 'normals --intrinsics 10,10,2,2 | convert' depth.npy"s,
        "sumac calc '[0, 0, 1]' --size 2x2 --names N.X,N.Y,N.Z"s}) {
    sh.refuses(command + " -o x.ply", 2, {"--points"});
  }
  sh.ok(
      "sumac convert all.exr -o all.pcd; sumac convert all.exr --channels P -o p.pcd; sumac convert n.exr --names "
      "x,y,z -o n.pcd");
  CHECK(sh.read_image("all.pcd").last_pixel().back() == 2);
  CHECK(sh.read_image("p.pcd").last_pixel().back() == 2);
  CHECK(sh.read_image("n.pcd").last_pixel().back() == -1);
}

TEST_CASE("points are f32, with a warning if that moves them") {
  const Shell sh;
  sh.ok("sumac calc '[x + 5000000.1, y, 1]' --precision f64 --dtype f64 --size 3x3 -o far.npy");
  for (const std::string command : {"sumac convert far.npy", "sumac normals far.npy"}) {
    CHECK_THAT(sh.run(command + " -o a.pcd").err,
               mentions("changed 9 values, by at most 0.1;") && mentions("--dtype f64"));
    CHECK(sh.read_image("a.pcd").last_pixel() == Values{5000002, 2, 1});
    CHECK(sh.run(command + " --dtype f64 -o a.pcd").err.empty());
    CHECK(sh.read_image("a.pcd").last_pixel() == Values{2 + 5000000.1, 2, 1});
  }
  CHECK(sh.run("sumac calc '[x, y, 1]' --dtype f64 --size 3x3 | sumac convert -o a.ply").err.empty());
  CHECK_THAT(sh.read("a.ply"), mentions("property float x"));
}

TEST_CASE("a cloud's colour is R,G,B") {
  const Shell sh;
  // As a float, the colour is 0x4a808080.
  sh.write("a.pcd", "FIELDS x y z rgb intensity\nWIDTH 2\nDATA ascii\n1 2 3 4210752 7\n4 5 6 9.2557e-41 8\n");
  sh.ok("sumac convert a.pcd --channels x,y,z,rgb,4 -o a.nrrd");
  const Samples read = sh.read_image("a.nrrd");
  CHECK(read.info.channels == std::vector<std::string>{"x", "y", "z", "R", "G", "B", "intensity"});
  CHECK(read.pixel(0) == Values{1, 2, 3, 128, 128, 128, 7});
  CHECK(read.pixel(1) == Values{4, 5, 6, 1, 2, 3, 8});
  CHECK(sh.ok("sumac calc 'max(a)' a.pcd --raw --channels rgb") == "4210752\n");

  sh.ok("sumac convert a.nrrd -o b.pcd; sumac convert a.nrrd -o b.ply");
  CHECK_THAT(sh.read("b.pcd"), mentions("FIELDS x y z intensity rgb\nSIZE 4 4 4 4 4\nTYPE F F F F F\n"));
  CHECK(sh.read("b.pcd").ends_with("\3\2\1\0"s));
  CHECK_THAT(sh.read("b.ply"), mentions("property uchar red\nproperty uchar green\nproperty uchar blue\nend_header"));
  CHECK(sh.read("b.ply").ends_with("\0\0\0\x41\1\2\3"s));
  for (const std::string options : {"", "--compression small", "--compression small --dtype f64"}) {
    sh.ok("sumac calc '[x, y, 0, x, y % 256, 7, 9]' --size 200x2000 --names x,y,z,R,G,B,A -o c.pcd " + options);
    CHECK(sh.ok("sumac calc 'max(abs(a - [x, y % 256, 7, 9, y]))' c.pcd --channels rgba,y") == "0 0 0 0 0\n");
  }
  CHECK_THAT(sh.run("sumac calc 'a / 2' a.nrrd -o b.ply").err, mentions("changed 2 values") && mentions("0 to 255"));
}

TEST_CASE("a format that takes alpha for another kind says so") {
  const Shell sh;
  CHECK(sh.run("sumac calc '[1, 1, 1, 1]' --size 2x2 -o a.exr; sumac calc '[1, 1, 1, 1]' --size 2x2 -o a.png")
            .err.empty());
  CHECK_THAT(sh.run("sumac convert a.exr -o b.png").err, mentions("is premultiplied alpha") && mentions("PNG"));
  CHECK_THAT(sh.run("sumac convert a.png -o b.exr").err, mentions("is straight alpha"));
  CHECK(sh.run("sumac convert a.exr -o b.exr; sumac convert a.png -o b.png; sumac convert a.exr -o b.tif").err.empty());
}

}  // namespace
}  // namespace sumac::test
