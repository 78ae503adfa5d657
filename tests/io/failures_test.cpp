// Damaged inputs, broken pipes and writes that fail.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "io/helpers.hpp"
#include "io/writing_helpers.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;

Image sample_for(std::string_view format, const Shape& shape = {9, 7}) {
  const bool takes_floats = format == "exr" || format == "pfm" || format == "pcd" || format == "ply";
  return random_image(shape, format == "csv" ? 1 : 3, takes_floats ? DType::F32 : DType::U8);
}

i64 files_in(const ScratchFolder& folder) { return std::distance(fs::directory_iterator(folder.path()), {}); }

struct Received {
  bool is_batch = false;
  std::vector<Image> images;
  i64 failed_items = 0;
};

/// Through a real pipe, so `bytes` must fit in one.
Received receive(std::string_view bytes) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  close(ends[1]);
  const std::shared_ptr<void> closer(nullptr, [&](void*) { close(ends[0]); });
  io::InputStream stream(ends[0], 1 << 20);
  Received received{stream.is_batch(), {}};
  while (const std::optional<io::Source> source = stream.next())
    received.images.push_back(io::open_image(*source).read());
  received.failed_items = stream.failed_items();
  return received;
}

}  // namespace

TEST_CASE("a file cut at any length is an error") {
  const std::string format = GENERATE("png", "jpg", "tif", "exr", "npy", "nrrd", "ppm", "pfm", "pcd");
  const bool stack = format == "tif" || format == "nrrd";
  const std::string bytes = encoded(sample_for(format, {5, 3, stack ? 3 : 1}), format,
                                    GENERATE(io::Compression::None, io::Compression::Small));
  // A JPEG may lack its end marker.
  for (std::size_t size = 0; size < bytes.size() - (format == "jpg" ? 2 : 0); ++size) {
    CAPTURE(format, size, bytes.size());
    REQUIRE_THROWS_WITH(decoded(bytes.substr(0, size)), mentions("sample: "));
  }
}

TEST_CASE("any flipped byte of a PNG is an error") {
  const std::string bytes = encoded(sample_for("png"), "png");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 0x10;
    CAPTURE(at);
    REQUIRE_THROWS_AS(decoded(damaged), Error);
  }
}

TEST_CASE("compressed data that fails its checksum is an error") {
  Image image = random_image({60, 60}, 1, DType::U32);
  std::fill_n(image.planes[0].as<u32>(), 1800, 0);
  std::string bytes = encoded(image, GENERATE("tif", "nrrd", "exr"), io::Compression::Small);
  bytes[bytes.size() / 8] ^= 1;
  CHECK_THROWS_AS(decoded(bytes), Error);
}

TEST_CASE("a header that claims an enormous image is refused on opening") {
  const std::string huge = GENERATE(
      "P5 2000000 2000000 255\n0"s, "P6 9000000000000000000 9000000000000000000 255\n0"s, "PF 99999 99999 -1\n0"s,
      "NRRD0004\ntype: double\ndimension: 3\nsizes: 9999 9999 9999\nendian: big\nencoding: gzip\n\n0"s,
      "\x93NUMPY\1\0\x42\0{'descr': '<f4', 'fortran_order': False, 'shape': (99999, 99999)}\n"s,
      "FIELDS x y z\nWIDTH 4000000000\nHEIGHT 9\nDATA ascii\n0"s, "\0\0\2\0\0\0\0\0\0\0\0\0\xff\xff\xff\xff\x18\0"s);
  INFO(huge);
  CHECK_THROWS_WITH(warnings_of(huge), mentions("cut short") || mentions("damaged"));
}

TEST_CASE("an image larger than memory opens, but is not read whole") {
  const char* format = GENERATE("png", "jpg", "tif", "exr");
  const io::Reader reader = io::open_image(source_of(encoded(sample_for(format), format)), {.max_memory = 100});
  CHECK_THROWS_WITH(reader.read(), mentions("9x7 pixels need") && mentions("--max-memory"));
}

TEST_CASE("an EXR attribute that claims more than the file has is refused before it is allocated") {
  CHECK_THROWS_WITH(decoded("\x76\x2f\x31\x01\2\0\0\0owner\0string\0\0\0\0\x7fme"s),
                    mentions("header is not all there"));
}

TEST_CASE("a missing, empty or unknown file is named") {
  const ScratchFolder folder;
  write_file(folder / "empty.png", "");
  write_file(folder / "page.png", "<html>404</html>");
  CHECK_THROWS_WITH(io::open_image(folder / "gone.png"), mentions("gone.png: cannot read: No such file"));
  CHECK_THROWS_WITH(io::open_image(folder / "empty.png"), mentions("empty.png: it is empty"));
  CHECK_THROWS_WITH(io::open_image(folder / "page.png"), mentions("does not start as PNG files do"));
  CHECK_THROWS_WITH(io::open_image(folder.path()), mentions("Is a directory"));
  CHECK_THROWS_WITH(decoded("other\0\0"s), mentions("unknown format"));
}

