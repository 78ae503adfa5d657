// Reading by bands: the strips and tiles of TIFF and OpenEXR, as their own libraries write them.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfTiledOutputFile.h>
#include <oneapi/tbb/global_control.h>
#include <tiffio.h>

#include <map>

#include "io/bands.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Tags = std::map<u32, u32>;

/// Pages whose strips or tiles hold seeded bytes. The last strip is padded, as some programs write it.
void write_tiff(const std::filesystem::path& path, const Shape& shape, Tags tags, const char* description = "") {
  tags.insert({{TIFFTAG_IMAGEWIDTH, shape.width},
               {TIFFTAG_IMAGELENGTH, shape.height},
               {TIFFTAG_BITSPERSAMPLE, 8},
               {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
               {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}});
  TIFF* tiff = TIFFOpen(path.c_str(), "w");
  std::mt19937 random(shape.pixels());
  for (i64 page = 0; page < shape.depth; ++page) {
    for (const auto& [tag, value] : tags) TIFFSetField(tiff, tag, value);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const i64 size = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    std::vector<u64> words(size / 8 + 1);
    for (u32 block = 0; block < (tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)); ++block) {
      for (u64& word : std::span(words)) word = random();
      (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, block, words.data(), size);
    }
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
}

/// libtiff's own reading of a page of 8-bit samples.
Image read_as_picture(const std::filesystem::path& path, const Shape& shape, std::size_t channels) {
  std::vector<u32> pixels(shape.pixels());
  TIFF* tiff = TIFFOpen(path.c_str(), "r");
  REQUIRE(TIFFReadRGBAImageOriented(tiff, shape.width, shape.height, pixels.data(), ORIENTATION_TOPLEFT, 1) == 1);
  TIFFClose(tiff);
  Image image = Image::allocate({"", shape, DType::U8, picture_channel_names(channels), {}, {}});
  for (std::size_t c = 0; c < channels; ++c) {
    u8* sample = image.planes[c].as<u8>();
    for (const u32 pixel : pixels) *sample++ = pixel >> (8 * c);
  }
  return image;
}

Opener opener_of(const std::filesystem::path& path) {
  return [path](const io::ReadOptions& options) { return io::open_image(path, options); };
}

Tags operator+(Tags left, Tags right) {
  left.merge(right);
  return left;
}

const Tags kTiles = {{TIFFTAG_TILEWIDTH, 64}, {TIFFTAG_TILELENGTH, 32}};
const Tags kStrips = {{TIFFTAG_ROWSPERSTRIP, 6}};
const Tags kColour = {{TIFFTAG_SAMPLESPERPIXEL, 3}, {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB}};
const Tags kPlanes = {{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}};
const Tags kDeflate = {{TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE}};
const Tags kInverted = {{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE}};

void write_exr(const std::filesystem::path& path, const Image& image, Imf::Compression compression,
               Imf::LineOrder order, bool tiled) {
  const Imath::V2i size(static_cast<int>(image.info.shape.width), static_cast<int>(image.info.shape.height));
  const Imath::Box2i window({-7, -20}, Imath::V2i(-8, -21) + size);
  Imf::Header header(window, window, 1, {0, 0}, 1, order, compression);
  Imf::FrameBuffer slices;
  for (std::size_t c = 0; c < image.planes.size(); ++c) {
    header.channels().insert(image.info.channels[c], Imf::Channel(Imf::UINT));
    slices.insert(image.info.channels[c], Imf::Slice::Make(Imf::UINT, image.planes[c].data(), window));
  }
  if (!tiled) {
    Imf::OutputFile file(path.c_str(), header);
    file.setFrameBuffer(slices);
    return file.writePixels(size.y);
  }
  header.setTileDescription(Imf::TileDescription(24, 10));
  Imf::TiledOutputFile file(path.c_str(), header);
  file.setFrameBuffer(slices);
  file.writeTiles(0, file.numXTiles() - 1, 0, file.numYTiles() - 1);
}

}  // namespace

TEST_CASE("bands of a TIFF's strips and tiles are what libtiff reads") {
  const Tags blocks = GENERATE(kTiles, kStrips);
  const Tags compression = GENERATE(Tags{}, kDeflate);
  const Tags kind = GENERATE(Tags{}, kColour, kColour + kPlanes, kInverted + Tags{{TIFFTAG_BITSPERSAMPLE, 1}},
                             Tags{{TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR}} + kColour);
  const Tags tags = blocks + compression + kind;
  CAPTURE(tags);
  const Shape shape{192, 78};
  const ScratchFolder folder;
  write_tiff(folder / "f", shape, tags);
  require_bands(opener_of(folder / "f"),
                read_as_picture(folder / "f", shape, kind.contains(TIFFTAG_SAMPLESPERPIXEL) ? 3 : 1));
}

