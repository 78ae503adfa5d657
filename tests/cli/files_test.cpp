// Files and pipes as the program reads and writes them, and tables read back.
#include <fmt/core.h>

#include <cmath>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;
using Values = std::vector<f64>;

TEST_CASE("samples survive a round trip") {
  const Shell sh;
  sh.write_grid("floats.npy", "2049 70000", DType::F32);
  CHECK(sh.grid("sumac convert floats.npy -o a.EXR; sumac convert a.EXR") == "2049 70000");
  sh.write_grid("words.npy", "1 258 65535", DType::U16);
  CHECK(sh.grid("sumac convert words.npy -o a.png; sumac convert a.png") == "1 258 65535");
  sh.ok("sumac convert words.npy -o a.pgm");
  CHECK(sh.read("a.pgm").ends_with("\0\1\1\2\xff\xff"s));
  CHECK(sh.grid("sumac convert a.pgm") == "1 258 65535");

  sh.write_grid("grid.npy", "1 2; 3 400.5", DType::F32);
  CHECK(sh.rows("sumac convert grid.npy -o a.pfm; sed -n 3p a.pfm | cut -c1-2; tail -c 16 a.pfm | od -An -f | xargs") ==
        "-1; 3 400.5 1 2");

  const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
  sh.write("odd.npy",
           "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + "\0\1\0\4\0\2\1\0\0\3\xff\xfe"s);
  CHECK(sh.grid("sumac convert odd.npy") == "1 2 3; 4 256 -2");
}

TEST_CASE("EXR keeps its channel order and windows") {
  const Shell sh;
  sh.ok(
      "sumac calc '[1, 2, 3]' --size 2x2 --names X,Y,Z -o xyz.exr\n"
      "sumac calc '[1, 2, 3, 4]' --size 2x2 -o rgba.exr");
  CHECK(sh.rows("sumac mask 'index == 0' xyz.exr") == "x y a.X a.Y a.Z; 0 0 1 2 3");
  CHECK(sh.rows("sumac mask 'index == 0' rgba.exr") == "x y a.R a.G a.B a.A; 0 0 1 2 3 4");

  Image moved = Image::allocate({"", {3, 2}, DType::F32, {"Y"}, {}, {}});
  std::fill_n(moved.planes[0].as<f32>(), 6, 1.0F);
  moved.info.geometry.data_window = {-1, 5, 1, 6};
  moved.info.geometry.display_window = {0, 0, 9, 9};
  sh.write_image("moved.exr", moved);
  CHECK_THAT(sh.ok("sumac calc '2*a' moved.exr | sumac sat -o again.exr; sumac info again.exr"),
             mentions("3x2") && mentions("data_window: [-1,5,1,6]") && mentions("display_window: [0,0,9,9]"));
  sh.ok("sumac calc x --size 3x2 -o still.exr");
  sh.refuses("sumac calc a+b moved.exr still.exr -o sum.exr", 1, {"moved.exr", "still.exr", "window"});
}

TEST_CASE("other EXR parts are named, and can be read") {
  const auto files = corpus();
  if (!files) return;
  const Shell sh;
  const std::string info = fmt::format("sumac info '{}'", (*files / "exr/multipart-preview.exr").string());
  const Outcome first = sh.run(info);
  CHECK_THAT(first.err, mentions("warning") && mentions("--part"));
  CHECK(sh.ok(info + " --part 1") != first.out);
}

TEST_CASE("every format goes through pipes as through files") {
  const Shell sh;
  sh.ok("sumac calc '[x, y, x*y % 251]' --size 70x50 --dtype u8 -o in.npy");
  for (const char* format : {"tif", "exr", "png", "jpg", "npy", "ppm", "pfm", "nrrd"}) {
    INFO(format);
    sh.ok(fmt::format("sumac convert in.npy -o file.{0}; cat in.npy | sumac convert --format {0} | cat > piped.{0}",
                      format));
    CHECK(sh.run(fmt::format("cmp file.{0} piped.{0}", format)).status == 0);
    CHECK(sh.ok(fmt::format("cat piped.{0} | sumac calc 'max(a != b)' - file.{0}", format)) == "0 0 0\n");
  }
  CHECK(sh.ok("mkfifo fifo; sumac calc '2*a' <(cat in.npy) -o fifo & sumac calc 'max(a[0])' fifo; wait") == "138\n");
}

TEST_CASE("a pipe keeps the exact type", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.write_grid("page.png", "3 200", DType::U8);
  sh.ok("sumac calc 'a > 128' page.png | sumac convert -o piped.png; sumac mask 'a > 128' page.png -o direct.png");
  CHECK(sh.read_image("piped.png").channels[0] == Values{0, 255});
  CHECK(sh.read("piped.png") == sh.read("direct.png"));
}

TEST_CASE("narrowing warns unless it was asked for") {
  const Shell sh;
  sh.write_grid("a.png", "10 200", DType::U8);
  const Outcome imposed = sh.run("sumac calc '2*a' a.png -o twice.png");
  CHECK_THAT(imposed.err, mentions("warning") && mentions("145"));
  CHECK(sh.read_image("twice.png").channels[0] == Values{20, 255});
  CHECK(sh.run("sumac calc '2*a' a.png --dtype u8 -o asked.png").err.empty());
  CHECK(sh.run("sumac calc '2*a' a.png --quiet -o quiet.png").err.empty());
  sh.ok("sumac calc '2*a' a.png --dtype u16 -o wide.png; sumac calc '2*a' wide.png -o wider.png");
  CHECK(sh.read_image("wider.png").channels[0] == Values{40, 800});
  sh.refuses("sumac sat a.png -o table.png", 2, {"PNG", "table"});
}

TEST_CASE("input options go to the input that they name") {
  const Shell sh;
  sh.ok("sumac calc '[x, 10 + x, 20 + x]' --size 3x1 --dtype u8 -o rgb.png");
  CHECK(sh.grid("sumac calc a+p rgb.png p=rgb.png --channels G --channels p=2 --nodata p=21") == "30 nan 34");
  CHECK(sh.grid("sumac calc a.R+b.B rgb.png rgb.png --crop 1,0,2,1") == "22 24");
  for (const char* slice : {"1", "2", "10"}) sh.write_grid(fmt::format("slices/{}.png", slice), slice, DType::U8);
  CHECK(sh.rows("sumac mask a slices/ --stack") == "x y z value; 0 0 0 1; 0 0 1 2; 0 0 2 10");
  sh.ok("sumac convert rgb.png -o rgb.npy");
  CHECK_THAT(sh.ok("sumac info rgb.npy --axes zyx --json"), mentions(R"("width":3,"height":3,"depth":1)"));
}

TEST_CASE("info describes a file") {
  const Shell sh;
  sh.write_grid("a \"b\".npy", "1 nan; 4 1", DType::F32);
  CHECK(sh.ok("sumac info --json a*") ==
        R"({"file":"a \"b\".npy","width":2,"height":2,"depth":1,"dtype":"f32","channels":["c0"],)"
        R"("min":[1],"max":[4],"mean":[2],"missing":[1]})"
        "\n");
  CHECK(sh.rows("sumac info a* | tr -s ' '") ==
        "a \"b\".npy: 2x2  f32  channels c0;  channel min max mean missing;  c0 1 4 2 1");
}

