// An image gives the same bytes however it is cut into bands, in bounded memory.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <future>
#include <random>

#include "io/writing_helpers.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using io::Compression;

constexpr std::array kCompressions = {Compression::None, Compression::Fast, Compression::Small};

/// A format's name, or "frame".
struct Target {
  std::string name;
  Compression compression = Compression::Fast;
  u64 max_memory = io::kAnyMemory;

  const io::Format* format() const { return name == "frame" ? nullptr : &io::format_named(name); }

  bool holds(const ImageInfo& info) const {
    try {
      return format() == nullptr || io::stored_type(*format(), info, {.dtype = info.dtype}) == info.dtype;
    } catch (const UsageError&) {
      return false;
    }
  }

  std::unique_ptr<io::ImageWriter> open(io::Output& output, const ImageInfo& info) const {
    if (format() == nullptr) return io::open_frame_writer(output, info, {"name", true}, max_memory);
    return io::open_image_writer(output, *format(), info, compression, max_memory);
  }

  io::WriterNeeds needs(const ImageInfo& info) const {
    return io::writer_needs(format(), info, compression, max_memory);
  }
};

/// Hands over copies that are aligned only to the sample size, and spoils them afterwards.
void write_band(io::ImageWriter& writer, const Image& image, Band layers) {
  const std::size_t size = size_of(image.info.dtype);
  const Band run = image.info.shape.pixels_in(layers);
  std::vector<Buffer> planes;
  for (const Buffer& plane : image.planes) {
    planes.push_back(Buffer::allocate((run.count + 1) * size).slice(size, run.count * size));
    std::memcpy(planes.back().data(), plane.data() + run.first * size, run.count * size);
  }
  writer.write(layers, planes);
  for (const Buffer& plane : planes) std::memset(plane.data(), 0xa5, plane.size());
}

auto whole(const Target& target, const Image& image) {
  return [&](io::Output& output) {
    const auto writer = target.open(output, image.info);
    writer->write({0, image.info.shape.layers()}, image.planes);
    writer->finish();
  };
}

auto in_bands(const Target& target, const Image& image, i64 longest, std::mt19937& random) {
  return [&, longest](io::Output& output) {
    const auto writer = target.open(output, image.info);
    const i64 layers = image.info.shape.layers();
    for (Band band; band.end() < layers;) {
      band = {band.end(), std::min(1 + static_cast<i64>(random() % longest), layers - band.end())};
      write_band(*writer, image, band);
    }
    writer->finish();
  };
}

void require_same_bytes_in_bands(const Target& target, const Image& image, std::mt19937& random) {
  const ImageInfo& info = image.info;
  CAPTURE(target.name, target.compression, name_of(info.dtype), to_string(info.shape), info.channels.size());
  const std::string expected = filed(whole(target, image));
  REQUIRE((filed(in_bands(target, image, 3, random)) == expected));
  REQUIRE((piped(in_bands(target, image, info.shape.layers(), random)) == expected));
}

/// Noise between stretches that repeat, so that some pieces compress and others do not.
Image patchy_image(const Shape& shape, std::size_t channels, DType dtype) {
  Image image = random_image(shape, channels, dtype);
  for (const Buffer& plane : image.planes) {
    for (std::size_t i = plane.size() / 3; i < plane.size(); ++i) {
      if (i % 1000 < 990) plane.as<u8>()[i] = plane.as<u8>()[i % 40];
    }
  }
  return image;
}

/// A type and a number of channels that the format takes.
Image image_for(const std::string& name, const Shape& shape) {
  if (name == "jpg") return patchy_image(shape, 3, DType::U8);
  if (name == "png" || name == "ppm" || name == "tif") return patchy_image(shape, 3, DType::U16);
  return name == "csv" ? patchy_image(shape, 1, DType::U8) : patchy_image(shape, 3, DType::F32);
}

