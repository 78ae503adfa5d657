// Files that other programs write, spelt out byte by byte, and the options that choose from them.
#include <cmath>

#include "io/helpers.hpp"
#include "sumac/io/bytes.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type, fortran ? "True" : "False", shape);
  return "\x93NUMPY\2\0"s + io::little_endian(header.size()) + header + data;
}

std::string counting_bytes(int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += static_cast<char>(i);
  return bytes;
}

std::string nrrd(const std::string& fields, const std::string& data) { return "NRRD0004\n" + fields + "\n\n" + data; }

std::string summary(const Image& image) {
  return fmt::format("{} x{}: {}", to_string(image.info.shape), image.planes.size(), grid_text(image));
}

}  // namespace

TEST_CASE("NPY is read in either order and byte order") {
  CHECK(grid_text(decoded(npy("'>i2'", "(2, 3)", "\0\1\0\4\0\2\0\5\1\0\xff\xff"s, true))) == "1 2 256; 4 5 -1");
  CHECK(summary(decoded(npy("'|u1'", "(3L,)", "\1\2\3"))) == "3x1 x1: 1 2 3");
  CHECK(summary(decoded(npy("'<f8'", "()", raw_bytes<f64>({2.5})))) == "1x1 x1: 2.5");
  const Image wide = random_image({150, 70}, 1, DType::U32);
  const Numbers transposed = samples_of(decoded(encoded(wide, "npy"), {.axes = "xy"}));
  const Numbers original = samples_of(wide);
  for (std::size_t i = 0; i < original.size(); ++i) REQUIRE(transposed[i % 150 * 70 + i / 150] == original[i]);
}

TEST_CASE("an NPY's three axes follow the rule, or --axes") {
  const std::string array = npy("'|u1'", "(2, 1, 3)", counting_bytes(6));
  CHECK(summary(decoded(array)) == "1x2 x3: 0; 3");
  CHECK(summary(decoded(array, {.axes = "cyx"})) == "3x1 x2: 0 1 2");
  CHECK(summary(decoded(array, {.axes = "xyz"})) == "2x1x3 x1: 0 3; 1 4; 2 5");
  CHECK(decoded(array).info.channels == Names{"c0", "c1", "c2"});
  CHECK(warnings_of(array).empty());
  CHECK_THAT(warnings_of(npy("'|u1'", "(1, 1, 16)", counting_bytes(16))), mentions("as 16 channels"));
  CHECK_THAT(warnings_of(npy("'|u1'", "(4, 1, 17)", counting_bytes(68))), mentions("as 4 slices"));
  CHECK_THAT(warnings_of(array + array), mentions("are not read"));
  for (const char* axes : {"yx", "yyx", "abc"}) CHECK_THROWS_AS(decoded(array, {.axes = axes}), UsageError);
}

TEST_CASE("an NPY that is no image is refused by name") {
  CHECK_THROWS_WITH(decoded(npy("'<c8'", "(1,)", "12345678")), mentions("<c8"));
  CHECK_THROWS_WITH(decoded(npy("[('x', '|u1')]", "(1,)", "1")), mentions("structured"));
  CHECK_THROWS_WITH(decoded(npy("'|u1'", "(1, 1, 1, 1, 1, 2)", "12")), mentions("6 axes"));
  CHECK_THROWS_WITH(decoded(npy("'|u1'", "(0, 2)", "")), mentions("no pixels"));
  CHECK_THROWS_WITH(decoded(npy("'|b1'", "(1,)", "\2")), mentions("other than 0 and 1"));
}

TEST_CASE("NRRD's channels are the axis that its kinds or directions single out") {
  const auto read = [](const std::string& fields) {
    return summary(decoded(nrrd("type: uchar\nencoding: raw\n" + fields, counting_bytes(6))));
  };
  CHECK(read("dimension: 3\nsizes: 3 1 2") == "3x1x2 x1: 0 1 2; 3 4 5");
  CHECK(read("dimension: 3\nsizes: 3 1 2\nkinds: RGB-color space space") == "1x2 x3: 0; 3");
  CHECK(read("dimension: 3\nsizes: 3 1 2\nkinds: domain domain list") == "3x1 x2: 0 1 2");
  CHECK(read("dimension: 3\nsizes: 3 1 2\nspace dimension: 2\nspace directions: none (1, 0) (0,1)") == "1x2 x3: 0; 3");
  CHECK(read("dimension: 4\nsizes: 1 3 1 2\nkinds: domain domain domain time") == "1x3 x2: 0; 1; 2");
  CHECK_THROWS_WITH(read("dimension: 3\nsizes: 3 1 2\nkinds: vector domain list"), mentions("more axes"));
}

