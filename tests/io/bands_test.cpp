// Reading by bands: arrays, pictures, text and stacks.
#include "io/bands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "sumac/io/bytes.hpp"
#include "sumac/io/number_text.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;
using Access = io::Reader::Access;

/// The samples with their axes in the given order, slowest first. Also gives the axes' lengths.
std::string stored_as(const Image& image, std::string_view axes, std::vector<i64>& lengths, bool big_endian = false) {
  const Shape& shape = image.info.shape;
  const std::array<i64, 4> all = {shape.width, shape.height, shape.depth, std::ssize(image.planes)};
  const std::size_t size = size_of(image.info.dtype);
  std::array<i64, 4> steps{};
  i64 step = 1;
  lengths.resize(axes.size());
  for (std::size_t axis = axes.size(); axis-- > 0; step *= lengths[axis]) {
    const std::size_t role = std::string_view("xyzc").find(axes[axis]);
    lengths[axis] = all.at(role);
    steps.at(role) = step;
  }
  std::string bytes(step * size, '\0');
  char* out = bytes.data();
  for (i64 c = 0; c < all[3]; ++c) {
    const char* sample = image.planes[c].as<char>();
    for (i64 row = 0; row < shape.height * shape.depth; ++row) {
      i64 index = row % shape.height * steps[1] + row / shape.height * steps[2] + c * steps[3];
      for (i64 x = 0, x_step = steps[0]; x < shape.width; ++x, index += x_step) {
        for (std::size_t i = 0; i < size; ++i) out[index * size + (big_endian ? size - 1 - i : i)] = *sample++;
      }
    }
  }
  return bytes;
}

std::string npy_of(const Image& image, std::string_view axes, bool big_endian = false) {
  std::vector<i64> lengths;
  const std::string data = stored_as(image, axes, lengths, big_endian);
  std::string header = fmt::format("{{'descr': '{}u{}', 'fortran_order': False, 'shape': ({},)}}",
                                   big_endian ? '>' : '<', size_of(image.info.dtype), fmt::join(lengths, ","));
  header.resize(116, ' ');
  return "\x93NUMPY\2\0"s + io::little_endian(header.size()) + header + data;
}

std::string gzip_of(const std::string& bytes) {
  Image row = random_image({std::ssize(bytes)}, 1, DType::U8);
  bytes.copy(row.planes[0].as<char>(), bytes.size());
  const std::string file = encoded(row, "nrrd", io::Compression::Small);
  return file.substr(file.find("\n\n") + 2);
}

std::string numbers_of(const std::string& bytes) {
  std::string text;
  for (const char byte : bytes) text += std::to_string(static_cast<u8>(byte)) + ' ';
  return text;
}

i64 resident_file_bytes() {
  std::ifstream status("/proc/self/status");
  i64 kilobytes = 0;
  for (std::string word; status >> word;) {
    if (i64 value = 0; (word == "RssFile:" || word == "RssShmem:") && status >> value) kilobytes += value;
  }
  return kilobytes << 10U;
}

}  // namespace

TEST_CASE("bands of every format that sumac writes equal the whole") {
  const std::string format = GENERATE("png", "jpg", "tif", "exr", "npy", "nrrd", "ppm", "pfm", "pcd", "csv");
  const Shape shape = GENERATE(Shape{1, 1}, Shape{1, 150}, Shape{150, 1}, Shape{37, 83});
  const io::Compression compression = GENERATE(io::Compression::None, io::Compression::Small);
  CAPTURE(format, to_string(shape), compression);
  const bool takes_floats = format == "exr" || format == "pfm" || format == "pcd";
  const DType type = takes_floats ? DType::F32 : format == "jpg" ? DType::U8 : DType::U16;
  const Image image = random_image(shape, format == "csv" ? 1 : 3, type);
  const ScratchFolder folder;
  const Opener open = opener_of(folder / "f", encoded(image, format, compression));
  require_bands(open, format == "jpg" || format == "csv" ? open({}).read() : image);
}