bool heeds_compression(const std::string& name) {
  return name == "png" || name == "jpg" || name == "tif" || name == "exr" || name == "nrrd" || name == "pcd";
}

const std::vector<std::string> kNames = {"png", "jpg", "tif", "exr", "npy", "nrrd",
                                         "ppm", "pfm", "pcd", "ply", "csv", "frame"};

/// Each way of encoding, once.
std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const std::string& name : kNames) {
    for (const Compression compression : kCompressions) {
      if (heeds_compression(name) || compression == Compression::Fast) targets.push_back({name, compression});
    }
  }
  return targets;
}

}  // namespace

TEST_CASE("bands give the bytes of the whole, for every format, type and small shape") {
  Names names = kNames;
  names.insert(names.end(), {"pgm", "tsv", "txt"});
  std::mt19937 random(1);
  for (const std::string& name : names) {
    int tried = 0;
    for (const DType dtype : kAllDTypes) {
      for (const Shape& shape :
           {Shape{1, 1}, Shape{37, 1}, Shape{1, 35}, Shape{19, 33}, Shape{3, 4, 5}, Shape{17, 1, 3}}) {
        for (const std::size_t channels : {1, 3, 4, 5}) {
          const Target target{name, kCompressions.at(random() % 3)};
          const Image image = random_image(shape, channels, dtype);
          if (!target.holds(image.info)) continue;
          require_same_bytes_in_bands(target, image, random);
          ++tried;
        }
      }
    }
    CHECK(tried >= 8);
  }
}