TEST_CASE("numbers are printed bare, listed or spread") {
  const Shell sh;
  sh.ok("sumac calc '[x, 2*x]' --size 3x1 -o a.tif");
  CHECK(sh.ok("sumac calc 'mean(a)' a.tif") == "1 2\n");
  CHECK(sh.rows("sumac calc 'mean(a[1])' a.tif -o mean.csv; cat mean.csv") == "value; 2");
  CHECK(sh.grid("sumac calc 'mean(a[1])' a.tif -o mean.tif; sumac convert mean.tif") == "2 2 2");
}

TEST_CASE("a terminal gets a summary, never bytes") {
  const Shell sh;
  const auto on_terminal = [&](const std::string& command) {
    return sh.ok(fmt::format("script -qec '{}' /dev/null", command));
  };
  CHECK_THAT(on_terminal("sumac calc x+10*y --size 2x2"), mentions("2x2") && mentions("10  11"));
  CHECK_THAT(on_terminal("sumac calc x --size 201x9"), mentions("201x9") && mentions("mean") && mentions("100"));
  CHECK_THAT(on_terminal("sumac sat || true"), mentions("needs an input"));
}

TEST_CASE("query gives a box's own statistics", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "prepare calc '[1000 + x/8, index == 45 ? nan : x*y/4]' --size 20x10 --names U,V -o a.exr\n"
      "sumac moments a.exr --origin 1000,0 --pad -o table.exr");
  const std::string csv = sh.ok("prepare query table.exr --stats --rect 4,2,2,2");
  CHECK(csv.starts_with("x,y,w,h,n,mean_U,mean_V,cov_U_U,cov_U_V,cov_V_V\n"));
  // The points are (0.5, 2), (0.5, 3) and (0.625, 3.75).
  CHECK(relative_distance(numbers_below_header(csv),
                          {4, 2, 2, 2, 3, 1000 + 13.0 / 24, 35.0 / 12, 1.0 / 288, 5.0 / 144, 37.0 / 72}) < 1e-13);
}

