// TIFF and OpenEXR files as their own libraries write them.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <tiffio.h>

#include <array>
#include <map>

#include "io/helpers.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;

struct TiffPage {
  /// One strip or tile, before compression.
  std::string data;
  /// Over those of one row of 8-bit grey.
  std::map<u32, u32> tags = {};
};

std::string tiff_of(const std::vector<TiffPage>& pages, const std::string& description = "", const char* mode = "w") {
  const ScratchFolder folder;
  TIFF* tiff = TIFFOpen((folder / "t").c_str(), mode);
  for (TiffPage page : pages) {
    page.tags.insert({{TIFFTAG_IMAGEWIDTH, page.data.size()},
                      {TIFFTAG_IMAGELENGTH, 1},
                      {TIFFTAG_BITSPERSAMPLE, 8},
                      {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}});
    for (const auto& [tag, value] : page.tags) TIFFSetField(tiff, tag, value);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 4.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 2.0);
    (TIFFIsTiled(tiff) != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, 0, page.data.data(),
                                                                            std::ssize(page.data));
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  return read_file(folder / "t");
}

/// Pages of one pixel, which count from 1.
std::vector<TiffPage> counting_pages(int count, u32 compression = COMPRESSION_NONE) {
  std::vector<TiffPage> pages(count);
  for (int i = 0; i < count; ++i)
    pages[i] = {std::string(1, static_cast<char>(i + 1)), {{TIFFTAG_COMPRESSION, compression}}};
  return pages;
}

using ExrPart = std::map<std::string, f32>;

/// Each channel holds one value throughout the data window (-1,5)-(1,6).
std::string exr_of(const std::vector<ExrPart>& parts) {
  const ScratchFolder folder;
  const Imath::Box2i window({-1, 5}, {1, 6});
  std::vector<Imf::Header> headers;
  for (const ExrPart& part : parts) {
    Imf::Header& header = headers.emplace_back(Imath::Box2i({0, 0}, {9, 9}), window);
    header.setName("with" + part.begin()->first);
    header.setType(Imf::SCANLINEIMAGE);
    for (const auto& [name, value] : part) header.channels().insert(name, Imf::Channel(Imf::FLOAT));
  }
  {
    Imf::MultiPartOutputFile file((folder / "e").c_str(), headers.data(), static_cast<int>(headers.size()));
    for (int index = 0; index < file.parts(); ++index) {
      Imf::FrameBuffer slices;
      std::map<std::string, std::array<f32, 6>> planes;
      for (const auto& [name, value] : parts[index]) {
        planes[name].fill(value);
        slices.insert(name, Imf::Slice::Make(Imf::FLOAT, planes[name].data(), window));
      }
      Imf::OutputPart part(file, index);
      part.setFrameBuffer(slices);
      part.writePixels(2);
    }
  }
  return read_file(folder / "e");
}

}  // namespace

TEST_CASE("TIFF samples of every width") {
  const auto read = [](const std::string& data, u32 bits, u32 photometric, const char* mode = "w") {
    return grid_text(decoded(
        tiff_of({{data, {{TIFFTAG_IMAGEWIDTH, 2}, {TIFFTAG_BITSPERSAMPLE, bits}, {TIFFTAG_PHOTOMETRIC, photometric}}}},
                "", mode)));
  };
  CHECK(read("\x70", 2, PHOTOMETRIC_MINISBLACK) == "85 255");
  CHECK(read("\x1e", 4, PHOTOMETRIC_MINISWHITE) == "238 17");
  CHECK(read("\x12\x3f\xff", 12, PHOTOMETRIC_MINISBLACK) == "291 4095");
  CHECK(read("\x12\x3f\xff", 12, PHOTOMETRIC_MINISWHITE) == "3804 0");
  CHECK(read(raw_bytes<u16>({1, 258}), 16, PHOTOMETRIC_MINISWHITE, "wb") == "65534 65277");
  CHECK(read(raw_bytes<u64>({1, 258}), 64, PHOTOMETRIC_MINISBLACK, "wb8") == "1 258");
  CHECK_THROWS_WITH(read("123456", 24, PHOTOMETRIC_MINISBLACK), mentions("u24"));
  CHECK_THROWS_WITH(read("12", 8, PHOTOMETRIC_SEPARATED), mentions("CMYK"));
}

TEST_CASE("a TIFF tile may overhang the image, and YCbCr becomes RGB") {
  std::string tile(256, '\0');
  tile[1] = 7;
  tile[16] = 9;
  CHECK(grid_text(decoded(tiff_of({{tile,
                                    {{TIFFTAG_IMAGEWIDTH, 2},
                                     {TIFFTAG_IMAGELENGTH, 2},
                                     {TIFFTAG_TILEWIDTH, 16},
                                     {TIFFTAG_TILELENGTH, 16}}}}))) == "0 7; 9 0");
  const TiffPage grey_block{"\x10\x20\x30\x40\x80\x80",
                            {{TIFFTAG_IMAGEWIDTH, 2},
                             {TIFFTAG_IMAGELENGTH, 2},
                             {TIFFTAG_SAMPLESPERPIXEL, 3},
                             {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR},
                             {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}}};
  CHECK(grid_text(decoded(tiff_of({grey_block})), 2) == "16 32; 48 64");
}

