// Batches: from folders, lists and pipes, with bad files, odd names and interruptions.
#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

/// One-pixel images that each hold the number in their name.
void write_numbered(const Shell& sh, const std::string& folder, const std::vector<int>& numbers) {
  for (const int number : numbers)
    sh.write_grid(fmt::format("{}/f{}.png", folder, number), std::to_string(number), DType::U16);
}

/// f2.png is cut short within its pixels.
void write_good_bad_good(const Shell& sh) {
  write_numbered(sh, "in", {1, 3});
  sh.ok("prepare calc 'x * y % 251' --size 99x99 --dtype u16 -o in/f2.png; truncate -s 200 in/f2.png");
}

TEST_CASE("a bad file is named, and the rest finish", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  write_good_bad_good(sh);
  const Outcome outcome = sh.run("sumac sat in -o out");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, mentions("sumac: in/f2.png") && mentions("2 done, 0 skipped, 1 failed"));
  CHECK(sh.list("out") == "f1.tif f3.tif");
}

TEST_CASE("failures in combined lists, and with --fail-fast") {
  const Shell sh;
  write_good_bad_good(sh);
  CHECK(sh.run("sumac mask a in -o all.csv").status == 1);
  CHECK(sh.rows("cat all.csv") == "file x y value; in/f1.png 0 0 1; in/f3.png 0 0 3");
  CHECK(sh.run("sumac sat in --fail-fast -o out/").status == 1);
  CHECK(sh.list("out") == "f1.tif");
  CHECK(sh.run("sumac mask a in --fail-fast -o lists/all.csv").status == 1);
  CHECK(sh.list("lists").empty());

  sh.ok("sumac calc '[1, 2, 3]' --size 1x1 -o in/f2.png");
  const Outcome other_columns = sh.run("sumac mask 'a[0]' in --no-header");
  CHECK(other_columns.status == 1);
  CHECK(other_columns.out == "in/f1.png,0,0,1\nin/f3.png,0,0,3\n");
  const Outcome only_one_suits = sh.run("sumac calc 'max(a.G)' in --no-header");
  CHECK(only_one_suits.status == 1);
  CHECK(only_one_suits.out == "in/f2.png,2\n");
  sh.refuses("sumac calc 'boxmean(a, -1)' in -o never/", 2, {"radius"});
}

TEST_CASE("folders, globs and lists give items in natural order") {
  const Shell sh;
  write_numbered(sh, "in", {10, 2, 1});
  for (const char* passed_over : {"in/.hidden.png", "in/notes.txt", "in/grid.csv", "in/sub/f7.png"})
    sh.write(passed_over, "7");
  sh.write("list", "in/f2.png\r\n\r\nin/f10.png\r\nin/f1.png");
  for (const char* inputs :
       {"in", "in/", "'in/f*.png'", "in/f*.png", "--files-from list", "--files-from <(printf '%s\\0' in/f*)"})
    CHECK(sh.rows(fmt::format("sumac calc 'max(a)' {}", inputs)) ==
          "file value; in/f1.png 1; in/f2.png 2; in/f10.png 10");
  CHECK(sh.rows("sumac mask a --count in/f2.png --batch") == "file count; in/f2.png 1");
  CHECK(sh.rows("sumac calc 'max(a)' 'in/f2*' --no-header") == "in/f2.png 2");
  CHECK(sh.ok("sumac info --json in | wc -l") == "3\n");
}

