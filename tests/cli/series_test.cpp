// Time points, slices and streams of pictures as batches, and files that pair up by number.
#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

/// In film.tif, three time points of 4x2 each have one object, which would join the others as slices.
struct FilmShell : Shell {
  FilmShell() {
    ok("sumac calc '(x <= z) * (10 + z)' --size 4x2x3 --dtype u8 -o stack.tif; sumac convert stack.tif --axes tyx "
       "--each t -o film.tif");
  }
};

TEST_CASE("--each keeps time points and slices apart, and numbers their rows") {
  const FilmShell sh;
  CHECK(sh.rows("sumac stats --objects 'a > 0' film.tif --each t | cut -d, -f 1-3") ==
        "frame key n; 0 1 2; 1 1 4; 2 1 6");
  CHECK(sh.rows("sumac calc 'max(a)' stack.tif --each z --crop 0,0,1,4,2,2") == "slice value; 1 11; 2 12");
  CHECK(sh.rows("sumac calc 'max(a)' film.tif --each t --batch") ==
        "file frame value; film.tif 0 10; film.tif 1 11; film.tif 2 12");
  CHECK(sh.rows("sumac convert stack.tif --format nii.gz | sumac calc 'max(a)' --each z --no-header") ==
        "0 10; 1 11; 2 12");
  CHECK(sh.ok("sumac calc 'max(a)' film.tif --frame 1") == "11\n");
  CHECK_THAT(sh.ok("sumac calc 'depth + 0 * max(a)' film.tif 2>&1"), mentions("as slices") && mentions("\n3\n"));
  sh.refuses("sumac calc 'max(a)' stack.tif --each t", 2, {"stack.tif", "--each z"});
  sh.refuses("sumac calc 'max(a)' stack.tif --frame 1", 2, {"stack.tif", "--axes tyx"});
}

TEST_CASE("an input without the axis serves every member") {
  const FilmShell sh;
  sh.write_grid("dark.npy", "1 1 1 1; 1 1 1 1");
  CHECK(sh.rows("sumac calc 'max(a - b)' film.tif dark.npy --each t --no-header") == "0 9; 1 10; 2 11");
  CHECK(sh.rows("sumac calc 'max(a) - max(b)' film.tif film.tif --each t --frame b=0 --no-header") == "0 0; 1 1; 2 2");
  CHECK(sh.ok("sumac calc 'max(a - b)' film.tif dark.npy --frame 2") == "11\n");
  sh.ok("sumac convert stack.tif --crop 0,0,0,4,2,2 -o short.tif");
  CHECK_THAT(sh.run("sumac calc 'max(a - b)' stack.tif short.tif --each z").err,
             mentions("3 slices") && mentions("short.tif has 2"));
}

TEST_CASE("members' images go to a template, or back along their axis") {
  const FilmShell sh;
  sh.ok(
      "sumac calc 'a + 1' film.tif --each t -o 'out/{stem}_{frame}.png'; sumac calc a stack.tif --each z -o "
      "'out/s{slice}.pgm'");
  CHECK(sh.list("out") == "film_0.png film_1.png film_2.png s0.pgm s1.pgm s2.pgm");
  CHECK(sh.grid("sumac convert out/film_1.png") == "12 12 1 1; 12 12 1 1");
  for (const char* name : {"o.tif", "o.nii", "o.zarr", "o.nrrd"}) {
    sh.ok(fmt::format("sumac calc 'a - max(a)' film.tif --each t -o {}", name));
    CHECK(sh.grid(fmt::format("sumac convert {} --frame 1", name)) == "0 0 -11 -11; 0 0 -11 -11");
  }
  CHECK(sh.rows("sumac calc 'boxmax(a, 9)' film.tif --each t | sumac calc 'min(a)' --each t --no-header") ==
        "0 10; 1 11; 2 12");
  sh.ok("mkdir in; cp stack.tif in/p.tif; cp stack.tif in/q.tif; sumac calc 'boxmax(a, 9)' in --each z -o joined/");
  CHECK(sh.list("joined") == "p.tif q.tif");
  CHECK(sh.ok("sumac calc '[depth, mean(a)]' joined/q.tif") == "3 11\n");
  sh.refuses("sumac convert film.tif --each t -o o.png", 2, {"PNG", "{frame}"});
  sh.refuses("sumac convert in --each z -o '{slice}.png'", 2, {"{stem}"});
}

