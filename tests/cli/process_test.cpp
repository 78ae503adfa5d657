// The program among other processes: its descriptors, its limits, and files that others own or change.
#include <fmt/core.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

TEST_CASE("no file takes the place of a closed standard descriptor") {
  const Shell sh;
  sh.write("a.csv", "1,nan\n");
  REQUIRE_THAT(sh.run("sumac sat a.csv -o open.npy").err, mentions("warning"));
  for (const char* closed : {"2>&-", "<&- 2>&-", "<&- >&- 2>&-"})
    sh.ok(fmt::format("sumac sat a.csv -o closed.npy {}; cmp open.npy closed.npy", closed));
  sh.ok("sumac sat a.csv -o /dev/null >&-");
  sh.refuses("sumac split --by y --max a a.csv --rest rest.csv --quiet >&-", 1, {"stdout: cannot write"});
  sh.refuses("sumac sat -o t.npy <&-", 1, {"stdin: cannot read"});
}

TEST_CASE("a reader that goes away does not end the other output") {
  const Shell sh;
  sh.ok("mkdir in; sumac calc x --size 400x400 -o in/1.npy; cp in/1.npy in/2.npy");
  const std::string split = "sumac split --quiet --by 'floor(index/2)' --max a ";
  CHECK(sh.rows(split + "in/1.npy --rest rest.csv | head -1 >/dev/null; wc -l <rest.csv") == "80001");
  CHECK(sh.rows(split + "in/1.npy -o best.csv --rest - | true; wc -l <best.csv") == "80001");
  CHECK(sh.rows(split + "in --format npy --rest 'o/{stem}.csv' | true; cat o/* | wc -l") == "160002");
}

TEST_CASE("pipes that do not block are waited for") {
  const Shell sh;
  const std::string whole = sh.ok("sumac calc x --size 1000x1000 -o a.npy; sumac convert <a.npy | cksum");
  // dd leaves the flag on the pipe that it shares with the command after it.
  CHECK(sh.ok("{ head -c 50 a.npy; sleep 0.2; tail -c +51 a.npy; } |\n"
              "{ dd iflag=nonblock oflag=nonblock count=0 status=none; sumac convert; } | { sleep 0.5; cksum; }") ==
        whole);
}

TEST_CASE("a job that lacks threads does with fewer, or says so and leaves nothing") {
  if (kSanitized) return;
  const Shell sh;
  sh.ok(
      "sumac calc 'x + y' --size 1500x1200 -o a.npy; sumac calc 'a + 1' a.npy -o free.npy; cp $(which sumac) .; chmod "
      "777 .");
  const std::string job = "./sumac calc a+1 a.npy --threads 64 -o bound.npy";
  sh.ok("(ulimit -v 300000; " + job + "); cmp free.npy bound.npy; rm bound.npy");

  // The limit does not bind root, and counts the user's other processes too.
  const std::string as_user = geteuid() == 0 ? "setpriv --reuid 54321 " : "";
  for (const int most : {1, 3, 6}) {
    const Outcome outcome =
        sh.run(fmt::format("{}bash -c 'sleep 1 >&- 2>&- & ulimit -u {}; exec {}'", as_user, most, job));
    INFO(most << ": " << outcome.err);
    if (outcome.status == 0) {
      sh.ok("cmp free.npy bound.npy; rm bound.npy");
    } else {
      CHECK(outcome.status == 1);
      CHECK_THAT(outcome.err, mentions("no more threads"));
    }
    CHECK(sh.list() == "a.npy free.npy sumac");
  }
}

TEST_CASE("a replaced file keeps its owner, group, mode and access list") {
  const Shell sh;
  sh.write("a.csv", "1,2\n");
  const std::string path = sh.ok("touch o.tif; chmod 640 o.tif; printf %s $PWD/o.tif");
  if (geteuid() == 0) sh.ok("chown 1234:5678 o.tif");
  // As Linux stores u::rw, u:7:rw, g::-, m::rw, o::-. Not every file system takes it.
  const std::array<u32, 11> list = {2, 0x60001, ~0U, 0x60002, 7, 0x4, ~0U, 0x60010, ~0U, 0x20, ~0U};
  constexpr const char* kName = "system.posix_acl_access";
  const bool has_list = setxattr(path.c_str(), kName, list.data(), sizeof list, 0) == 0;
  const std::string before = sh.ok("stat -c '%u %g %a' o.tif");
  CHECK(sh.ok("sumac sat a.csv -o o.tif; test -s o.tif; stat -c '%u %g %a' o.tif") == before);
  std::array<u32, 11> kept{};
  getxattr(path.c_str(), kName, kept.data(), sizeof kept);
  CHECK((kept == list) == has_list);
}

TEST_CASE("no control character of a name reaches the terminal") {
  const Shell sh;
  const std::vector<std::pair<std::string, std::string>> names = {{"\n", "\\x0a"},
                                                                  {"\n  ", "\\x0a  "},
                                                                  {"\t\r\x1b", "\\x09\\x0d\\x1b"},
                                                                  {"\x7f", "\\x7f"},
                                                                  {"\u009b", "\\u009b"},
                                                                  {"\x9b", "\\x9b"},
                                                                  {"\u00db\u2019\U0001f600", "\u00db\u2019\U0001f600"}};
  for (const auto& [name, shown] : names) {
    sh.write("a" + name + "z.png", "not a picture");
    for (const char* command : {"info", "sat --batch --quiet -o o/"}) {
      const Outcome outcome = sh.run(fmt::format("sumac {} 'a{}z.png'", command, name));
      CHECK(outcome.err.starts_with("sumac: a" + shown + "z.png: "));
      CHECK(std::ranges::count(outcome.err, '\n') == 1);
    }
  }
  CHECK(sh.run("sumac calc $'1 + \\x7f'").err.ends_with("\n  1 + \\x7f\n      ^\n"));
}

TEST_CASE("an input that is cut or written over during the run is named") {
  const Shell sh;
  sh.ok("sumac calc 'x + y + 1' --size 1000x2000 -o whole.npy");
  const char* format = GENERATE("csv", "nrrd --compression none", "npy");
  const char* change = GENERATE("truncate -s 100000 a.npy", "truncate -s -8 a.npy",
                                "dd if=/dev/zero of=a.npy bs=8 seek=900000 count=1 conv=notrunc status=none");
  const Outcome outcome =
      sh.run(fmt::format("cp -p whole.npy a.npy; touch -d yesterday a.npy\n"
                         "sumac convert a.npy --threads 1 --format {} | {{ head -c 1000; {}; cat; }} >/dev/null",
                         format, change));
  INFO(format << ", " << change << ": " << outcome.err);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, mentions("a.npy: the file"));
}

TEST_CASE("an input may grow or be replaced during the run") {
  const Shell sh;
  const std::string whole = sh.ok("sumac calc x --size 1000x1000 -o a.npy; sumac convert a.npy | cksum");
  for (const char* change : {"echo >>a.npy", "echo >new; mv new a.npy"})
    CHECK(sh.ok(fmt::format("sumac convert a.npy | {{ dd bs=1 count=1 status=none; {}; cat; }} | cksum", change)) ==
          whole);
}

}  // namespace
}  // namespace sumac::test