TEST_CASE("outputs are named by folder or template, and mirror the tree") {
  const Shell sh;
  write_numbered(sh, "in", {1});
  write_numbered(sh, "in/deep/er", {1});
  sh.ok(
      "sumac sat in/f1.png -o out/a/; sumac mask a in -o out/b; sumac calc 'max(a)' in -o out/c/\n"
      "sumac sat in --recursive --format npy -o out/d/; sumac sat in --recursive -o 'out/e/{stem}/t_{stem}.exr'\n"
      "sumac split --by y --min a in -o out/f/best.csv --rest 'out/f/{stem}.npy'");
  CHECK(sh.list("out") ==
        "a/f1.tif b/f1.csv c/f1.csv d/deep/er/f1.npy d/f1.npy e/deep/er/f1/t_f1.exr e/f1/t_f1.exr f/best.csv f/f1.npy");

  sh.ok("for run in 1 2; do sumac sat in --recursive -o in/tables/; done");
  CHECK(sh.list("in/tables") == "deep/er/f1.tif f1.tif");
}

TEST_CASE("frames mirror the tree, but never lead out of the output's folder") {
  const Shell sh;
  write_numbered(sh, "in/one", {1});
  write_numbered(sh, "in/two/deep", {1});
  sh.ok("sumac convert in --recursive | sumac calc a+b - in --recursive | sumac convert -o out/");
  CHECK(sh.list("out") == "one/f1.tif two/deep/f1.tif");

  sh.ok(
      "cd out; sumac convert ../in/one | sed 's/^sumac.version.*/&\\nsumac.mirrored_folders:=9/' | sumac convert -o "
      "far/");
  CHECK(sh.list("out/far") == "in/one/f1.tif");
}

TEST_CASE("a list that cannot join the others is skipped, or refused if none could") {
  const Shell sh;
  write_numbered(sh, "in", {1, 3});
  sh.write_grid("in/f2.npy", "0.5", DType::F32);
  const Outcome outcome = sh.run("sumac calc 'sum(a)' in -o sums.npy");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, mentions("in/f2.npy") && mentions("f64, i64") && mentions("2 done"));
  CHECK_THAT(sh.read("sums.npy"), mentions("'shape': (2,"));
  sh.refuses("sumac mask a in --emit file=a -o all.csv", 2, {"two columns named \"file\""});
}

