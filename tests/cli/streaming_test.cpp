// Inputs many times --max-memory, through the real program.
#include <fmt/core.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

/// What the process may take beyond --max-memory, in KB as GNU time counts.
constexpr f64 kLeewayKb = 64 << 10;
/// The images are smaller where a sanitizer slows the program, since its memory then says nothing.
constexpr i64 kSide = kSanitized ? 256 : 4608;
constexpr i64 kLimitKb = kSide * kSide * sizeof(f32) / 10 >> 10;

constexpr const char* kNoise = "(x * 7919 + y * 104729 + z * 31 + x * y) % 1009";

/// Runs a command without a limit and with one, on the host's memory or on the GPU's.
void check_streams(const Shell& sh, const std::string& device, const std::string& command) {
  INFO(command);
  const std::string whole = sh.ok(command + " | cksum");
  const char* option = device == "cpu" ? "--max-memory" : "--max-gpu-memory";
  // A GPU takes 32 slices of a small volume at once. This is still less than any of the inputs.
  const i64 limit = device == "cpu" ? kLimitKb : 8 * kLimitKb;
  CHECK(sh.ok(fmt::format("env time -f %M -o peak {} {} {}K | cksum", command, option, limit)) == whole);
  if (device == "cpu" && !kSanitized) CHECK(std::stod(sh.read("peak")) < kLimitKb + kLeewayKb);
}

TEST_CASE("every command works on ten times --max-memory, within it and to the same bytes", "[device]") {
  for (const std::string& device : devices()) {
    const Shell sh(device);
    sh.ok(
        fmt::format("prepare calc '{0} / 7 + 500' --size {1}x{2} -o flat.npy\n"
                    "prepare calc '{0} - 300' --size {3}x{3}x{4} -o volume.nrrd --compression none",
                    kNoise, kSide / 4, kSide * 4, kSide / 16, 256));
    for (const char* command : {
             "sat flat.npy",
             "sat volume.nrrd",
             "moments flat.npy --format npy",
             "calc '(a - boxmean(a, 9)) / std(a)' flat.npy",
             "mask 'a < 0 && !any(around(a) > 600)' volume.nrrd",
             "scan flat.npy --axis y --reverse",
             "scan volume.nrrd --axis flat --reverse",
             "split --by 'floor(a)' --min 'sin(index)' flat.npy",
             "normals flat.npy --intrinsics 500,500,300,300",
             "calc 'label(boxmean(a, 4) > 575)' flat.npy",
             "calc 'gauss(boxmedian(a, 1), 2)' flat.npy",
             "calc 'a > otsu(a) ? median(a) : keymean(a, y % 100)' flat.npy",
             "stats --objects 'a > -290' --with median,shape volume.nrrd",
             "info flat.npy",
         })
      check_streams(sh, device, fmt::format("sumac {}", command));
    // A picture would not fit the limit for the smaller images.
    if (!kSanitized) check_streams(sh, device, "sumac view flat.npy --fit 300");
  }
}

TEST_CASE("a pipe that is needed twice waits in $TMPDIR, and leaves nothing there") {
  const Shell sh;
  sh.ok(fmt::format("mkdir scratch; sumac calc '{}' --size {}x{} -o a.npy", kNoise, kSide, kSide));
  const std::string whole = sh.ok("sumac calc 'a - mean(a)' a.npy --format npy | cksum");
  const std::string twice = fmt::format("sumac calc 'a - mean(a)' --format npy --max-memory {}K", kLimitKb);
  CHECK(sh.ok(fmt::format("sumac convert a.npy | TMPDIR=scratch env time -f %M -o peak {} | cksum", twice)) == whole);
  if (!kSanitized) CHECK(std::stod(sh.read("peak")) < kLimitKb + kLeewayKb);
  CHECK(sh.list("scratch").empty());
  sh.refuses(fmt::format("TMPDIR=absent {} -o out.npy < <(cat a.npy)", twice), 1, {"absent", "TMPDIR"});
}

TEST_CASE("large results of a batch wait for their turn within --max-memory") {
  const Shell sh;
  sh.ok(fmt::format("mkdir in; for n in 1 2 3; do sumac calc \"{} + $n\" --size {}x{} -o in/$n.npy; done", kNoise,
                    kSide, kSide / 2));
  check_streams(sh, "cpu", "sumac calc 'a * 2' in --threads 3");
  check_streams(sh, "cpu", "sumac mask 'a > 700' in --format npy");
}

TEST_CASE("a kill or a full disk in mid-stream keeps the old output") {
  const Shell sh;
  sh.ok("sumac calc x --size 1000x4000 -o a.npy; mkfifo fifo");
  for (const char* output : {"old.tif", "old.npy", "old.exr"}) {
    sh.write(output, "old");
    const std::string files = sh.list();
    // Once the pipe has taken most of the image, the first bands have been written.
    sh.ok(
        fmt::format("sumac calc 'a + 1' --max-memory 2M -o {} < fifo & exec 3> fifo\n"
                    "head -c 15000000 a.npy >&3; kill -KILL $!; ! wait $!",
                    output));
    CHECK(sh.list() == files);
    sh.refuses(fmt::format("ulimit -f 2000; sumac calc 'sin(index) + a' a.npy --max-memory 2M -o {}", output), 1,
               {output, "cannot write"});
    CHECK(sh.read(output) == "old");
  }
}

TEST_CASE("a stream's checksum counts even if only its first rows are asked for") {
  const Shell sh;
  sh.ok("sumac calc 'sat(x)' --size 300x200x40 -o good.nrrd --compression small");
  std::string bytes = sh.read("good.nrrd");
  bytes[bytes.size() - 6] ^= 1;
  sh.write("bad.nrrd", bytes);
  sh.ok("sumac view good.nrrd --slice 0 --range 0,1 --max-memory 2M -o look.png");
  sh.refuses("sumac view bad.nrrd --slice 0 --range 0,1 --max-memory 2M -o out.png", 1, {"bad.nrrd"});
}

TEST_CASE("a terminal shows the progress of one long image") {
  const Shell sh;
  sh.ok("sumac calc x --size 1000x4000 -o a.npy");
  const std::string slow = "{ head -c 8000000 a.npy; sleep 0.7; tail -c +8000001 a.npy; } | sumac sat -o out.npy";
  CHECK_THAT(sh.ok(fmt::format("script -qec '{} --max-memory 2M' /dev/null", slow)), mentions("%, 0:00:0"));
}

}  // namespace
}  // namespace sumac::test