TEST_CASE("bands of volumes of every type equal the whole") {
  const std::string format = GENERATE("tif", "nrrd");
  const DType type = GENERATE(DType::U8, DType::I16, DType::F16, DType::F64);
  const Image image = random_image({13, 9, 11}, 2, type);
  const ScratchFolder folder;
  require_bands(
      opener_of(folder / "f", encoded(image, format, GENERATE(io::Compression::None, io::Compression::Small))), image);
}

TEST_CASE("bands of real files equal the whole") {
  const auto folder = corpus();
  if (!folder) return;
  i64 checked = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(*folder)) {
    if (!entry.is_regular_file()) continue;
    const Opener open = [&](const io::ReadOptions& options) { return io::open_image(entry.path(), options); };
    Image whole;
    try {
      whole = open({}).read();
    } catch (const Error&) {
      continue;
    }
    // Fewer channels may make a narrower type, and a cloud's are not the first of its fields.
    const bool is_mixed = entry.path().extension() == ".exr" && whole.info.dtype != DType::F16;
    INFO(entry.path());
    require_bands(
        [&](io::ReadOptions options) {
          std::vector<std::string> names;
          for (const std::size_t c : io::channels_listed(options.channels, whole.info.channels))
            names.push_back(whole.info.channels[c]);
          options.channels = fmt::format("{}", fmt::join(names, ","));
          return open(options);
        },
        whole, {}, is_mixed ? 2 : 5);
    ++checked;
  }
  CHECK(checked > 100);
}

TEST_CASE("an array is read by bands whatever the order of its axes") {
  // Over a megabyte, so that it is fetched from the file.
  static const Image image = random_image({150, 70, 19}, 3, DType::U16);
  std::string axes = "cxyz";
  const ScratchFolder folder;
  bool big_endian = false;
  do {
    INFO(axes);
    require_bands(opener_of(folder / "f", npy_of(image, axes, big_endian = !big_endian)), image, {.axes = axes}, 5);
  } while (std::ranges::next_permutation(axes).found);
}

TEST_CASE("arrays with very long rows or columns are read by bands") {
  const Shape shape = GENERATE(Shape{300'000, 4}, Shape{4, 300'000}, Shape{9000, 140});
  const std::string axes = GENERATE("yx", "xy");
  const Image image = random_image(shape, 1, DType::U8);
  const ScratchFolder folder;
  const Opener open = opener_of(folder / "f", npy_of(image, axes));
  require_bands(open, image, {.axes = axes}, 6);
  const io::Reader reader = open({.axes = axes});
  CHECK((reader.access == Access::Direct) == (axes == "yx" || shape.height > 4096));
  CHECK(static_cast<bool>(reader.map) == (axes == "yx"));
}

TEST_CASE("NRRD is read by bands in every encoding, from any number of files") {
  const std::string encoding = GENERATE("raw", "gzip", "text");
  const std::string axes = GENERATE("zyxc", "czyx");
  const i64 files = GENERATE(0, 1, 6);
  const std::string skipped = GENERATE("", "1 2 ");
  CAPTURE(encoding, axes, files, skipped);
  const Image image = random_image({23, 10, 9}, 2, DType::U8);
  std::vector<i64> lengths;
  const std::string samples = stored_as(image, axes, lengths);
  const auto encode = [&](const std::string& part) {
    // A gzip file may be several streams in a row.
    if (encoding == "gzip") return gzip_of(skipped + part.substr(0, 100)) + gzip_of(part.substr(100));
    return skipped + (encoding == "text" ? numbers_of(part) : part);
  };
  const ScratchFolder folder;
  std::string header = fmt::format("NRRD0004\ntype: uchar\ndimension: 4\nsizes: {}\nencoding: {}\nbyte skip: {}\n",
                                   fmt::join(lengths.rbegin(), lengths.rend(), " "), encoding, skipped.size());
  header += files == 0 ? "\n" + encode(samples) : fmt::format("data file: part%d 0 {} 1\n", files - 1);
  for (i64 file = 0; file < files; ++file)
    write_file(folder / fmt::format("part{}", file),
               encode(samples.substr(file * samples.size() / files, samples.size() / files)));
  require_bands(opener_of(folder / "f", header), image, {.axes = axes});
}

