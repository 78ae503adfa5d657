// Unfinished outputs and scratch files leave nothing behind.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "io/writing_helpers.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

namespace fs = std::filesystem;
using Staging = io::Output::Staging;

i64 files_in(const ScratchFolder& folder) { return std::distance(fs::directory_iterator(folder.path()), {}); }

bool has_nameless_files(const ScratchFolder& folder) {
  const int descriptor = open(folder.path().c_str(), O_RDWR | O_TMPFILE, S_IRUSR);
  return descriptor >= 0 && close(descriptor) == 0;
}

std::string noise(i64 size) {
  const Buffer bytes = random_image({size}, 1, DType::U8).planes[0];
  return {bytes.as<char>(), bytes.size()};
}

}  // namespace

TEST_CASE("an output appears on commit, as a new file or in an old one's place") {
  const Staging staging = GENERATE(Staging::Nameless, Staging::Hidden);
  const ScratchFolder folder;
  write_file(folder / "plain", "");
  for (const std::string text : {"first", "second"}) {
    io::Output(folder / "out", staging).write("abandoned");
    io::Output output(folder / "out", staging);
    output.write(text);
    CHECK(fs::exists(folder / "out") == (text == "second"));
    output.commit();
    CHECK(read_file(folder / "out") == text);
    CHECK(fs::status(folder / "out").permissions() == fs::status(folder / "plain").permissions());
    CHECK(files_in(folder) == 2);
  }
}

TEST_CASE("a commit that fails leaves no file") {
  const ScratchFolder folder;
  {
    io::Output output(folder / "out", GENERATE(Staging::Nameless, Staging::Hidden));
    fs::create_directory(folder / "out");
    CHECK_THROWS_WITH(output.commit(), mentions("out: cannot write: Is a directory"));
  }
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a nameless output is gone after SIGKILL, and a hidden one after a signal that can be caught") {
  const int signal = GENERATE(SIGKILL, SIGINT, SIGTERM, SIGHUP);
  const ScratchFolder folder;
  if (signal == SIGKILL && !has_nameless_files(folder)) return report_skip("$TMPDIR's file system has no O_TMPFILE");
  write_file(folder / "out", "old");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(signal, SIG_DFL);
    io::guard_outputs_against_signals();
    io::Output output(folder / "out", signal == SIGKILL ? Staging::Nameless : Staging::Hidden);
    output.write("half");
    const io::ScratchFile scratch(folder.path());
    std::raise(signal);
    sleep(10);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == signal));
  CHECK(read_file(folder / "out") == "old");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a full device is an error that names the output and the remedy") {
  CHECK_THROWS_WITH(io::Output("/dev/full").write("x"),
                    mentions("/dev/full: cannot write: No space left on device. Free some space"));
}

TEST_CASE("threads append large blocks to a file in memory, or say why they cannot") {
  if (access("/dev/shm", W_OK) != 0) return report_skip("there is no /dev/shm");
  const Tmpdir in_memory("/dev/shm");
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 5);
  const std::string block = noise((9 << 20) + 123);
  const auto write = [&](io::Output& output) {
    tbb::task_arena(5).execute([&] {
      for (const std::string_view part : {"head", "middle"}) {
        output.write(part);
        output.write(block);
      }
    });
  };
  CHECK((filed(write) == "head" + block + "middle" + block));
  const FileSizeLimit full(12 << 20);
  CHECK_THROWS_WITH(filed(write), mentions("out: cannot write: File too large"));
}

TEST_CASE("a header can be replaced by a shorter or a longer one") {
  const std::string body = noise(GENERATE(1, 1'500'000));
  const std::string header = GENERATE("a", "same", "a longer one");
  const auto write = [&](io::Output& output) {
    output.allow_seeking();
    output.write("head" + body);
    output.replace_header(4, header);
  };
  CHECK((filed(write) == header + body));
  CHECK((piped(write) == header + body));
}

TEST_CASE("threads share a scratch file, which has no name") {
  constexpr std::size_t kPart = 100'000;
  const ScratchFolder folder;
  const std::string bytes = noise(4 * kPart);
  io::ScratchFile scratch(folder.path());
  std::vector<std::future<void>> writes;
  for (const std::size_t part : {3, 0, 2, 1})
    writes.push_back(
        std::async(std::launch::async, [&, part] { scratch.write_at(part * kPart, &bytes[part * kPart], kPart); }));
  for (std::future<void>& write : writes) write.get();
  std::string back(bytes.size() - 7, '\0');
  scratch.read_at(7, back.data(), back.size());
  CHECK((back == bytes.substr(7)));
  CHECK(files_in(folder) == 0);
}

TEST_CASE("a scratch file's errors name its folder, the cause and $TMPDIR") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(io::ScratchFile(folder / "none"),
                    mentions("none: cannot keep") && mentions("No such file") && mentions("$TMPDIR"));
  const auto overfill = [&] {
    const FileSizeLimit limit(2);
    io::ScratchFile(folder.path()).write_at(0, "abc", 3);
  };
  CHECK_THROWS_WITH(overfill(), mentions(folder.path().native()) && mentions("File too large") && mentions("$TMPDIR"));
}

TEST_CASE("only a large output for a pipe needs $TMPDIR, and only in a format that goes back") {
  const Image small = random_image({100, 100}, 3, DType::F32);
  const Image large = random_image({400, 400}, 3, DType::F32);
  const ScratchFolder folder;
  const Tmpdir missing(folder / "none");
  for (const char* format : {"tif", "exr", "pfm", "ply"}) {
    CAPTURE(format);
    CHECK_NOTHROW(encoded(small, format));
    CHECK_THROWS_WITH(encoded(large, format), mentions("none: cannot keep a temporary file"));
    io::Output file(folder / "out");
    CHECK_NOTHROW(io::write_image(file, io::format_named(format), large));
  }
  for (const char* format : {"npy", "nrrd", "exr", "pcd"}) CHECK_NOTHROW(encoded(large, format, io::Compression::None));
}

}  // namespace sumac::test