TEST_CASE("NRRD's encodings and skips") {
  const std::string row = "type: unsigned short\ndimension: 1\nsizes: 2\n";
  CHECK(grid_text(decoded(nrrd(row + "encoding: ASCII\nkey:=a: b", "7,\n8"))) == "7 8");
  CHECK(grid_text(decoded(
            nrrd(row + "encoding: raw\r\nendian: big\nline skip: 1\nbyte skip: 1", "junk\n?\1\2\0\3"s))) == "258 3");
  CHECK(grid_text(decoded(nrrd(row + "encoding: raw\nendian: little\nbyteskip: -1", "junk\1\2\3\0"s))) == "513 3");
  CHECK_THROWS_WITH(decoded(nrrd(row + "encoding: text", "7 70000")), mentions("no u16"));
  CHECK_THROWS_WITH(decoded(nrrd(row + "encoding: raw", "1234")), mentions("byte order"));
  CHECK_THROWS_WITH(decoded(nrrd(row + "encoding: bzip2", "")), mentions("bzip2"));
}

TEST_CASE("a detached NRRD finds its data beside the header") {
  const ScratchFolder folder;
  write_file(folder / "s08.raw", "\1\2");
  write_file(folder / "s10.raw", "\3\4");
  const auto read = [&](const std::string& sizes, const std::string& files) {
    write_file(
        folder / "h.nhdr",
        fmt::format("NRRD0004\ntype: uint8\ndimension: 2\nsizes: {}\nencoding: raw\ndata file: {}\n", sizes, files));
    return grid_text(io::open_image(folder / "h.nhdr").read());
  };
  CHECK(read("2 1", "s10.raw") == "3 4");
  CHECK(read("2 2", "s%02d.raw 10 8 -2") == "3 4; 1 2");
  CHECK(read("2 2", "LIST\ns08.raw\ns10.raw") == "1 2; 3 4");
  CHECK_THROWS_WITH(read("2 2", "s10.raw"), mentions("cut short"));
  CHECK_THROWS_WITH(read("2 1", "gone.raw"), mentions("\"gone.raw\" is missing"));
}

TEST_CASE("the Netpbm family is read as stored") {
  CHECK(grid_text(decoded("P2 # grey\n2 1#size\n1000\n7 1000")) == "7 1000");
  CHECK(grid_text(decoded("P5\r\n2 1\r\n15\r\n\n\x0f")) == "10 15");
  CHECK(grid_text(decoded("P5 2 1 255\r\n\x0f")) == "10 15");
  CHECK(grid_text(decoded("P1 2 2 011 0")) == "255 0; 0 255");
  CHECK(grid_text(decoded("P4 2 2\n\x40\x80")) == "255 0; 0 255");
  CHECK(grid_text(decoded("Pf 1 2 2.0\n\x3f\x80\0\0\x40\0\0\0"s)) == "2; 1");
  CHECK_THROWS_WITH(decoded("P2 1 1 9 10"), mentions("from 0 to 9"));
}

TEST_CASE("PCD fields are found wherever they lie") {
  const std::string header =
      "FIELDS h z _ y x\nSIZE 1 4 1 4 4\nTYPE U F U F F\nCOUNT 2 1 1 1 1\nWIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA ";
  const std::string file = header + GENERATE("ascii\n7 8 3 0 2 1\n"s,
                                             "binary\n\7\x08"s + raw_bytes<f32>({3}) + '?' + raw_bytes<f32>({2, 1}));
  const Image cloud = decoded(file);
  CHECK(cloud.info.channels == Names{"x", "y", "z"});
  CHECK(grid_text(cloud, 0) + grid_text(cloud, 1) + grid_text(cloud, 2) == "123");
  CHECK_THAT(warnings_of(file), mentions("h.0, h.1"));
  CHECK(grid_text(decoded(file, {.channels = "h"}), 1) == "8");
}

TEST_CASE("TGA is read without an extension, from any corner") {
  const std::string header = "\0\0\3\0\0\0\0\0\0\0\0\0\2\0\2\0\x08"s;
  CHECK(grid_text(decoded(header + "\0\1\2\3\4"s)) == "3 4; 1 2");
  CHECK(grid_text(decoded(header + "\x30\1\2\3\4")) == "2 1; 4 3");
  CHECK_THROWS_WITH(decoded(header + "\0\1\2\3"s), mentions("cut short"));
}