TEST_CASE("plain Netpbm, bitmaps and ascii clouds are read by bands") {
  const std::string bytes = encoded(random_image({90, 21}, 1, DType::U8), "pgm");
  const std::string samples = bytes.substr(bytes.size() - std::size_t{90} * 21);
  std::string points;
  for (std::size_t i = 0; i < samples.size(); i += 3) points += numbers_of(samples.substr(i, 3)) + '\n';
  const std::string file =
      GENERATE_COPY("P3 30 21 255\n" + numbers_of(samples), "P2 90 21 999\n" + numbers_of(samples),
                    "P4 717 21\n" + samples, "FIELDS x y z\nWIDTH 30\nHEIGHT 21\nDATA ascii\n" + points);
  const ScratchFolder folder;
  require_bands(opener_of(folder / "f", file), decoded(file));
}

TEST_CASE("a grid too large for memory waits in a file, without its empty last column") {
  const Image image = random_image({300, 500}, 1, DType::U8);
  std::string text;
  for (i64 y = 0; y < 500; ++y) {
    for (i64 x = 0; x < 300; ++x) text += std::to_string(image.planes[0].as<u8>()[y * 300 + x]) + ',';
    text += '\n';
  }
  const io::Reader reader = io::open_image(source_of(text), {.max_memory = 1 << 20});
  CHECK(reader.working_bytes <= 1'204'000);
  std::mt19937 random(image.info.shape.width);
  require_pass(reader, image_of({300, 500}, DType::F64, {samples_of(image)}), random, false);
}

TEST_CASE("missing samples become NaN in every band") {
  const DType type = GENERATE(DType::U8, DType::I16, DType::U32, DType::F32);
  const Shape shape{211, 97};
  Numbers values(shape.pixels());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<f64>(i % 101);
  const ScratchFolder folder;
  const Opener open = opener_of(folder / "f", encoded(image_of(shape, type, {values}), "npy"));
  std::ranges::replace(values, 7, NAN);
  require_bands(open, image_of(shape, type == DType::U32 ? DType::F64 : DType::F32, {values}), {.nodata = "7"});
}

TEST_CASE("a table's residual layer is added in every band") {
  Image table = random_image({41, 67}, 2, DType::I64);
  for (const Buffer& plane : table.planes) {
    for (i64& sample : std::span(plane.as<i64>(), table.info.shape.pixels())) sample %= i64{1} << 40U;
  }
  table.info.table = TableInfo{};
  const ScratchFolder folder;
  require_bands(opener_of(folder / "f", encoded(table, "exr")), table);
}

TEST_CASE("a stack is read by bands, and its slices widen") {
  const Shape shape = GENERATE(Shape{19, 7, 9}, Shape{1100, 1000, 3});
  const Image volume = random_image(shape, shape.width < 100 ? 3 : 1, DType::U16);
  std::vector<std::size_t> channels(volume.planes.size());
  std::iota(channels.begin(), channels.end(), 0);
  const ScratchFolder folder;
  std::vector<std::filesystem::path> paths;
  for (i64 z = 0; z < shape.depth; ++z) {
    Image slice = part_of(volume, {{0, 0, z}, {shape.width, shape.height}}, channels);
    for (std::size_t c = 0; z == 1 && c < channels.size(); ++c) {
      u16* samples = volume.planes[c].as<u16>() + shape.layer_pixels();
      for (i64 i = 0; i < shape.layer_pixels(); ++i) slice.planes[c].as<u8>()[i] = samples[i] &= 255U;
      slice.info.dtype = DType::U8;
    }
    paths.push_back(folder / std::to_string(z));
    write_file(paths.back(), encoded(slice, "npy"));
  }
  // Only a crop that takes the narrow slice alone would keep its type.
  require_bands([&](const io::ReadOptions& options) { return io::open_stack(paths, options); }, volume, {}, 2);
  const io::Box one_slice{{2, 1, 2}, {5, 6, 1}, true};
  std::mt19937 random(shape.width);
  require_pass(io::open_stack(paths, {.crop = one_slice}), part_of(volume, one_slice, channels), random, false);

  const io::Reader reader = io::open_stack(paths);
  write_file(paths.back(), "P2 1 1 9 5");
  CHECK_THROWS_WITH(reader.read(), mentions("changed while it was read"));
}