TEST_CASE("a shared output that fails leaves no hidden file of any item") {
  const Shell sh;
  write_numbered(sh, "in", {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Outcome outcome = sh.run("sumac split --by y --min a in --threads 4 --format csv -o /dev/full --rest out/");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, mentions("/dev/full"));
  CHECK_THAT(sh.list("out"), !mentions(".tmp"));
}

TEST_CASE("folders pair up, and a single file serves every item", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  write_numbered(sh, "in", {1, 2, 10});
  for (const char* number : {"1", "2", "10"}) sh.write_grid(fmt::format("gain/f{}.npy", number), number);
  // Stdin can be read only once, so this shows that it is.
  CHECK(sh.rows("echo 100 | sumac calc 'max(a * b + dark)' in gain dark=- --no-header") ==
        "in/f1.png 101; in/f2.png 104; in/f10.png 200");
}

TEST_CASE("what does not pair up, or has no name of its own, stops a batch before any work") {
  const Shell sh;
  write_numbered(sh, "in", {1, 2});
  write_numbered(sh, "other", {2, 3});
  write_numbered(sh, "more", {1, 2, 3});
  sh.write("empty/notes.txt", "");
  sh.refuses("sumac sat 'in/*.tif' -o out/", 1, {"in/*.tif"});
  sh.refuses("sumac sat empty -o out/", 1, {"empty"});
  sh.refuses("sumac calc a+b in other -o out/", 1, {"in/f1.png", "stem"});
  sh.refuses("sumac calc a+b in more -o out/", 1, {"more/f3.png", "stem"});
  sh.refuses("sumac calc a+b in more --pair order -o out/", 1, {"2", "3"});
  sh.refuses("sumac sat in other -o out/", 1, {"in/f2.png", "other/f2.png"});
  sh.refuses("sumac calc a-dark in dark=missing.png -o out/", 1, {"missing.png"});
  sh.refuses("sumac sat in -o one.npy", 2, {"one.npy", "{stem}"});
  sh.refuses("sumac convert in -o 'in/{stem}.png'", 2, {"in/f1.png", "--force"});
  sh.refuses("sumac mask a in --skip-existing -o all.csv", 2, {"--skip-existing"});
  sh.refuses("sumac mask a in --shard 0/2", 2, {"--shard"});
  sh.refuses("sumac sat in --shard 2/2 -o out/", 2, {"--shard"});
  CHECK(sh.rows("sumac calc 'max(a+b)' in other --pair order --no-header") == "in/f1.png 3; in/f2.png 5");
}

TEST_CASE("shards share out the items, and --skip-existing leaves what is there") {
  const Shell sh;
  write_numbered(sh, "in", {1, 2, 3, 10, 20});
  sh.ok("sumac sat in --shard 0/2 -o even/; sumac sat in --shard 1/2 -o odd/; sumac sat in --shard 6/7 -o none/");
  CHECK(sh.list("even") == "f1.tif f20.tif f3.tif");
  CHECK(sh.list("odd") == "f10.tif f2.tif");
  CHECK(sh.list("none").empty());
  sh.write("odd/f2.tif", "kept");
  CHECK_THAT(sh.run("sumac sat in --skip-existing -o odd/").err, mentions("3 done, 2 skipped"));
  CHECK(sh.read("odd/f2.tif") == "kept");
}

TEST_CASE("frames carry a batch through a pipe", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  write_numbered(sh, "in", {1, 2, 10});
  sh.write_grid("in/g.npy", "0.5 1.5; 2.5 3.5", DType::F32);
  CHECK(sh.rows("sumac calc 2*a in | sumac calc 'max(a + b)' - in") ==
        "file value; in/f1.png 3; in/f2.png 6; in/f10.png 30; in/g.npy 10.5");
}

TEST_CASE("a failure upstream is never a success downstream") {
  const Shell sh;
  write_good_bad_good(sh);
  sh.ok("sumac convert in > frames || true");
  const Outcome failed_item = sh.run("sumac sat < frames | sumac convert -o out/; echo ${PIPESTATUS[@]}");
  CHECK(failed_item.out == "1 1\n");
  CHECK_THAT(failed_item.err, mentions("earlier in the pipe"));
  CHECK(sh.list("out") == "f1.tif f3.tif");

  // The writer is killed while it waits for its second input, after its first frame has been read.
  sh.ok("rm -r in/f[23].png out frames; mkfifo in/f2.png pipe");
  const Outcome killed = sh.run(
      "sumac convert in/f1.png in/f2.png --threads 1 > pipe & writer=$!\n"
      "sumac mask a -o all.csv < pipe & reader=$!\n"
      "await_output $reader; kill -KILL $writer; wait $reader");
  CHECK(killed.status == 1);
  CHECK_THAT(killed.err, mentions("stdin"));
  CHECK(sh.list() == "in/f1.png");
}

TEST_CASE("two frames never take one name") {
  const Shell sh;
  write_numbered(sh, "in", {1});
  sh.write_grid("other/f1.png", "9", DType::U8);
  const Outcome outcome = sh.run("sumac convert in other | sumac convert -o 'out/{stem}.csv'");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, mentions("other/f1.png"));
  CHECK(sh.read("out/f1.csv") == "1\n");
}

TEST_CASE("odd names survive") {
  const Shell sh;
  const std::vector<std::string> stems = {"=1+1", "a b", "c,d",    "e\"f'",
                                          "g\nh", "i.j", "{stem}", "\xC3\xA9\xE6\x97\xA5"};
  std::string expected;
  for (const std::string& stem : stems) {
    sh.write_grid(fmt::format("in/{}.png", stem), "1", DType::U8);
    expected += fmt::format("{}{}.npy", expected.empty() ? "" : " ", stem);
  }
  sh.ok("sumac sat in -o 'direct/{stem}.npy'; sumac sat in | sumac convert -o 'piped/{stem}.npy'");
  CHECK(sh.list("direct") == expected);
  CHECK(sh.list("piped") == expected);
  const std::string csv = sh.ok("cd in; sumac mask a --count *");
  CHECK_THAT(csv, mentions("\"c,d.png\",1") && mentions("\"e\"\"f'.png\",1") && mentions("\"g\nh.png\",1") &&
                      !mentions("\n=1"));
  CHECK_THAT(sh.ok("sumac mask a --count in --format jsonl"), mentions(R"("in/g\nh.png")"));
}