TEST_CASE("bands of a TIFF's pages are slices or channels") {
  const ScratchFolder folder;
  write_tiff(folder / "f", {85, 37, 6}, GENERATE(kTiles, kStrips) + kDeflate + GENERATE(Tags{}, kColour + kPlanes),
             GENERATE("", "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n", "ImageJ=1.54\nimages=6\nchannels=6\n"));
  require_bands(opener_of(folder / "f"), io::open_image(folder / "f").read());
}

TEST_CASE("a TIFF's grain is its tiles, and a crop decodes no others") {
  const ScratchFolder folder;
  write_tiff(folder / "f", {192, 78}, kTiles + kDeflate);
  const io::ReadOptions options{.crop = io::parse_box("65,36,90,40", "")};
  const Image expected = io::open_image(folder / "f", options).read();
  std::string bytes = read_file(folder / "f");
  bytes[100] ^= 1;
  const io::Reader reader = io::open_image(source_of(bytes), options);
  CHECK(reader.grain == 32);
  CHECK(reader.phase == 4);
  CHECK(same_samples(reader.read(), expected));
  CHECK_THROWS_WITH(decoded(bytes), mentions("damaged"));
}

TEST_CASE("a TIFF's huge strips are read by lines when memory is short") {
  const Tags tags =
      GENERATE(as<Tags>(), kDeflate, kInverted, kColour + kPlanes + Tags{{TIFFTAG_COMPRESSION, COMPRESSION_PACKBITS}});
  CAPTURE(tags);
  const Shape shape{2100, tags.contains(TIFFTAG_SAMPLESPERPIXEL) ? 2100 : 4200};
  const ScratchFolder folder;
  write_tiff(folder / "f", shape, tags + Tags{{TIFFTAG_ROWSPERSTRIP, 2100}});
  const Opener open = opener_of(folder / "f");
  CHECK(open({.max_memory = 1 << 20}).grain == 1);
  CHECK(open({}).grain == 1);
  require_bands(open, read_as_picture(folder / "f", shape, shape.height == 2100 ? 3 : 1), {}, 6);
}

TEST_CASE("a huge strip's checksum is verified though a crop ends within it") {
  const ScratchFolder folder;
  write_tiff(folder / "f", {2100, 2100}, kDeflate + Tags{{TIFFTAG_ROWSPERSTRIP, 2100}});
  TIFF* tiff = TIFFOpen((folder / "f").c_str(), "r");
  const u64 end = TIFFGetStrileOffset(tiff, 0) + TIFFGetStrileByteCount(tiff, 0);
  TIFFClose(tiff);
  std::string bytes = read_file(folder / "f");
  bytes[end - 1] ^= 1;
  CHECK_THROWS_WITH(
      opener_of(folder / "f", bytes)({.crop = io::parse_box("0,0,9,9", ""), .max_memory = 1 << 20}).read(),
      mentions("damaged"));
}

TEST_CASE("bands of an OpenEXR file's lines and tiles equal the whole") {
  const Imf::Compression compression = GENERATE(Imf::RLE_COMPRESSION, Imf::ZIP_COMPRESSION, Imf::DWAB_COMPRESSION);
  const Imf::LineOrder order = GENERATE(Imf::INCREASING_Y, Imf::DECREASING_Y);
  const bool tiled = GENERATE(false, true);
  CAPTURE(compression, order, tiled);
  const Image image = random_image({101, 290}, 3, DType::U32);
  const ScratchFolder folder;
  write_exr(folder / "f", image, compression, order, tiled);
  require_bands(opener_of(folder / "f"), image);
  const std::string bytes = read_file(folder / "f");
  CHECK_THROWS_WITH(warnings_of(bytes.substr(0, bytes.size() - 1)), mentions("cut short"));
}

TEST_CASE("many threads decode blocks ahead of the bands") {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 12);
  const Shape shape{1000, 2900};
  const ScratchFolder folder;
  write_tiff(folder / "tif", shape, kDeflate + Tags{{TIFFTAG_ROWSPERSTRIP, 100}});
  const Image lines = random_image({400, 3300}, 1, DType::U32);
  write_exr(folder / "exr", lines, Imf::DWAB_COMPRESSION, Imf::INCREASING_Y, false);
  for (const auto& [name, image] :
       {std::pair("tif", read_as_picture(folder / "tif", shape, 1)), std::pair("exr", lines)}) {
    const Opener open = opener_of(folder / name);
    CHECK(open({}).grain == 1);
    require_bands(open, image, {}, 3);
    // The first block is cut by the crop.
    const io::Box box{{0, 37, 0}, {image.info.shape.width, 2800}};
    std::mt19937 random(box.shape.width);
    require_pass(open({.crop = box}), part_of(image, box, {0}), random, false);
  }
}

}  // namespace sumac::test