TEST_CASE("a BMP's unused fourth byte is read only on request") {
  const std::string file = "BM" + raw_bytes<u32>({58, 0, 54, 40, 1, 1, 0x200001, 0, 4, 0, 0, 0, 0, 0x04010203});
  CHECK(summary(decoded(file)) == "1x1 x3: 1");
  CHECK(grid_text(decoded(file, {.channels = "A"})) == "4");
}

TEST_CASE("--channels takes names, layers and numbers") {
  Image image = image_of({1}, DType::F32, {{1}, {2}, {3}});
  image.info.channels = {"Z", "n.X", "n.Y"};
  const std::string bytes = encoded(image, GENERATE("exr", "tif", "nrrd"));
  const Image chosen = decoded(bytes, {.channels = "n, 0,n.Y"});
  CHECK(chosen.info.channels == Names{"n.X", "n.Y", "Z", "n.Y"});
  CHECK(same_samples(chosen, image_of({1}, DType::F32, {{2}, {3}, {1}, {3}})));
  CHECK_THROWS_WITH(decoded(bytes, {.channels = "3"}), mentions("sample: it has no channel \"3\""));
  CHECK_THROWS_AS(decoded(bytes, {.part = "1"}), UsageError);
}

TEST_CASE("--nodata is matched in the stored type") {
  const auto read = [](DType type, const Numbers& values, const char* nodata) {
    const Image image = decoded(encoded(image_of({2}, type, {values}), "npy"), {.nodata = nodata});
    return fmt::format("{} {}", name_of(image.info.dtype), grid_text(image));
  };
  CHECK(read(DType::I16, {-9999, 5}, "-9999.0") == "f32 nan 5");
  CHECK(read(DType::U32, {16777217, 16777216}, "16777216") == "f64 16777217 nan");
  CHECK(read(DType::F32, {0.1, -3.4028235e38}, "0.1") == "f32 nan -3.4028235e+38");
  CHECK(read(DType::F32, {0.1, -3.4028235e38}, "-3.40282346638529e+38") == "f32 0.1 nan");
  CHECK(read(DType::U8, {255, 0}, "-1") == "f32 255 0");
  CHECK(read(DType::U8, {255, 0}, "none") == "u8 255 0");
  CHECK_THROWS_AS(read(DType::U8, {1, 2}, "low"), UsageError);
}

TEST_CASE("--crop takes a box, and its pixels stay where they were") {
  Image image = image_of({3, 2, 2}, DType::U8, {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}});
  Geometry& geometry = image.info.geometry;
  geometry.spacing = {1, 2, 4};
  geometry.origin = {10, 20, 30};
  geometry.georeference.pixel_scale = {5, 5, 0};
  geometry.georeference.tie_points = {0, 0, 0, 100, 200, 0};
  const std::string bytes = encoded(image, GENERATE("tif", "nrrd"));
  CHECK(summary(decoded(bytes, {.crop = io::parse_box("1,1,2,1", "")})) == "2x1x2 x1: 4 5; 10 11");
  const Image voxel = decoded(bytes, {.crop = io::parse_box("2,1,1,1,1,1", "")});
  CHECK(grid_text(voxel) == "11");
  CHECK(voxel.info.geometry.origin == Numbers{12, 22, 34});
  CHECK(voxel.info.geometry.georeference.tie_points == Numbers{0, 0, 0, 110, 195, 0});
  CHECK_THROWS_WITH(decoded(bytes, {.crop = io::parse_box("2,0,2,1", "")}), mentions("leaves the image"));
}

TEST_CASE("--stack makes slices of files in natural order") {
  const ScratchFolder folder;
  const std::vector paths = {folder / "s10", folder / "s2", folder / "s1"};
  write_file(paths[0], "P2 2 1 999 500 6");
  write_file(paths[1], "P2 2 1 9 3 4");
  write_file(paths[2], "P2 2 1 9 1 2");
  CHECK(summary(io::open_stack(paths).read()) == "2x1x3 x1: 1 2; 3 4; 500 6");
  CHECK(summary(io::open_stack(paths, {.crop = io::parse_box("1,0,1,1,1,2", "")}).read()) == "1x1x2 x1: 4; 6");
  CHECK_THROWS_WITH(io::open_stack(paths, {.max_memory = 11}).read(), mentions("--max-memory"));
  write_file(paths[0], "P2 1 1 9 5");
  CHECK_THROWS_WITH(io::open_stack(paths), mentions("s1 is 2x1") && mentions("s10 is 1x1"));
}

}  // namespace sumac::test
