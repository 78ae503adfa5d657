// What is written reads back the same.
#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/helpers.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

using io::Compression;
using namespace std::string_literals;

DType stored(std::string_view format, const ImageInfo& info, const io::TypeRequest& request = {}) {
  return io::stored_type(io::format_named(format), info, request);
}

ImageInfo info_of(DType dtype, std::size_t channels = 1, const Shape& shape = {2, 2}) {
  return random_image(shape, channels, dtype).info;
}

bool holds_as_is(std::string_view format, const ImageInfo& info) {
  try {
    return stored(format, info, {.dtype = info.dtype}) == info.dtype &&
           (info.dtype != DType::Bool || format == "npy" || format == "nrrd");
  } catch (const UsageError&) {
    return false;
  }
}

Image table_of(DType dtype, const Numbers& values) {
  Image table = image_of({std::ssize(values)}, dtype, {values, values, values});
  table.info.channels = {"n", "sum_Y", "sum_Y_Y"};
  table.info.table = {TableInfo::Kind::Moments, true, {0.1}};
  return table;
}

}  // namespace

TEST_CASE("each lossless format gives back every type and shape that it holds") {
  const std::string format = GENERATE("png", "pgm", "ppm", "pfm", "exr", "tif", "npy", "nrrd", "pcd");
  int tried = 0;
  for (const DType dtype : kAllDTypes) {
    for (const Shape& shape : {Shape{1, 1}, Shape{37, 5}, Shape{1, 9}, Shape{3, 4, 2}, Shape{17, 1, 3}}) {
      for (const std::size_t channels : {1, 2, 3, 4, 5, 17}) {
        const Image image = random_image(shape, channels, dtype);
        if (!holds_as_is(format, image.info)) continue;
        const auto compression = static_cast<Compression>((channels + tried++ / 6) % 3);
        CAPTURE(format, name_of(dtype), to_string(shape), channels, compression);
        REQUIRE(same_samples(decoded(encoded(image, format, compression)), image));
      }
    }
  }
  CHECK(tried >= 6);
}

TEST_CASE("an image of many bands has the same bytes in a file and a pipe, at any number of threads") {
  const std::string format = GENERATE("png", "exr", "tif", "npy", "nrrd", "pfm");
  const Compression compression = GENERATE(Compression::None, Compression::Fast, Compression::Small);
  CAPTURE(format, compression);
  const Image image = random_image({301, 333}, 3, format == "png" || format == "tif" ? DType::U16 : DType::F32);
  const ScratchFolder folder;
  const std::string bytes = encoded(image, format, compression);
  CHECK(same_samples(decoded(bytes), image));
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  io::Output output(folder / "out");
  io::write_image(output, io::format_named(format), image, compression);
  output.commit();
  CHECK((read_file(folder / "out") == bytes));
  CHECK(same_samples(io::open_image(folder / "out").read(), image));
}

TEST_CASE("files have the bytes that their formats prescribe") {
  CHECK(encoded(image_of({3}, DType::U16, {{1, 258, 65535}}), "pgm") == "P5\n3 1\n65535\n\0\1\1\2\xff\xff"s);
  CHECK(encoded(image_of({2, 2}, DType::F32, {{1, 2, 3, 400.5}}), "pfm") ==
        "Pf\n2 2\n-1.0\n" + raw_bytes<f32>({3, 400.5, 1, 2}));
  CHECK(encoded(image_of({2, 2}, DType::F32, {{0.1, -2, NAN, 1e10}}), "tsv") == "0.1\t-2\nnan\t10000000000\n");
  CHECK_THAT(encoded(random_image({17, 3, 2}, 1, DType::I16), "npy"),
             mentions("{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3, 17), }"));
  CHECK_THAT(encoded(random_image({16, 3, 2}, 1, DType::U8), "npy"), mentions("(2, 3, 16, 1)"));
  CHECK_THAT(encoded(random_image({4, 3}, 17, DType::U8), "npy"), mentions("(1, 3, 4, 17)"));
}

TEST_CASE("bool is white in picture formats and 1 elsewhere") {
  const Image mask = image_of({2}, DType::Bool, {{0, 1}});
  for (const char* format : {"png", "pgm", "tif"}) CHECK(grid_text(decoded(encoded(mask, format))) == "0 255");
  for (const char* format : {"exr", "pfm", "npy", "nrrd", "csv"})
    CHECK(grid_text(decoded(encoded(mask, format))) == "0 1");
}