TEST_CASE("a pipe carries one image of any format") {
  const std::string format = GENERATE("png", "jpg", "tif", "exr", "npy", "nrrd", "ppm", "pfm", "pcd", "csv");
  const std::string bytes = encoded(sample_for(format), format);
  const Received received = receive(bytes);
  CHECK_FALSE(received.is_batch);
  REQUIRE(received.images.size() == 1);
  CHECK(same_samples(received.images[0], decoded(bytes)));
  CHECK_THROWS_WITH(receive(""), mentions("stdin: it is empty"));
}

TEST_CASE("a FIFO of many megabytes is read to its end") {
  const ScratchFolder folder;
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  const Image image = random_image({1500, 1000}, 3, DType::U8);
  const std::jthread writer([&] {
    io::Output output(folder / "fifo");
    io::write_frame(output, image, {});
    output.commit();
  });
  CHECK(same_samples(io::open_image(folder / "fifo").read(), image));
  CHECK(fs::is_fifo(folder / "fifo"));
}

TEST_CASE("a batch's frames keep their names and types, and the end mark counts failures") {
  const std::vector images = {random_image({3, 2}, 1, DType::Bool), random_image({2, 2, 2}, 2, DType::F16)};
  const std::string bytes = piped([&](io::Output& output) {
    for (const Image& image : images) io::write_frame(output, image, {"d/a\n\xFF.png", true});
    io::write_batch_end(output, 2);
  });
  const Received received = receive(bytes);
  CHECK(received.is_batch);
  CHECK(received.failed_items == 2);
  CHECK(std::ranges::equal(received.images, images, same_samples));
  CHECK(received.images.at(1).info.source == "d/a\n\xFF.png");
  CHECK(receive(bytes + bytes).failed_items == 4);
  CHECK(receive(piped([](io::Output& output) { io::write_batch_end(output, 1); })).failed_items == 1);
  for (std::size_t size = 0; size < bytes.size(); ++size) REQUIRE_THROWS_AS(receive(bytes.substr(0, size)), Error);
}

TEST_CASE("an output replaces its target only on commit, through a link, and keeps its permissions") {
  const ScratchFolder folder;
  write_file(folder / "old", "old");
  fs::permissions(folder / "old", fs::perms::owner_all);
  fs::create_symlink("old", folder / "link");
  io::Output(folder / "link").write("abandoned");
  CHECK(files_in(folder) == 2);
  io::Output output(folder / "link");
  output.write("new");
  CHECK(read_file(folder / "old") == "old");
  output.commit();
  CHECK(read_file(folder / "old") == "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "old").permissions() == fs::perms::owner_all);
  CHECK(files_in(folder) == 2);
  CHECK_THROWS_WITH(io::Output(folder / "none/x.png"), mentions("Create its folder"));
  CHECK_THROWS_WITH(io::Output(folder.path()), mentions("Is a directory"));
}

TEST_CASE("a write that fails at any point keeps the old file and leaves no other") {
  const std::string format = GENERATE("png", "jpg", "tif", "exr", "npy", "nrrd", "ppm", "pfm", "pcd", "ply", "csv");
  const Image image = sample_for(format, {300, 300});
  const ScratchFolder folder;
  write_file(folder / "out", "old");
  const std::size_t size = encoded(image, format).size();
  for (const std::size_t room : {std::size_t{0}, size / 2, size - 1}) {
    CAPTURE(format, room);
    const auto write = [&] {
      const FileSizeLimit limit(room);
      io::Output output(folder / "out");
      io::write_image(output, io::format_named(format), image);
      output.commit();
    };
    CHECK_THROWS_WITH(write(), mentions("out: cannot write: File too large"));
    CHECK(read_file(folder / "out") == "old");
    CHECK(files_in(folder) == 1);
  }
}

// ThreadSanitizer does not follow a child that was forked from several threads.
#ifndef __SANITIZE_THREAD__
TEST_CASE("a signal in mid-write keeps the old file and leaves no other") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP);
  const ScratchFolder folder;
  write_file(folder / "out", "old");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(signal, SIG_DFL);
    io::guard_outputs_against_signals();
    io::Output output(folder / "out");
    output.write("half");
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
#endif

TEST_CASE("a closed pipe is not an error") {
  std::signal(SIGPIPE, SIG_IGN);
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  io::Output output("/dev/fd/" + std::to_string(ends[1]));
  for (const int end : ends) close(end);
  CHECK_THROWS_AS(output.write("x"), io::ClosedPipe);
}

}  // namespace sumac::test