TEST_CASE("TIFF pages are slices and channels as their description says") {
  const std::vector<TiffPage> pages = counting_pages(6, GENERATE(COMPRESSION_NONE, COMPRESSION_LZW));
  CHECK(grid_text(decoded(tiff_of(pages))) == "1; 2; 3; 4; 5; 6");
  CHECK(decoded(tiff_of(pages), {.axes = "cyx"}).planes.size() == 6);
  const Image imagej =
      decoded(tiff_of(pages, "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\nunit=micron\nspacing=1.5\n"));
  CHECK(grid_text(imagej, 1) == "2; 4; 6");
  CHECK(imagej.info.geometry.spacing == Numbers{0.25, 0.5, 1.5});
  const std::string ome = tiff_of(
      pages,
      R"(<OME><Pixels PhysicalSizeX="0.2" DimensionOrder="XYZCT" SizeC="2" SizeT="1" SizeZ="3"><Channel ID="0" Name="DAPI"/><Channel Name="GFP"/></Pixels></OME>)");
  CHECK(grid_text(decoded(ome, {.channels = "GFP"})) == "4; 5; 6");
  CHECK(grid_text(decoded(tiff_of(pages, R"({"shape": [2, 3, 1, 1], "axes": "CZYX"})")), 1) == "4; 5; 6");
  CHECK_THAT(warnings_of(tiff_of(pages, R"({"shape": [2, 3, 1, 1]})")), mentions("unnamed axes (2, 3)"));
  CHECK_THROWS_WITH(decoded(tiff_of(pages, "ImageJ=1.54\nimages=6\nslices=3\nframes=2\n")),
                    mentions("--frame") && mentions("--each t"));
  CHECK_THROWS_WITH(decoded(tiff_of(pages, "ImageJ=1.54\nimages=7\n")), mentions("6 of its 7 pages"));
}

TEST_CASE("a TIFF whose pages are not as described says so") {
  const std::vector<TiffPage> pages(6, {"\1\2"});
  CHECK(warnings_of(tiff_of(pages, R"({"shape": [1, 2]})")).empty());
  CHECK_THAT(warnings_of(tiff_of(pages, R"({"shape": [3, 1, 2], "axes": "CYX"})")), mentions("of 3 pages, not its 6"));
  const std::string sideways = tiff_of(pages, R"({"shape": [6, 1, 2], "axes": "YXC"})");
  CHECK_THROWS_WITH(decoded(sideways), mentions("run along Y"));
  CHECK(decoded(sideways, {.axes = "zyx"}).info.shape == Shape{2, 1, 6});
  CHECK_THAT(warnings_of(tiff_of({{"\7", {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}}}})), mentions("only previews"));
}

TEST_CASE("a large ImageJ or tifffile stack has one directory for all its pages") {
  // The next page is the byte of padding after the first.
  const TiffPage page{"\5"};
  CHECK(grid_text(decoded(tiff_of({page}, "ImageJ=1.54\nimages=2\n"))) == "5; 0");
  CHECK(grid_text(decoded(tiff_of({page}, R"({"shape": [2, 1, 1], "truncated": true})"))) == "5; 0");
  CHECK_THROWS_WITH(decoded(tiff_of({page}, "ImageJ=1.54\nimages=9000\n")), mentions("cut short"));
}

TEST_CASE("TIFF pages of another size are reported, and previews are passed over") {
  const std::string bytes =
      tiff_of({{"\7", {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}}}, {"\1\2"}, {"\3\4\5"}, {"\6\7"}});
  CHECK(grid_text(decoded(bytes)) == "1 2; 6 7");
  CHECK_THAT(warnings_of(bytes), mentions("part 1 (1 page of 3x1)"));
  CHECK(grid_text(decoded(bytes, {.part = "1"})) == "3 4 5");
}

TEST_CASE("EXR channels come in the order that people expect") {
  const Image image = decoded(exr_of({{{"Z", 3}, {"Y", 2}, {"X", 1}}}));
  CHECK(grid_text(image, 0) == "1 1 1; 1 1 1");
  CHECK(grid_text(image, 2) == "3 3 3; 3 3 3");
  const Names order = {"R", "G", "B", "A", "Z", "id2", "id10", "l2.R", "l2.B", "l2.sub.X", "l10.G"};
  ExrPart part;
  for (const std::string& name : order) part[name] = 0;
  CHECK(decoded(exr_of({part})).info.channels == order);
  CHECK(decoded(exr_of({{{"A", 1}, {"Y", 2}, {"p.A", 1}, {"p.X", 1}, {"p.Y", 1}, {"p.Z", 1}}})).info.channels ==
        Names{"Y", "A", "p.X", "p.Y", "p.Z", "p.A"});
  CHECK(decoded(exr_of({{{"A", 1}, {"Y", 2}, {"Z", 1}}})).info.channels == Names{"Y", "A", "Z"});
}

TEST_CASE("both EXR windows survive, and follow a crop") {
  const std::string bytes = encoded(decoded(exr_of({{{"Y", 1}}})), "exr");
  const ImageInfo info = decoded(bytes).info;
  CHECK(info.shape == Shape{3, 2});
  CHECK(info.geometry.data_window == PixelWindow{-1, 5, 1, 6});
  CHECK(info.geometry.display_window == PixelWindow{0, 0, 9, 9});
  CHECK(decoded(bytes, {.crop = io::parse_box("1,1,2,1", "")}).info.geometry.data_window == PixelWindow{0, 6, 1, 6});
}

TEST_CASE("other EXR parts are reported, and --part reads them") {
  const std::string bytes = exr_of({{{"R", 1}, {"G", 2}, {"B", 3}}, {{"Z", 9}}});
  CHECK_THAT(warnings_of(bytes), mentions("part 1 (withZ)"));
  for (const char* part : {"1", "withZ"}) CHECK(grid_text(decoded(bytes, {.part = part})) == "9 9 9; 9 9 9");
  CHECK_THROWS_AS(decoded(bytes.substr(0, bytes.size() - 1)), Error);
}

}  // namespace sumac::test