TEST_CASE("JPEG comes back close") {
  Numbers ramp(std::size_t{40} * 30);
  for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<f64>(i % 40 * 3 + i / 40 * 2 % 256);
  const Image back = decoded(encoded(image_of({40, 30}, DType::U8, {ramp, Numbers(ramp.size(), 200), ramp}), "JPG"));
  CHECK(std::ranges::equal(samples_of(back, 2), ramp, [](f64 a, f64 b) { return std::abs(a - b) <= 4; }));
}

TEST_CASE("a result is stored in its own type, or the one that loses least") {
  CHECK(stored("png", info_of(DType::F32)) == DType::U8);
  CHECK(stored("png", info_of(DType::F32), {.wide_input = true}) == DType::U16);
  CHECK(stored("png", info_of(DType::Bool), {.wide_input = true}) == DType::Bool);
  CHECK(stored("jpeg", info_of(DType::U16), {.wide_input = true}) == DType::U8);
  CHECK(stored("exr", info_of(DType::U8)) == DType::F16);
  CHECK(stored("exr", info_of(DType::U16)) == DType::F32);
  CHECK(stored("exr", info_of(DType::I64)) == DType::F32);
  CHECK(stored("pcd", info_of(DType::I32, 3)) == DType::F32);
  CHECK(stored("pcd", info_of(DType::I32, 3), {.dtype = DType::F64}) == DType::F64);
  CHECK(stored("tif", info_of(DType::F64), {.dtype = DType::I8}) == DType::I8);
}

TEST_CASE("what a format cannot hold is refused before any work") {
  CHECK_THROWS_WITH(stored("png", info_of(DType::U8, 1, {2, 2, 2})), mentions("PNG cannot hold a volume"));
  CHECK_THROWS_WITH(stored("jpg", info_of(DType::U8, 4)), mentions("4 channels, only 1 or 3"));
  CHECK_THROWS_WITH(stored("jpg", info_of(DType::U8, 1, {70000, 1})), mentions("65500 a side"));
  CHECK_THROWS_WITH(stored("png", info_of(DType::U8), {.dtype = DType::F32}), mentions("only u8 or u16"));
  CHECK_THROWS_WITH(stored("ply", info_of(DType::F32, 6)), mentions("normals --points"));
  CHECK_THROWS_WITH(stored("jsonl", info_of(DType::F32)), mentions("cannot hold an image"));
  const ImageInfo table = table_of(DType::I64, {1}).info;
  for (const char* format : {"png", "jpg", "pfm"})
    CHECK_THROWS_WITH(stored(format, table), mentions("cannot hold a table"));
  CHECK_THROWS_AS(stored("npy", table, {.dtype = DType::U8}), UsageError);
  CHECK(stored("pfm", table, {.dtype = DType::F32}) == DType::F32);
}

TEST_CASE("formats are found by extension in any letter case") {
  CHECK(io::format_of_output("a.b/OUT.Tiff").title == "TIFF");
  CHECK_THROWS_WITH(io::format_of_output("x.bmp"), mentions("BMP is read but not written"));
  CHECK_THROWS_AS(io::format_of_output("x"), UsageError);
  CHECK_THROWS_AS(io::format_named("gif"), UsageError);
  for (const char* file : {"d/a.PNG", "a.nhdr", "a.tga"}) CHECK(io::is_batch_input(file));
  for (const char* file : {"d/.a.png", "a.csv", "a.txt", "a.ply", "a.raw", "png"})
    CHECK_FALSE(io::is_batch_input(file));
}

TEST_CASE("tables keep their attributes, and their precision in EXR") {
  const std::string format = GENERATE("exr", "tif", "nrrd");
  const Image table =
      GENERATE(table_of(DType::I64, {0, -16777217, 0x1p48 - 1, 0x1p60}), table_of(DType::I32, {2147483647}),
               table_of(DType::U32, {4294967295}), table_of(DType::F64, {1 + 0x1p-40, -3}));
  const std::string bytes = encoded(table, format);
  const Image back = decoded(bytes);
  CHECK(same_samples(back, table));
  CHECK(back.info.table == table.info.table);
  CHECK(back.info.channels == table.info.channels);
  CHECK(samples_of(decoded(bytes, {.channels = "sum_Y"})) == samples_of(table, 1));
  CHECK(decoded(bytes, {.channels = "sum_Y"}).info.table == TableInfo{TableInfo::Kind::Sums, true, {}});
}

