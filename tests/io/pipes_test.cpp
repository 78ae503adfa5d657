// Reading from pipes that hold more than memory does.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "io/bands.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

constexpr u64 kLittleMemory = 1 << 19;

/// A pipe that a thread fills.
class FedPipe {
 public:
  explicit FedPipe(std::string bytes) {
    std::signal(SIGPIPE, SIG_IGN);
    REQUIRE(pipe(ends_.data()) == 0);
    feeder_ = std::jthread([this, bytes = std::move(bytes)] {
      for (std::string_view rest = bytes; !rest.empty();) {
        const ssize_t count = write(ends_[1], rest.data(), rest.size());
        rest.remove_prefix(count < 0 ? rest.size() : count);
      }
      close(ends_[1]);
    });
  }
  ~FedPipe() { close(ends_[0]); }

  io::InputStream stream() const { return {ends_[0], kLittleMemory}; }
  io::Reader open(const io::ReadOptions& options = {}) const { return io::open_image(*stream().next(), options); }

 private:
  std::array<int, 2> ends_{};
  std::jthread feeder_;
};

/// Points $TMPDIR at a folder for a while.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& folder) {
    if (const char* old = std::getenv("TMPDIR")) old_ = old;
    setenv("TMPDIR", folder.c_str(), 1);
  }
  ~TemporaryFolder() { old_ ? setenv("TMPDIR", old_->c_str(), 1) : unsetenv("TMPDIR"); }

 private:
  std::optional<std::string> old_;
};

Image sample_for(std::string_view format) {
  return random_image({301, 203}, 3, format == "pfm" || format == "exr" ? DType::F32 : DType::U16);
}

}  // namespace

TEST_CASE("raw NRRD and NPY stream from a pipe, once and without the disk") {
  const std::string format = GENERATE("nrrd", "npy");
  const Image image = sample_for(format);
  const FedPipe pipe(encoded(image, format));
  const TemporaryFolder nowhere("/dev/null/none");
  const io::Box box = GENERATE(io::Box{{}, {301, 203}}, io::Box{{17, 90, 0}, {200, 60}});
  const io::Reader reader = pipe.open({.channels = "2,0", .crop = box});
  CHECK(reader.access == io::Reader::Access::Once);
  CHECK(reader.working_bytes < kLittleMemory);
  std::mt19937 random(box.shape.width);
  require_pass(reader, part_of(image, box, {2, 0}), random, false);
  CHECK_THROWS_WITH(reader.read(), mentions("only once"));
}

TEST_CASE("a lone PNM from a pipe needs no disk") {
  const TemporaryFolder nowhere("/dev/null/none");
  CHECK(same_samples(FedPipe(encoded(sample_for("ppm"), "ppm")).open().read(), sample_for("ppm")));
}

TEST_CASE("anything else from a pipe waits in a nameless file") {
  const std::string format = GENERATE("png", "tif", "exr", "pfm", "nrrd");
  const Image image = sample_for(format);
  const std::string bytes = encoded(image, format, io::Compression::Small);
  const ScratchFolder folder;
  {
    const TemporaryFolder missing(folder / "none");
    CHECK_THROWS_WITH(FedPipe(bytes).open(), mentions("none: cannot keep") && mentions("TMPDIR"));
  }
  const TemporaryFolder temporary(folder.path());
  const io::Reader reader = FedPipe(bytes).open();
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK(same_samples(reader.read(), image));
  CHECK(same_samples(reader.read(), image));
}

TEST_CASE("an array in another order is read from a pipe as from a file") {
  const std::string bytes = encoded(sample_for("npy"), "npy");
  const FedPipe pipe(bytes);
  const io::Reader reader = pipe.open({.axes = "xyz", .max_memory = kLittleMemory});
  std::mt19937 random(bytes.size());
  for (int pass = 0; pass < 2; ++pass) require_pass(reader, decoded(bytes, {.axes = "xyz"}), random, false);
}

TEST_CASE("a pipe that ends early is an error, and one that goes on gets a warning, even under a crop") {
  const std::string bytes = encoded(sample_for("npy"), "npy");
  std::string warnings;
  const io::ReadOptions options{.crop = io::parse_box("0,0,5,5", ""),
                                .warn = [&](const std::string& line) { warnings += line; }};
  CHECK_THROWS_WITH(FedPipe(bytes.substr(0, bytes.size() - 1)).open(options).read(),
                    mentions("stdin: the file is cut short"));
  FedPipe(bytes + "\n").open(options).read();
  CHECK(warnings.empty());
  FedPipe(bytes + bytes).open(options).read();
  CHECK_THAT(warnings, mentions(std::to_string(bytes.size()) + " bytes follow"));
}

TEST_CASE("a batch's large frames wait in files, to be read in any order") {
  const std::vector images = {random_image({900, 700}, 2, DType::U8), random_image({3, 2}, 1, DType::F32),
                              sample_for("nrrd")};
  const std::string bytes = piped([&](io::Output& output) {
    for (const Image& image : images) io::write_frame(output, image, {"frame", true});
    io::write_batch_end(output, 0);
  });
  const FedPipe pipe(bytes);
  io::InputStream stream = pipe.stream();
  std::vector<io::Source> frames;
  while (std::optional<io::Source> frame = stream.next()) frames.push_back(*frame);
  REQUIRE(frames.size() == images.size());
  CHECK(frames[0].resident_bytes() == 0);
  for (std::size_t i = frames.size(); i-- > 0;) CHECK(same_samples(io::open_image(frames[i]).read(), images[i]));
  CHECK_THROWS_WITH(FedPipe(bytes.substr(0, 200'000)).open(), mentions("cut short within frame"));
}

}  // namespace sumac::test
