// The command line: what it accepts, what it refuses, and `run`.
#include <fmt/core.h>

#include <random>

#include "cli/shell.hpp"
#include "sumac/lang/functions.hpp"

namespace sumac::test {
namespace {

TEST_CASE("every command has help with an example") {
  const Shell sh;
  const std::string overview = sh.ok("sumac --help");
  for (const std::string name : {"sat", "moments", "query", "mask", "calc", "scan", "split", "normals", "run", "info",
                                 "convert", "view", "devices"}) {
    CHECK_THAT(overview, mentions(fmt::format("\n  {} ", name)));
    CHECK_THAT(sh.ok(fmt::format("sumac {} --help", name)), mentions("Examples:\n  sumac " + name));
  }
  CHECK_THAT(sh.ok("sumac help sat"), mentions("--pad") && mentions("--skip-existing"));
  CHECK(sh.ok("sumac --version").starts_with("sumac 0."));
  CHECK(sh.ok("sumac devices").starts_with("cpu: "));
}

TEST_CASE("the help leads to every function") {
  const Shell sh;
  for (const std::string command : {"", "mask", "split"})
    CHECK_THAT(sh.ok(fmt::format("sumac {} --help", command)), mentions("'sumac calc --help'"));
  const std::string help = sh.ok("sumac calc --help");
  for (const std::string& name : function_names())
    CHECK_THAT(help, mentions(' ' + name + ' ') || mentions(' ' + name + '(') || mentions(' ' + name + '\n'));
}

TEST_CASE("expressions, values and names may look like options") {
  const Shell sh;
  sh.write("a.csv", "1,2\n");
  CHECK(sh.grid("sumac calc '-offset+a' -D offset=-5 a.csv") == "6 7");
  CHECK(sh.grid("sumac --threads 1 calc -Dk=2 -D J=3 'k*j*a' a.csv") == "6 12");
  CHECK(sh.grid("sumac scan --init -3 --op=sum a.csv") == "-2 0");
  CHECK(sh.rows("sumac mask 'a > 1' --emit 'v=[a, -a]' a.csv") == "x y v.Y v.A; 1 0 2 -2");
  sh.ok("for name in ./-n.csv b=c.csv '[1].csv'; do cp a.csv \"$name\"; done");
  CHECK(sh.grid("sumac calc a+b+c -n.csv b=c.csv '[1].csv'") == "3 6");
  sh.write("twice.txt", "# A comment.\nt = 2*a;\nt + 1\n");
  CHECK(sh.rows("sumac calc --format csv -- @twice.txt a.csv") == "3 5");
  CHECK(sh.ok("sumac calc 'max(a/3)' a.csv --dtype f32; sumac calc 'max(x/3)' --size 2x1 --precision f64") ==
        "0.6666667\n0.3333333333333333\n");
}

TEST_CASE("a wrong command line exits with 2") {
  const Shell sh;
  sh.write_grid("a.png", "1 2; 3 4", DType::U16);
  const std::vector<std::pair<std::string, std::vector<std::string>>> mistakes = {
      {"sit a.png", {"sit", "--help"}},
      {"sat a.png --padd", {"--padd", "'--pad'?"}},
      {"calc a*k a.png k=2", {"-D k=2"}},
      {"calc a a.png --precision f32", {"only f64"}},
      {"run 'sat | sumac info' a.png", {"word sumac"}},
      {"calc --chanels R a a.png", {"--chanels"}},
      {"sat a.png --pad=no", {"--pad"}},
      {"sat a.png --dtype", {"--dtype", "value"}},
      {"sat a.png --dtype float", {"float", "f32"}},
      {"sat a.png --dtype u8", {"u32"}},
      {"sat a.png --dtype u32 --dtype f32", {"--dtype is given twice"}},
      {"sat a.png --format gif", {"gif"}},
      {"sat a.png --device gpu", {"gpu", "cuda"}},
      {"sat a.png --threads 0", {"--threads"}},
      {"sat a.png --max-memory lots", {"--max-memory"}},
      {"sat a.png --channels b=0", {"--channels", "'b'"}},
      {"sat a.png --channels Q", {"a.png", "Q"}},
      {"sat a.png --names p,q", {"--names"}},
      {"calc", {"EXPR"}},
      {"calc 'a +* 2' a.png", {"a +* 2", "^"}},
      {"calc 'sqr(a)' a.png", {"sqrt"}},
      {"calc 'a - drak' a.png dark=a.png", {"drak", "dark"}},
      {"calc 'a + c' a.png a.png a.png", {"a.png", "'b'"}},
      {"calc 'a + x' a.png x=a.png", {"'x'"}},
      {"calc 'a + k' a.png k=a.png -D k=1", {"'k'"}},
      {"calc 'a + b' - -", {"stdin"}},
      {"calc x --size 3", {"--size"}},
      {"calc x", {"--size"}},
      {"calc 'boxmean(a, -1)' a.png", {"radius"}},
      {"calc 'boxmean(a, 1)' a.png --periodic x", {"--periodic"}},
      {"moments a.png --radius -1", {"radius"}},
      {"moments a.png --radius 1 --pad", {"--pad"}},
      {"normals a.png", {"a.png", "--intrinsics"}},
      {"normals a.png --intrinsics 1,1,0", {"--intrinsics", "4"}},
      {"normals a.png --intrinsics 1,1,0,0", {"--depth-scale"}},
      {"split a.png --by y", {"--min"}},
      {"split a.png --by y --min a --rest out.npy", {"out.npy"}},
      {"query a.png", {"--rect"}},
      {"run 'mask a | sat' a.png", {"mask", "last"}},
      {"run 'sat | calc x' a.png", {"stage 2"}},
      {"run 'sat | sat --crop 0,0,1,1' a.png", {"--crop", "first"}},
      {"run 'sat -o t.npy | sat' a.png", {"--output", "last"}},
      {"run 'calc a||a' a.png", {"quotes"}},
      {"run 'calc \"a' a.png", {"quote"}},
  };
  for (const auto& [words, parts] : mistakes) sh.refuses(fmt::format("sumac {} -o out.npy", words), 2, parts);
  sh.refuses("sumac sat a.png -o out.gif", 2, {"out.gif"});
  sh.refuses("sumac calc ./a.png a+1", 2, {"./a.png is a file", "EXPR comes first"});
  sh.refuses("sumac split --by y --min a a.png -o out.png", 2, {"out.png", "list"});
  sh.refuses("SUMAC_DEVICE=fast sumac sat a.png", 2, {"SUMAC_DEVICE"});
}

TEST_CASE("inputs that do not suit the command are named") {
  const Shell sh;
  sh.write_grid("wide.npy", "1 2 3");
  sh.write_grid("narrow.npy", "1 2");
  sh.refuses("sumac calc a+b wide.npy narrow.npy -o out.npy", 1, {"wide.npy", "3x1", "narrow.npy", "2x1"});
  sh.refuses("sumac calc '[x, 1, 2]' --size 9x1 | sumac normals -o out.npy", 1, {"unorganised"});
}

TEST_CASE("a GPU that is not there is an error, unless it was left to auto") {
  const Shell sh;
  sh.ok("mkdir in; for name in 1 2; do sumac calc x --size 4x4 -o in/$name.png; done");
  const std::string without_gpu = "CUDA_VISIBLE_DEVICES= sumac ";
  sh.refuses(without_gpu + "sat in/1.png --device cuda -o out.npy", 1, {"--device cuda"});
  sh.refuses(without_gpu + "convert in/ --device cuda:3 -o out/", 1, {"--device cuda"});
  CHECK_THAT(sh.ok(without_gpu + "devices"), mentions("no GPU is usable: "));
  CHECK_THAT(sh.run("sumac sat in/1.png --device auto --time -o out.npy").err,
             mentions("start-up") && mentions("decode") && mentions("transfer") && mentions("compute") &&
                 mentions("encode") && mentions("device cpu"));
}

TEST_CASE("auto takes the GPU only for heavy work, and --explain runs nothing") {
  const Shell sh;
  const std::string explain = "sumac calc 'sin(x) * boxstd(cos(y), 9)' --device auto --threads 4 --explain -o out.npy";
  CHECK_THAT(sh.ok(explain + " --size 64x64"), mentions("device: cpu"));
  CHECK_THAT(sh.ok(explain + " --size 40000x40000 --max-memory 1T"), mentions("device: cuda"));
  CHECK(sh.list().empty());
}

void compare_with_pipe(const Shell& sh, const std::vector<std::string>& stages, const std::string& output,
                       const std::string& named_inputs = "") {
  std::string fused;
  std::string piped;
  for (const std::string& stage : stages) {
    fused += (fused.empty() ? "" : " | ") + stage;
    piped.append(piped.empty() ? "sumac " : " | sumac ").append(stage).append(named_inputs);
  }
  sh.write("pipeline", fused);
  sh.ok(fmt::format("sumac run @pipeline {2} -o fused.{0}; {1} -o piped.{0}; cmp fused.{0} piped.{0}", output, piped,
                    named_inputs));
  CHECK(sh.read("fused." + output).size() > 100);
}

TEST_CASE("run gives the bytes of the shell pipe", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok(
      "prepare calc '[x * y % 97, (x + y) % 13 * 9]' --size 90x70 --dtype u8 -o a.tif\n"
      "prepare calc 'x % 5' --size 90x70 --dtype u8 -o d.png");
  compare_with_pipe(sh, {"calc 'a - dark' a.tif dark=d.png", "moments --radius 3 --channels 1", "mask \"a[2] > 9\""},
                    "csv");
  compare_with_pipe(sh, {"calc 'a[0] / 3' a.tif", "calc 'a * a + k' -D k=1"}, "png");
}

TEST_CASE("run rounds sums as the shell pipe does, in random pipelines", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  const unsigned seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto one_of = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  // Wide enough for several tiles and strips, and with samples whose sum shows the order of its additions.
  sh.ok("prepare calc 'sin(index) * exp(7 * cos(3 * index))' --precision f64 -o b.nrrd --size " +
        one_of({"9000x5", "2500x20", "9x3000", "40x30x20"}));
  const std::string radius = one_of({"2", "20"});
  const auto sum_of = [&](const std::vector<std::string>& operands) {
    const std::string form = one_of(
        {"sat({0})", "boxsum({0}, {1})", "boxvar({0}, {1})", "boxcov({0}, b, {1})", "sum({0}) * b", "b / std({0})"});
    return fmt::format(fmt::runtime(form), one_of(operands), radius);
  };
  std::vector<std::string> stages = {"calc 'b + " + sum_of({"b", "b / 3 + b * b * sqrt(abs(b))"}) + "'"};
  for (u64 more = 1 + random() % 2; more > 0; --more) {
    std::string stage = "calc 'a + b + " + sum_of({"a", "a / 7"});
    stages.push_back(stage.append(" + ").append(sum_of({"b", "b * b"})) + "'");
  }
  compare_with_pipe(sh, stages, "nrrd", " b=b.nrrd");
}

TEST_CASE("run fuses its stages, and their sums round as in the pipe", "[device]") {
  const Shell sh(GENERATE(from_range(devices())));
  sh.ok("prepare calc '[sin(index), exp(7 * cos(3 * index))]' --precision f64 --size 9000x5 -o a.nrrd");
  compare_with_pipe(sh, {"calc 'a / 3' a.nrrd", "moments --radius 2", "calc 'a * 2'"}, "nrrd");
  CHECK_THAT(sh.ok("sumac run @pipeline --explain"), mentions("step 1") && !mentions("step 2"));
  compare_with_pipe(sh, {"calc 'boxsum(a, 20)' a.nrrd", "convert --channels 1"}, "nrrd");
  compare_with_pipe(sh, {"calc 'a / 3 + a * a * sqrt(abs(a))' a.nrrd", "scan --axis flat", "sat"}, "nrrd");
}

TEST_CASE("run shares its inputs and options among the stages") {
  const Shell sh;
  sh.write("a.csv", "1,2\n");
  sh.write("dark.csv", "1,1\n");
  sh.write("steps", "calc \"a * k - dark\"  # Scale.\n| scan \\\n  --reverse |\ncalc 'a + k + dark' -D k=100\n");
  CHECK(sh.grid("sumac run @steps a.csv dark=dark.csv -D k=10") == "129 120");
  CHECK(sh.rows("sumac run 'sat --pad | query --rect 1,0,1,1' a.csv --no-header") == "1 0 1 1 2");
  CHECK_THAT(sh.ok("sumac run 'calc a/2 | convert' a.csv --dtype u8 --names half | sumac info"),
             mentions("u8, channels half"));
}

}  // namespace
}  // namespace sumac::test
