// What PNG, JPEG, Netpbm, BMP and TGA hold beyond their pixels, and their stored numbers.
#include "io/helpers.hpp"
#include "sumac/io/bytes.hpp"
#include "sumac/io/formats/png/png.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;
using io::big_endian;
using io::little_endian;

std::string png_chunk(const std::string& type, const std::string& data) {
  return big_endian(data.size()) + type + data + big_endian(io::png_checksum(type, data));
}

/// The one row of `packed` bytes, under another header.
std::string png_of(const Numbers& packed, u32 width, char depth, char colour_type, const std::string& chunks) {
  const std::string plain =
      encoded(image_of({std::ssize(packed), 1}, DType::U8, {packed}), "png", io::Compression::None);
  return plain.substr(0, 8) + png_chunk("IHDR", big_endian(width) + big_endian(1) + depth + colour_type + "\0\0\0"s) +
         chunks + plain.substr(33);
}

std::string jpeg_marker(char marker, const std::string& data) {
  return "\xff"s + marker + big_endian(data.size() + 2).substr(2) + data;
}

/// One row of `width` pixels.
std::string bmp_of(u32 width, u32 bits, const std::string& palette, const std::string& row) {
  return "BM" + std::string(8, '\0') + little_endian(54 + palette.size()) + little_endian(40) + little_endian(width) +
         little_endian(1) + little_endian(1 | bits << 16U) + std::string(24, '\0') + palette + row;
}

TEST_CASE("PNG keeps its colour chunks and text while they hold") {
  const std::string gamma = png_chunk("gAMA", big_endian(45455)) + png_chunk("tEXt", "Author\0me"s);
  const std::string profile = png_chunk("iCCP", "p\0\0data"s);
  const std::string background = png_chunk("bKGD", "\0\1\0\2\0\3"s);
  const std::string file = png_of({1, 2, 3}, 1, 8, 2, gamma + profile + background + png_chunk("prVT", "unsafe"));
  CHECK_THAT(encoded(decoded(file), "png"), mentions(gamma + profile + background) && !mentions("prVT"));
  CHECK_THAT(encoded(decoded(file, {.channels = "G"}), "png"),
             mentions(gamma) && !mentions("iCCP") && !mentions("bKGD"));
  CHECK_THAT(encoded(decoded(file), "jpg"), !mentions("Author"));
}

TEST_CASE("--raw gives the stored numbers") {
  const std::string palette = png_chunk("PLTE", "abcdefghi") + png_chunk("tRNS", "\7");
  const std::string indexed = png_of({0b00100100}, 3, 2, 3, palette);
  const std::string tga = "\0\1\1\5\0\2\0\x18\0\0\0\0\3\0\1\0\x08\0abcdef\5\6\5"s;
  const std::string os2 =
      "BM" + std::string(8, '\0') + little_endian(32) + little_endian(12) + "\2\0\1\0\1\0\1\0abcdef\x80\0\0\0"s;
  const auto [file, raw, first_channel] = GENERATE_REF(table<std::string, std::string, std::string>({
      {indexed, "0 2 1", "97 103 100"},
      {png_of({0x1f}, 2, 4, 0, png_chunk("tRNS", "\0\1"s)), "1 15", "17 255"},
      {"P1 2 1 1 0", "1 0", "0 255"},
      {"P4 2 1\n\x80", "1 0", "0 255"},
      {bmp_of(2, 4, "abc\0def\0"s, "\x10\0\0\0"s), "1 0", "102 99"},
      {os2, "1 0", "102 99"},
      {bmp_of(2, 16, "", "\0\x7c\0\4"s), "31 1", "255 8"},
      {tga, "5 6 5", "99 102 99"},
      {"\0\0\2\0\0\0\0\0\0\0\0\0\2\0\1\0\x10\0\0\x7c\0\4"s, "31 1", "255 8"},
  }));
  CAPTURE(file);
  CHECK(grid_text(decoded(file, {.raw = true})) == raw);
  CHECK(grid_text(decoded(file)) == first_channel);
  if (file != indexed) return;
  const Image indices = decoded(file, {.raw = true});
  CHECK(indices.info.meaning.colours.at(0) == TableColour{257 * 'a', 257 * 'b', 257 * 'c', 257 * 7});
  CHECK(same_samples(decoded(encoded(indices, "png")), decoded(file)));
}

