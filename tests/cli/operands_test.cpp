// Which files a command line means, and what its numbers mean.
#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

TEST_CASE("a pattern may hold an equals sign") {
  const Shell sh;
  for (const char* name : {"t=5/1.png", "t=1.png", "a=7/1.png"}) sh.write_grid(name, "1", DType::U8);
  sh.write_grid("t=5/2.png", "2", DType::U8);
  sh.write_grid("flats/1.png", "10", DType::U8);
  sh.write_grid("flats/2.png", "20", DType::U8);
  sh.write_grid("z.png", "9", DType::U8);
  const auto means = [&](const std::string& rest) { return sh.rows("sumac calc --no-header " + rest); };
  CHECK(means("'mean(a)' 't=5/*.png'") == "t=5/1.png 1; t=5/2.png 2");
  CHECK(means("'mean(a)' 'a=7/*.png'") == "a=7/1.png 1");
  CHECK(means("'mean(a)' 't=*.png'") == "t=1.png 1");
  CHECK(means("'mean(t)' 't=*.png'") == "t=1.png 1; z.png 9");
  CHECK(means("'mean(a + k)' 't=5/*.png' 'k=flats/*.png'") == "t=5/1.png 11; t=5/2.png 22");
  CHECK(means("'mean(k)' 'k=t=5/*.png'") == "t=5/1.png 1; t=5/2.png 2");
}

TEST_CASE("folders and patterns pass over a FIFO") {
  const Shell sh;
  sh.write_grid("in/a.png", "1", DType::U8);
  sh.write_grid("in/z.png", "2", DType::U8);
  sh.ok("mkfifo in/f.png; ln -s f.png in/g.png; timeout 60 sumac sat in -o o/; timeout 60 sumac sat 'in/*' -o p/");
  CHECK(sh.list("o") == "a.tif z.tif");
  CHECK(sh.list("p") == "a.tif z.tif");
}

TEST_CASE("one item's list never replaces another's") {
  const Shell sh;
  sh.write_grid("in/x.npy", "1 2");
  sh.write_grid("in/x_rest.npy", "3 4");
  const std::string split = "sumac split --by y --max a -o 'o/{stem}.csv' ";
  for (const char* rest : {"--rest 'o/{stem}_rest.csv'", "--rest './o/{stem}_rest.csv' --shard 0/2", "--rest o/x.csv"})
    sh.refuses(split + "in " + rest, 1, {"o/x", "in/x.npy", "a folder of its own"});
  const Outcome piped = sh.run("sumac convert in --quiet | " + split + "--rest 'o/{stem}_rest.csv'");
  CHECK(piped.status == 1);
  CHECK_THAT(piped.err, mentions("a folder of its own"));
  CHECK(sh.rows("tail -qn 1 o/x.csv o/x_rest.csv | cut -d, -f 2") == "1; 0");
}

TEST_CASE("a constant keeps all the digits of a whole number") {
  const Shell sh;
  sh.write_grid("a.npy", "9007199254740992 9007199254740993 -9007199254740993", DType::I64);
  CHECK(sh.grid("sumac calc 'a == k' a.npy -D k=9007199254740993") == "0 1 0");
  CHECK(sh.grid("sumac calc 'a == k' a.npy -D k=-9007199254740993") == "0 0 1");
}

TEST_CASE("run hands numbers on as the pipe does, in a row of f64") {
  const Shell sh;
  sh.ok("sumac calc '[x + 100, x + 200, 7 * x]' --size 6x2 --dtype u16 -o a.tif");
  CHECK(sh.ok("sumac run 'calc max(a) | calc sum(a)' a.tif") == "345\n");
  for (const std::string first : {"max(a)", "mean(a[0])", "max(a)>50"}) {
    for (const std::string second : {"calc a/3+x --format csv", "calc width*height+max(a)", "sat --format npy"}) {
      INFO(first << " | " << second);
      CHECK(sh.ok(fmt::format("sumac run 'calc \"{}\" | {}' a.tif", first, second)) ==
            sh.ok(fmt::format("sumac calc '{}' a.tif | xargs -a <(echo '{}') sumac", first, second)));
    }
  }
}

TEST_CASE("the plan for many channels' moments stays within the leeway of --max-memory") {
  if (kSanitized) return;
  const Shell sh;
  sh.ok("sumac calc \"[$(seq -s, -f 'x / %g' 120)]\" --size 2x2 -o a.nrrd");
  for (const char* option : {"", "--radius 1"}) {
    sh.ok(fmt::format("env time -f %M -o peak sumac moments a.nrrd {} --max-memory 16M -o m.nrrd", option));
    CHECK(std::stoi(sh.read("peak")) < (16 + 64) << 10);
    CHECK(sh.read_image("m.nrrd").channels.size() == 1 + 120 + 120 * 121 / 2);
  }
}

}  // namespace
}  // namespace sumac::test