TEST_CASE("query reads boxes in 2D and 3D") {
  const Shell sh;
  sh.write_grid("a.png", "1 2 3; 4 5 6", DType::U8);
  sh.write("boxes.csv", "\xEF\xBB\xBFx;y;w;h\r\n0;0;3;2\r\n2;1;1;1\r\n");
  for (const char* made_as : {"-o t.npy", "--pad -o t.tif", "--pad --dtype u32 -o t.nrrd", "-o t.exr", "-o t.csv"}) {
    CHECK(sh.rows(fmt::format("rm -f t.*; sumac sat a.png {}; sumac query t.* --rect 1,0,2,2 --rects boxes.csv",
                              made_as)) == "x y w h sum; 1 0 2 2 16; 0 0 3 2 21; 2 1 1 1 6");
  }
  sh.ok("sumac sat a.png --pad -o padded.npy; sumac sat a.png -o plain.tif");
  CHECK(sh.rows("sumac query padded.npy --pad --rect 1,1,2,1 --no-header") == "1 1 2 1 11");
  CHECK_THAT(sh.run("sumac query padded.npy --rect 1,1,2,1").err, mentions("--pad"));
  sh.refuses("sumac query plain.tif --pad --rect 0,0,1,1", 2, {"plain.tif", "not padded"});
  sh.refuses("sumac query plain.tif --rect 2,0,2,1 -o out.csv", 1, {"plain.tif", "2,0,2,1", "3x2"});
  sh.refuses("sumac query plain.tif --stats --rect 0,0,1,1", 2, {"plain.tif", "moment table"});
  sh.refuses("sumac query a.png --rect 0,0,1,1", 1, {"a.png", "not a table"});

  sh.ok("sumac calc index --size 3x3x3 --dtype u8 -o cube.nrrd");
  for (const char* padding : {"", "--pad"}) {
    CHECK(sh.rows(fmt::format("sumac sat cube.nrrd {} | sumac query --rect 1,1,1,2,2,2 --rect 0,0,0,1,1,3", padding)) ==
          "x y z w h d sum; 1 1 1 2 2 2 156; 0 0 0 1 1 3 27");
  }
  sh.refuses("sumac sat cube.nrrd | sumac query --rect 0,0,1,1", 2, {"x,y,z,w,h,d"});
}

TEST_CASE("query is exact on integer tables") {
  const Shell sh;
  sh.write_grid("sums.npy", "4611686018427387904 4611686018427387905", DType::I64);
  CHECK(sh.rows("sumac query sums.npy --rect 0,0,2,1 --rect 1,0,1,1 --no-header") ==
        "0 0 2 1 4611686018427387905; 1 0 1 1 1");
  CHECK(sh.rows("sumac calc '65535 - x % 2' --size 1000x1000 --dtype u16 | sumac moments |"
                " sumac query --stats --rect 0,0,1000,1000 --rect 999,0,1,1000 --no-header") ==
        "0 0 1000 1000 1000000 65534.5 0.25; 999 0 1 1000 1000 65534 0");
}

TEST_CASE("point cloud files get the points with their normals") {
  const Shell sh;
  sh.ok(
      "sumac calc 'index == 0 ? 0 : 2000' --size 4x4 --dtype u16 -o depth.png\n"
      "for name in a.ply a.pcd; do sumac normals depth.png --intrinsics 2,2,1,1 --depth-scale 1000 -o $name; done");
  CHECK_THAT(sh.read("a.ply"), mentions("element vertex 15") && mentions("nz"));
  CHECK(sh.read_image("a.pcd").last_pixel() == Values{2, 2, 2});
}

TEST_CASE("damaged files give an error and no output") {
  const Shell sh;
  sh.ok(
      "for format in png jpg tif exr npy nrrd pgm pfm; do\n"
      "  sumac calc 'x * y * 37 % 251' --size 200x200 --dtype u8 | sumac convert -o whole.$format\n"
      "  head -c $(($(stat -c %s whole.$format) / 2)) whole.$format > cut.$format\n"
      "done");
  for (const char* format : {"png", "jpg", "tif", "exr", "npy", "nrrd", "pgm", "pfm"})
    sh.refuses(fmt::format("sumac sat cut.{} -o out.npy", format), 1, {fmt::format("cut.{}", format)});
  std::string flipped = sh.read("whole.png");
  flipped[flipped.size() / 2] ^= 1;
  sh.write("flipped.png", flipped);
  sh.refuses("sumac sat flipped.png -o out.npy", 1, {"flipped.png"});
  sh.write("unknown.bin", "\1\2\3\0\4"s);
  sh.refuses("sumac sat unknown.bin -o out.npy", 1, {"unknown.bin"});
  sh.refuses("sumac sat missing.png -o out.npy", 1, {"missing.png"});
  sh.refuses("sumac sat -o out.npy", 1, {"stdin", "empty"});
}