TEST_CASE("a colour that the palette lacks is an error") {
  CHECK_THROWS_WITH(decoded(bmp_of(2, 8, "abc\0def\0"s, "\1\2\0\0"s)), mentions("colour 2") && mentions("--raw"));
  CHECK_THROWS_WITH(decoded("\0\1\1\0\0\1\0\x18\0\0\0\0\1\0\1\0\x08\0abc\5"s), mentions("colour 5"));
}

TEST_CASE("Netpbm keeps what its samples are relative to") {
  CHECK(encoded(decoded("P2 1 1 1023 7"), "pgm") == "P5\n1 1\n1023\n\0\7"s);
  CHECK_THAT(encoded(decoded("Pf 1 1 2.5\n\0\0\0\0"s), "pfm"), mentions("\n-2.5\n"));
}

TEST_CASE("a JPEG with every row but no end marker is read, with a warning") {
  const std::string whole = encoded(random_image({40, 24}, 3, DType::U8), "jpg");
  const auto read = [](const std::string& file, const Image& expected) {
    std::string warnings;
    CHECK(same_samples(decoded(file, {.warn = [&](const std::string& remark) { warnings += remark; }}), expected));
    return warnings;
  };
  CHECK(read(whole + "a trailer", decoded(whole)).empty());
  for (const char* end : {"", "\xff", "a trailer", "a\xff\x4a trailer"})
    CHECK_THAT(read(whole.substr(0, whole.size() - 2) + end, decoded(whole)),
               mentions("sample: its end marker is missing"));
  CHECK_THROWS_WITH(decoded(whole.substr(0, whole.size() - 4)), mentions("cut short"));

  const auto folder = corpus();
  if (!folder) return;
  const std::string scans = read_file(*folder / "jpeg/progressive3.jpg");
  CHECK_THAT(read(scans.substr(0, scans.rfind("\xff\xd9")), decoded(scans)), mentions("end marker"));
  CHECK_THROWS_WITH(decoded(scans.substr(0, scans.rfind("\xff\xda"))), mentions("lacks its last scans"));
}

TEST_CASE("JPEG keeps its profile, and its EXIF while the picture is the same") {
  const std::string exif = jpeg_marker('\xe1', "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0camera"s);
  const std::string profile = jpeg_marker('\xe2', "ICC_PROFILE\0\1\1data"s);
  const std::string file = encoded(random_image({8, 8}, 3, DType::U8), "jpg").insert(2, exif + profile);
  CHECK_THAT(encoded(decoded(file), "jpg"), mentions(exif + profile));
  const std::string part = encoded(decoded(file, {.crop = io::Box{{}, {4, 4}}}), "jpg");
  CHECK_THAT(part, mentions(profile) && !mentions("camera"));
  CHECK(decoded(part).info.geometry.orientation == 6);
  CHECK_THAT(encoded(decoded(file, {.channels = "R"}), "jpg"), !mentions("ICC"));
}

TEST_CASE("pictures beyond the first get a warning") {
  const auto mpo = [](u32 second_type) {
    const std::string index = "MPF\0MM\0*\0\0\0\x08\0\1\xb0\2\0\7"s + big_endian(32) + big_endian(26) + big_endian(0) +
                              big_endian(0x030000) + std::string(12, '\0') + big_endian(second_type) +
                              std::string(12, '\0');
    return encoded(random_image({8, 8}, 1, DType::U8), "jpg").insert(2, jpeg_marker('\xe2', index));
  };
  CHECK_THAT(warnings_of(mpo(0x020002)), mentions("2 pictures"));
  CHECK(warnings_of(mpo(0x010001)).empty());  // A camera's preview.
  CHECK_THAT(warnings_of(png_of({1}, 1, 8, 0, png_chunk("acTL", big_endian(2) + big_endian(0)))), mentions("APNG"));
  CHECK_THAT(warnings_of(png_of({1}, 1, 8, 0, "") + png_of({2}, 1, 8, 0, "")), mentions("more pictures"));
}

TEST_CASE("formats that are not read are named, with a converter") {
  // DICOM's preamble may hold anything, such as what a TGA starts with.
  CHECK_THROWS_WITH(decoded(std::string(128, '\0').replace(2, 1, "\2").replace(16, 1, "\x18") + "DICM"),
                    mentions("DICOM") && mentions("dcm2niix"));
  CHECK_THROWS_WITH(decoded("GIF89a\0\0"s), mentions("it is GIF"));
}

}  // namespace
}  // namespace sumac::test