TEST_CASE("warnings name the item that they are about") {
  const Shell sh;
  sh.write_grid("in/clean.npy", "1 2");
  sh.write_grid("in/holed.npy", "1 nan");
  CHECK_THAT(sh.run("sumac sat in -o out/").err, mentions("warning: in/holed.npy") && !mentions("clean"));
}

TEST_CASE("only a terminal shows progress") {
  const Shell sh;
  write_numbered(sh, "in", {1, 2});
  CHECK_THAT(sh.ok("script -qec 'sumac sat in -o out/' /dev/null"), mentions("1/2 items") && mentions(" left"));
  CHECK_THAT(sh.run("sumac sat in -o out/").err, !mentions("\r"));
  CHECK(sh.run("sumac sat in -o out/ --quiet").err.empty());
}

TEST_CASE("a batch that is killed, resumed or run twice at once gives the same files") {
  const Shell sh;
  sh.ok(R"sh(
    mkdir in
    for i in $(seq 8); do sumac calc "x * y * $i % 251" --size 200x$((100 + i)) --dtype u8 -o $i.png; done
    for i in $(seq 160); do ln $((i % 8 + 1)).png in/f$i.png; done
    job=(sumac calc 'boxstd(a, 3)' in --skip-existing --threads 4 -o)
    "${job[@]}" calm/
    mkdir killed
    for written in 1 $((RANDOM % 40 + 20)) $((RANDOM % 40 + 70)); do
      "${job[@]}" killed/ &
      while files=(killed/*); ((${#files[@]} <= written)) && kill -0 $!; do :; done
      kill -KILL $! || true
      wait $! || true
    done
    "${job[@]}" killed/
    "${job[@]}" twice/ & "${job[@]}" twice/ --max-memory 1M; wait $!
  )sh");
  CHECK(sh.ok("ls calm | wc -l") == "160\n");
  CHECK(sh.ok("diff -r -x '.*' calm killed; diff -r calm twice").empty());
}

TEST_CASE("memory does not grow with the length of a batch") {
  if (kSanitized) return;
  const Shell sh;
  sh.ok("sumac calc x --size 32x32 --dtype u8 -o seed.png");
  const std::string seed = sh.read("seed.png");
  std::vector<f64> peaks;
  for (const int files : {1000, 10000}) {
    for (int i = 0; i < files; ++i) sh.write(fmt::format("in/frame{}.png", i), seed);
    peaks.push_back(std::stod(sh.ok("env time -f %M -o /dev/stdout sumac sat in --threads 2 -o 'out/{stem}.npy'")));
  }
  CHECK(peaks[1] <= 1.2 * peaks[0]);
}

TEST_CASE("a batch's lists join in one NPY without staying in memory") {
  const Shell sh;
  sh.ok("sumac calc 1 --size 100x100 --dtype u8 -o seed.png; mkdir in");
  std::vector<f64> peaks;
  for (const int files : {20, 200}) {
    sh.ok(fmt::format("for i in $(seq {}); do ln -f seed.png in/$i.png; done", files));
    peaks.push_back(std::stod(sh.ok("env time -f %M -o /dev/stdout sumac mask a in --threads 1 -o all.npy")));
  }
  CHECK((kSanitized || peaks[1] <= 1.2 * peaks[0]));
  CHECK(sh.ok("sumac mask a in --format npy | cmp - all.npy; ls -A") == "all.npy\nin\nseed.png\n");
}

}  // namespace
}  // namespace sumac::test