TEST_CASE("what needs too much memory is refused") {
  const Shell sh;
  const std::string capped = kSanitized ? "sumac --max-memory 4G " : "ulimit -v 4000000; sumac ";
  sh.write("bomb.pgm", "P5 100000 100000 255\n0000");
  sh.refuses(capped + "sat bomb.pgm -o out.npy", 1, {"bomb.pgm", "cut short"});
  sh.refuses(capped + "calc x --size 100000x100000x2 -o out.npy", 1, {"needs", "--max-memory"});
  sh.ok("sumac calc x --size 3000x3000x2 --dtype u8 -o a.tif");
  sh.refuses("sumac sat a.tif --max-memory 1M -o out.npy", 1, {"a.tif", "needs", "--max-memory"});
}

TEST_CASE("a failed write keeps the old file") {
  const Shell sh;
  sh.write("old.npy", "old");
  sh.refuses("ulimit -f 8; sumac calc x --size 500x500 -o old.npy", 1, {"old.npy", "cannot write"});
  sh.refuses("sumac calc x --size 500x500 --format npy -o /dev/full", 1, {"/dev/full", "space"});
  sh.refuses("sumac calc x --size 5x5 -o missing/a.npy", 1, {"missing/a.npy", "folder"});
  sh.refuses("sumac calc x --size 5x5 -o /proc/a.npy", 1, {"/proc/a.npy", "cannot write"});
}

// ThreadSanitizer holds a signal back for as long as its thread sleeps in oneTBB.
#ifndef __SANITIZE_THREAD__
TEST_CASE("a signal in mid-write leaves no trace") {
  const Shell sh;
  sh.write("old.csv", "old");
  sh.ok("sumac calc x --size 5x5 -o a.npy; sumac convert a.npy --batch | head -c -1 > unfinished; mkfifo fifo");
  for (const char* signal : {"INT", "TERM"}) {
    // Job control keeps bash from making the background job ignore SIGINT.
    const Outcome outcome =
        sh.run(fmt::format("set -m; sumac mask a -o old.csv < fifo & exec 3> fifo; cat unfinished >&3\n"
                           "await_output $!; kill -{} $!; wait $!; kill -l $?",
                           signal));
    CHECK(outcome.out == signal + "\n"s);
    CHECK(sh.list() == "a.npy old.csv unfinished");
    CHECK(sh.read("old.csv") == "old");
  }
}
#endif

TEST_CASE("an input is replaced only by force") {
  const Shell sh;
  sh.write("a.csv", "1,2\n");
  sh.write("sum.txt", "a + a");
  sh.ok("ln -s a.csv link.csv");
  sh.refuses("sumac sat a.csv -o ./a.csv", 2, {"a.csv", "--force"});
  sh.refuses("sumac sat a.csv -o link.csv", 2, {"link.csv", "--force"});
  sh.refuses("sumac sat -o a.csv < a.csv", 2, {"--force"});
  sh.refuses("sumac sat a.csv -o '{stem}.csv'", 2, {"--force"});
  sh.refuses("sumac calc @sum.txt a.csv -o sum.txt", 2, {"--force"});
  sh.refuses("sumac sat a.csv | sumac convert -o a.csv", 2, {"a.csv", "--force"});
  sh.refuses("sumac sat a.csv | sumac convert -o '{stem}.csv'", 2, {"a.csv", "--force"});
  CHECK_THAT(sh.run("sumac sat a.csv --batch | sumac convert -o '{stem}.csv'").err,
             mentions("a.csv: it is an input too"));
  sh.refuses("sumac sat a.csv | sumac calc a+b <(echo 1,2) - -o a.csv", 2, {"a.csv", "--force"});
  sh.write("in/b.nhdr", "NRRD0004\ntype: uint8\ndimension: 1\nsizes: 2\nencoding: raw\ndata file: b.raw\n");
  sh.write("in/b.raw", "12");
  sh.refuses("sumac sat in/b.nhdr --format nrrd -o in/b.raw", 2, {"b.raw", "--force"});
  CHECK(sh.ok("sumac sat a.csv -o a.csv --force; cat a.csv") == "1,3\n");
}

TEST_CASE("a closed pipe ends quietly") {
  const Outcome outcome = Shell().run("sumac mask 'x >= 0' --size 2000x2000 | head -n 1");
  CHECK(outcome.out == "x,y\n");
  CHECK(outcome.err.empty());
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace sumac::test