TEST_CASE("EXR refuses a table that two floats cannot hold") {
  CHECK_THROWS_WITH(encoded(table_of(DType::I64, {0x1p52 + 0x1p27 + 1}), "exr"), mentions("cannot hold this table"));
  CHECK_THROWS_WITH(encoded(table_of(DType::F64, {1e39}), "exr"), mentions("cannot hold this table"));
  CHECK(std::abs(samples_of(decoded(encoded(table_of(DType::F64, {0.1}), "exr")))[0] - 0.1) < 0.1 * 0x1p-47);
}

TEST_CASE("names and geometry survive where the format can hold them") {
  Image image = random_image({3, 2}, 3, DType::F32);
  image.info.channels = {"z, 100%", "line\nencoding: gzip", "\xC3\xA9\xFF"};
  Geometry& geometry = image.info.geometry;
  geometry.data_window = {-1, 5, 1, 6};
  geometry.display_window = {0, 0, 9, 9};
  geometry.resolution = {300, 150, Resolution::Unit::Inch};
  geometry.orientation = 6;
  geometry.spacing = {0.1, 2, 3};
  geometry.unit = "mm";
  geometry.origin = {1, -2, 3.5};
  geometry.sensor_pose = {1, 2, 3, 0, 1, 0, 0};
  if (GENERATE(false, true)) {
    geometry.directions = {{0, 0.1, 0}, {-2, 0, 0}, {0, 0, 3}};
    geometry.space = "left-posterior-superior";
  }
  for (const char* format : {"exr", "tif", "nrrd"}) {
    INFO(format);
    const ImageInfo back = decoded(encoded(image, format)).info;
    CHECK(back.channels == image.info.channels);
    CHECK(back.geometry == geometry);
  }
  CHECK(decoded(encoded(image, "pcd")).info.geometry.sensor_pose == geometry.sensor_pose);
  Image picture = random_image({3, 2}, 1, DType::U8);
  picture.info.geometry = geometry;
  const Geometry in_png = decoded(encoded(picture, "png")).info.geometry;
  CHECK(in_png.resolution == Resolution{118.11, 59.06, Resolution::Unit::Centimetre});
  picture.info.geometry = in_png;
  const Geometry in_jpeg = decoded(encoded(picture, "jpg")).info.geometry;
  CHECK(in_jpeg.resolution == geometry.resolution);
  CHECK(in_jpeg.orientation == 6);
}

TEST_CASE("notes from a later release are refused, and notes for another size are ignored") {
  std::string bytes = encoded(table_of(DType::I64, {1, 2}), "nrrd");
  SECTION("later") {
    bytes[bytes.find("version:=1") + 9] = '2';
    CHECK_THROWS_WITH(decoded(bytes), mentions("version 2"));
  }
  SECTION("resized") {
    bytes[bytes.find("sizes: 3 2") + 9] = '1';
    CHECK_FALSE(decoded(bytes).info.table);
  }
}

TEST_CASE("normals go to PCD with their grid, and to PLY without their holes") {
  Image normals =
      image_of({1, 2}, DType::F32, {{NAN, 0}, {NAN, 0}, {NAN, -1}, {NAN, 0.25}, {NAN, 1}, {NAN, 2}, {NAN, 3}});
  normals.info.channels = {"X", "Y", "Z", "curvature", "P.X", "P.Y", "P.Z"};
  const Image back = decoded(encoded(normals, "pcd"), {.channels = "y,normal_z,curvature"});
  CHECK(grid_text(back, 0) + '|' + grid_text(back, 1) + '|' + grid_text(back, 2) == "nan; 2|nan; -1|nan; 0.25");
  const std::string ply = encoded(normals, "ply");
  CHECK_THAT(ply, mentions("element vertex 1\n"));
  CHECK(ply.ends_with("property float curvature\nend_header\n" + raw_bytes<f32>({1, 2, 3, 0, 0, -1, 0.25})));
  const Image flat = image_of({50}, DType::F32, {Numbers(50, 1), Numbers(50, 2), Numbers(50, 3)});
  CHECK_THAT(encoded(flat, "pcd", Compression::Small), mentions("binary_compressed"));
  CHECK(same_samples(decoded(encoded(flat, "pcd", Compression::Small)), flat));

  Image banded = random_image({301, 333}, 3, DType::F32);
  std::fill_n(banded.planes[1].as<f32>(), 90000, 1.0F);
  const std::string compressed = encoded(banded, "pcd", Compression::Small);
  CHECK(compressed.size() < encoded(banded, "pcd").size());
  CHECK(same_samples(decoded(compressed), banded));
}

}  // namespace sumac::test