TEST_CASE("a crop is never read from damaged data") {
  const std::string format = GENERATE("png", "nrrd", "tif");
  Image image = random_image({300, 300}, 1, DType::U8);
  std::fill_n(image.planes[0].as<u8>() + 60'000, 30'000, 0);
  std::string bytes = encoded(image, format, io::Compression::Small);
  bytes[1000] ^= 1;
  const io::Reader reader = io::open_image(
      source_of(bytes), {.crop = io::parse_box("0,0,300,8", ""), .max_memory = GENERATE(u64{1} << 12U, u64{1} << 30U)});
  CHECK_THROWS_WITH(reader.read(), mentions("damaged"));
  CHECK_THROWS_WITH(reader.read(), mentions("damaged"));
}

TEST_CASE("a cut file is an error even where the crop ends before the cut") {
  const std::string format = GENERATE("png", "jpg", "tif", "exr", "npy", "nrrd", "ppm");
  const std::string bytes =
      encoded(random_image({40, 300}, 3, format == "exr" ? DType::F32 : DType::U8), format, io::Compression::Small);
  CHECK_THROWS_WITH(
      decoded(bytes.substr(0, bytes.size() - 500), {.crop = io::parse_box("0,0,8,8", ""), .max_memory = 1 << 12}),
      mentions("cut short"));
}

TEST_CASE("a PNG of many chunks gives the orientation that follows them") {
  Image image = random_image({64, 64}, 1, DType::U8);
  image.info.geometry.orientation = 6;
  const std::string bytes = encoded(image, "png");
  const std::size_t exif = bytes.find("eXIf") - 4;
  const std::size_t data = bytes.find("IDAT") - 4;
  const std::size_t end = bytes.size() - 12;
  std::string rearranged = bytes.substr(0, exif) + bytes.substr(data, end - data);
  for (int i = 0; i < 300; ++i) rearranged += "\0\0\0\0IDAT\x35\xaf\x06\x1e"s;
  rearranged += bytes.substr(exif, data - exif) + bytes.substr(end);
  CHECK(decoded(rearranged).info.geometry.orientation == 6);
  CHECK(same_samples(decoded(rearranged, {.max_memory = 1 << 12}), image));
  CHECK_THROWS_WITH(warnings_of(rearranged.substr(0, rearranged.size() - 1)), mentions("cut short"));
}

TEST_CASE("the pages of a file leave the resident set as it is read") {
  const std::string format = GENERATE("npy", "png", "tif", "exr");
  const Shape shape{4096, 6144};
  const Image image = Image::allocate({"", shape, format == "exr" ? DType::F16 : DType::U16, {"Y"}, {}, {}});
  std::fill_n(image.planes[0].as<char>(), image.info.plane_bytes(), 1);
  const ScratchFolder folder;
  const Opener open = opener_of(folder / "f", encoded(image, format, io::Compression::None));
  const i64 before = resident_file_bytes();
  const io::Reader reader = open({.max_memory = 32 << 20});
  CHECK(reader.working_bytes < 20 << 20);
  i64 most = 0;
  for (i64 first = 0; first < shape.height; first += 256) {
    require_band(reader, {first, 256}, image);
    most = std::max(most, resident_file_bytes() - before);
  }
  CHECK(most < 20 << 20);
}

}  // namespace sumac::test