TEST_CASE("bands give the bytes of the whole, where they cut across many pieces") {
  const Shape shape = GENERATE(Shape{611, 509}, Shape{50'001, 4}, Shape{301, 163, 5});
  std::mt19937 random(2);
  for (const Target& target : all_targets()) {
    const Image image = image_for(target.name, shape);
    if (target.holds(image.info)) require_same_bytes_in_bands(target, image, random);
  }
}

TEST_CASE("samples that a writer converts give the same bytes in bands") {
  std::mt19937 random(3);
  const Image mask = random_image({401, 263}, 3, DType::Bool);
  for (const char* name : {"png", "tif", "exr", "pfm", "pcd", "ply"}) require_same_bytes_in_bands({name}, mask, random);
  require_same_bytes_in_bands({"pcd", Compression::Small}, mask, random);
  const Image halves = patchy_image({401, 263}, 2, DType::F16);
  for (const Compression compression : kCompressions)
    require_same_bytes_in_bands({"nrrd", compression}, halves, random);
  CHECK(same_samples(decoded(encoded(halves, "nrrd")), halves));

  Image table = random_image({2500, 43}, 2, DType::I64);
  table.info.table = TableInfo{};
  for (const Buffer& plane : table.planes)
    std::for_each_n(plane.as<i64>(), table.info.shape.pixels(), [](i64& sum) { sum >>= 20; });
  for (const Compression compression : kCompressions) {
    const Target target{"exr", compression};
    require_same_bytes_in_bands(target, table, random);
    CHECK(same_samples(decoded(piped(in_bands(target, table, 40, random))), table));
  }
}

TEST_CASE("the bytes depend on neither the threads nor the memory allowed") {
  std::mt19937 random(4);
  for (Target target : all_targets()) {
    CAPTURE(target.name, target.compression);
    const Image image = image_for(target.name, {400, 700});
    const std::string expected = filed(whole(target, image));
    for (const int threads : {1, 7}) {
      const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
      CHECK(
          (tbb::task_arena(threads).execute([&] { return filed(in_bands(target, image, 300, random)); }) == expected));
    }
    target.max_memory = 0;
    CHECK((filed(in_bands(target, image, 300, random)) == expected));
  }
}

TEST_CASE("each band may come from another thread") {
  const Image image = image_for("png", {400, 700});
  const std::string bytes = filed([&](io::Output& output) {
    const auto writer = Target{"png"}.open(output, image.info);
    for (i64 y = 0; y < 700; y += 100)
      std::async(std::launch::async, [&] { write_band(*writer, image, {y, 100}); }).get();
    writer->finish();
  });
  CHECK((bytes == encoded(image, "png")));
}

TEST_CASE("what waits in a scratch file comes back in order") {
  std::mt19937 random(5);
  const Image tall = patchy_image({4, 70'000}, 3, DType::F32);
  for (const Target& target : {Target{"pfm"}, Target{"tif", Compression::None}, Target{"exr"},
                               Target{"exr", Compression::None}, Target{"pcd", Compression::Small}}) {
    CAPTURE(target.name);
    CHECK(same_samples(decoded(piped(in_bands(target, tall, 9000, random))), tall));
  }
  const Image noise = random_image({400, 400}, 3, DType::F32);
  CHECK((encoded(noise, "pcd", Compression::Small) == encoded(noise, "pcd")));

  Image ramp = random_image({1001, 803}, 3, DType::U8);
  for (const Buffer& plane : ramp.planes) {
    for (i64 i = 0; i < ramp.info.shape.pixels(); ++i) plane.as<u8>()[i] = i % 1001 / 8 + i / 1001 / 8;
  }
  const Image back = decoded(encoded(ramp, "jpg", Compression::Small));
  CHECK(
      std::ranges::equal(samples_of(back, 1), samples_of(ramp, 1), [](f64 a, f64 b) { return std::abs(a - b) <= 3; }));
}

TEST_CASE("compressed PCD gives back repeats of every length and distance") {
  std::mt19937 random(6);
  const Image image = random_image({200, 200}, 3, DType::F32);
  for (const Buffer& plane : image.planes) {
    u8* bytes = plane.as<u8>();
    for (std::size_t at = 9000; at < plane.size(); at += random() % 70) {
      const std::size_t distance = random() % 2 == 0 ? 1 + random() % 300 : 8190 + random() % 5;
      for (std::size_t left = random() % 300; left > 0 && at < plane.size(); --left, ++at)
        bytes[at] = bytes[at - distance];
    }
  }
  const std::string bytes = encoded(image, "pcd", Compression::Small);
  CHECK(bytes.size() < 2 * image.info.plane_bytes());
  CHECK(same_samples(decoded(bytes), image));
}

TEST_CASE("PLY counts its vertices, also in fewer digits than its pixels take") {
  const i64 kept = GENERATE(0, 99'999, 100'000);
  const Image points = random_image({400, 300}, 3, DType::F32);
  std::vector<f32> vertices;
  for (i64 i = 0; i < 120'000; ++i) {
    const bool is_kept = i >= 120'000 - kept;
    for (i64 c = 0; c < 3; ++c) {
      const f32 value = points.planes[c].as<f32>()[i] = is_kept || c != i % 3 ? static_cast<f32>(i + c) : NAN;
      if (is_kept) vertices.push_back(value);
    }
  }
  const std::string expected = "ply\nformat binary_little_endian 1.0\nelement vertex " + std::to_string(kept) +
                               "\nproperty float x\nproperty float y\nproperty float z\nend_header\n" +
                               raw_bytes(vertices);
  std::mt19937 random(7);
  CHECK((filed(in_bands({"ply"}, points, 50, random)) == expected));
  CHECK((piped(in_bands({"ply"}, points, 50, random)) == expected));
}

TEST_CASE("a writer keeps no more than it said it needs") {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
  for (const Target& target : all_targets()) {
    CAPTURE(target.name, target.compression);
    const Image band = image_for(target.name, {2000, 50});
    ImageInfo info = band.info;
    info.shape.height = 600;
    io::Output output("/dev/null");
    const i64 before = heap_bytes();
    const auto writer = target.open(output, info);
    i64 most = 0;
    for (i64 y = 0; y < info.shape.height; y += 50) {
      writer->write({y, 50}, band.planes);
      most = std::max(most, heap_bytes() - before);
    }
    writer->finish();
    constexpr i64 kForThreadsToStart = 200'000;
    CHECK(most <= static_cast<i64>(target.needs(info).working_bytes) + kForThreadsToStart);
  }
}

TEST_CASE("a writer's needs do not grow with the image's height, and shrink to the memory allowed") {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
  const auto needs = [](const Target& target, const Shape& shape, DType dtype) {
    return target.needs({"", shape, dtype, {"Y"}, {}, {}});
  };
  CHECK(needs({"tif"}, {40'000, 40'000}, DType::U16).working_bytes < 10'000'000);
  CHECK(needs({"tif"}, {40'000, 40'000}, DType::U16).grain == 3);
  CHECK(needs({"tif"}, {2000, 2000, 2000}, DType::U16).grain == 1);
  CHECK(needs({"png"}, {1024, 1 << 30}, DType::U8).working_bytes < 10'000'000);
  CHECK(needs({"png"}, {1024, 1 << 30}, DType::U8).grain == 256);
  CHECK(needs({"frame"}, {40'000, 40'000}, DType::F64).working_bytes == 0);
  const auto exr_bytes = [&](u64 allowed) {
    return needs({"exr", Compression::Fast, allowed}, {40'000, 40'000}, DType::F32).working_bytes;
  };
  CHECK(exr_bytes(0) < exr_bytes(30'000'000));
  CHECK(exr_bytes(30'000'000) <= 30'000'000);
  CHECK(exr_bytes(io::kAnyMemory) > 30'000'000);
}

TEST_CASE("a TIFF that could pass 4 GB is a BigTIFF") {
  const auto version = [](i64 height) {
    return filed([&](io::Output& output) {
             Target{"tif"}.open(output, {"", {40'000, height}, DType::F32, {"Y"}, {}, {}});
           })
        .at(2);
  };
  CHECK(version(26'000) == TIFF_VERSION_CLASSIC);
  CHECK(version(27'000) == TIFF_VERSION_BIG);
}

TEST_CASE("a writer that fails or is dropped in mid-stream keeps the old file and leaves no other") {
  const ScratchFolder folder;
  write_file(folder / "out", "old");
  std::mt19937 random(8);
  for (const Target& target : all_targets()) {
    CAPTURE(target.name, target.compression);
    const Image image = image_for(target.name, {400, 700});
    {
      io::Output output(folder / "out");
      write_band(*target.open(output, image.info), image, {0, 450});
    }
    const auto write = [&] {
      const FileSizeLimit limit(20'000);
      io::Output output(folder / "out");
      in_bands(target, image, 200, random)(output);
      output.commit();
    };
    CHECK_THROWS_WITH(write(), mentions("File too large"));
    CHECK(read_file(folder / "out") == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  }
}

TEST_CASE("the first value that EXR cannot hold is the one reported") {
  Image table = random_image({50, 400}, 1, DType::F64);
  table.info.table = TableInfo{};
  for (i64 i = 0; i < 20'000; ++i) table.planes[0].as<f64>()[i] = i < 9000 ? 1 : i == 9000 ? 1e39 : 2e39;
  std::mt19937 random(9);
  CHECK_THROWS_WITH(filed(in_bands({"exr"}, table, 60, random)),
                    mentions("out: OpenEXR cannot hold this table: 1e+39"));
}

TEST_CASE("bands out of order and an early finish are refused") {
  const Image image = random_image({4, 4}, 1, DType::U8);
  io::Output output("/dev/null");
  const auto writer = Target{"npy"}.open(output, image.info);
  CHECK_THROWS_AS(write_band(*writer, image, {1, 2}), std::logic_error);
  write_band(*writer, image, {0, 2});
  CHECK_THROWS_AS(writer->finish(), std::logic_error);
}

}  // namespace sumac::test