TEST_CASE("a joined image is not written if a member fails") {
  const FilmShell sh;
  const std::string fails_in_one = "sumac calc 'watershed(x, a == 11 ? 0.5 : 1)' stack.tif --each z -o ";
  for (const char* output : {"o.tif", "o.zarr", "out/"}) CHECK(sh.run(fails_in_one + output).status == 1);
  CHECK(sh.list() == "film.tif stack.tif");
  CHECK_THAT(sh.run(fails_in_one + "'s{slice}.tif'").err, mentions("stack.tif, slice 1"));
  CHECK(sh.list() == "film.tif s0.tif s2.tif stack.tif");
}

TEST_CASE("pictures one after another on stdin are a batch") {
  const FilmShell sh;
  const std::string format = GENERATE("png", "pgm");
  sh.ok(fmt::format(
      "sumac convert film.tif --each t --format {0} >stream; sumac convert film.tif --frame 0 --format {0} >lone",
      format));
  for (const char* command : {"sumac calc 'max(a)' <stream", "cat stream | sumac calc 'max(a)'"})
    CHECK(sh.rows(command) == "file value; 0 10; 1 11; 2 12");
  CHECK(sh.ok("cat lone | sumac calc 'max(a)'") == "10\n");
  CHECK(sh.rows("cat stream | sumac calc 'a + 1' --format pgm | sumac calc 'max(a)' --no-header") ==
        "0 11; 1 12; 2 13");
  sh.ok("head -c -1 stream >cut");
  const Outcome cut = sh.run("sumac calc 'max(a)' <cut");
  CHECK(cut.status == 1);
  CHECK_THAT(cut.err, mentions("picture 2") && mentions("cut short"));
}

TEST_CASE("each picture's result leaves before the next arrives") {
  const Shell sh;
  sh.write_grid("a.pgm", "1 2 3", DType::U8);
  for (const auto& [mark, command] :
       {std::pair{"P5 out", "sumac convert --format pgm"}, {",3 out", "sumac calc 'max(a)' --batch"}})
    sh.ok(
        fmt::format(": >out; for i in 1 2 3; do cat a.pgm\n"
                    "  until [[ $(grep -ac {}) -ge $i ]]; do ((SECONDS < 60)) || exit 1; sleep 0.02; done\n"
                    "done | {} >out",
                    mark, command));
  CHECK(sh.rows("cat out") == "file value; 0 3; 1 3; 2 3");
}

TEST_CASE("files pair up by their last numbers, and in order with a warning where those differ") {
  const Shell sh;
  sh.ok(
      "mkdir frames flats; for i in 1 2 4; do sumac calc $i+0*x --size 2x2 -o frames/run7_f$i.png; done\n"
      "for i in 1 3 4; do sumac calc $i+0*x --size 2x2 -o flats/flat00$i.png; done");
  CHECK_THAT(sh.ok("sumac calc 'mean(a - b)' frames flats --pair order 2>&1"),
             mentions("run7_f2.png goes with flats/flat003.png"));
  sh.refuses("sumac calc 'mean(a - b)' frames flats --pair number", 1, {"run7_f2.png", "number"});
  sh.ok("mv flats/flat003.png flats/z2.png");
  CHECK(sh.rows("sumac calc 'mean(a - b)' frames flats --pair number --no-header | cut -d, -f 2") == "0; -1; 0");
}

}  // namespace
}  // namespace sumac::test
