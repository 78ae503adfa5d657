// OpenEXR in every compression: whole chunks, short ones, the order of channels, and attributes.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfPreviewImage.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <ImfTiledOutputFile.h>

#include "io/bands.hpp"
#include "io/libraries.hpp"
#include "sumac/io/bytes.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;

/// Smooth, so that every compression gains something. DWA has a coder each for colours, alpha and the rest.
Image render(const Names& names = {"R", "G", "B", "A", "Z", "diffuse.Y"}) {
  const Shape shape{37, 41};
  std::vector<Numbers> channels(names.size());
  for (std::size_t c = 0; c < names.size(); ++c) {
    for (i64 i = 0; i < shape.pixels(); ++i) channels[c].push_back(static_cast<f64>(i / 90 + i % 37 / 10 + c));
  }
  Image image = image_of(shape, DType::F16, channels);
  image.info.channels = names;
  return image;
}

Imf::Header header_for(const Image& image, int compression = Imf::ZIP_COMPRESSION) {
  Imf::Header header(static_cast<int>(image.info.shape.width), static_cast<int>(image.info.shape.height));
  header.compression() = static_cast<Imf::Compression>(compression);
  for (const std::string& name : image.info.channels) header.channels().insert(name, Imf::Channel(Imf::HALF));
  return header;
}

std::string written(const Image& image, Imf::Header header, bool tiled = false) {
  Imf::FrameBuffer slices;
  for (std::size_t c = 0; c < image.planes.size(); ++c)
    slices.insert(image.info.channels[c], Imf::Slice::Make(Imf::HALF, image.planes[c].data(), header.dataWindow()));
  Imf::StdOSStream stream;
  if (tiled) {
    header.setTileDescription({16, 24});
    Imf::TiledOutputFile output(stream, header, 0);
    output.setFrameBuffer(slices);
    output.writeTiles(0, output.numXTiles() - 1, 0, output.numYTiles() - 1);
  } else {
    Imf::OutputFile output(stream, header, 0);
    output.setFrameBuffer(slices);
    output.writePixels(static_cast<int>(image.info.shape.height));
  }
  return stream.str();
}

Imf::Header header_of(const std::string& file) {
  Imf::StdISStream stream;
  stream.str(file);
  return Imf::InputFile(stream, 0).header();
}

/// Where the first chunk of a file of scanlines has its size. The table follows the last attribute.
std::size_t first_size(const std::string& file) {
  const std::string last = "screenWindowWidth\0float\0"s;
  return io::little_endian_at(file, file.find(last) + last.size() + 9, 4) + 4;
}

TEST_CASE("each compression reads as the library reads it, and a chunk that lacks samples is an error") {
  const int compression = GENERATE(range<int>(0, Imf::NUM_COMPRESSION_METHODS));
  const bool tiled = GENERATE(false, true);
  CAPTURE(compression, tiled);
  const Image image = render();
  const std::string file = written(image, header_for(image, compression), tiled);
  const Image whole = decoded(file);
  CHECK(same_channels(whole, read_with_openexr(file).value()));
  const ScratchFolder folder;
  require_bands(opener_of(folder / "a.exr", file), whole, {}, 2);

  // Wider by a block of the lossy compressions, but with no more tiles.
  std::string wider = file;
  const std::string window = "dataWindow\0box2i\0"s;
  wider[file.find(window) + window.size() + 12] += 8;
  CHECK_THROWS_WITH(decoded(wider), mentions("sample: the OpenEXR data is cut short or damaged"));
  if (tiled) return;
  const std::size_t at = first_size(file);
  for (const u32 size : {0U, io::little_endian_at(file, at, 4) / 2})
    CHECK_THROWS_AS(decoded(std::string(file).replace(at, 4, io::little_endian(size))), Error);
}

TEST_CASE("a DWA chunk must have data for each of its coders") {
  const Image image = render();
  const std::string file = written(image, header_for(image, Imf::DWAA_COMPRESSION));
  // Its sizes: of deflated data before and after, of AC and DC data, of runs, and the counts of AC and DC values.
  const std::size_t at = first_size(file) + 4 + 8 * GENERATE(1, 2, 3, 4, 7, 8, 9);
  for (const u32 size : {0U, io::little_endian_at(file, at, 4) - 2})
    CHECK_THROWS_AS(decoded(std::string(file).replace(at, 4, io::little_endian(size))), Error);
}

TEST_CASE("colours come in their order however they are spelt") {
  const Names names = GENERATE(Names{"red", "green", "blue"}, Names{"r", "g", "b", "a", "Z"},
                               Names{"Y", "m.red", "m.green", "m.blue", "m.alpha"},
                               Names{"Red", "Green", "Blue", "Alpha"}, Names{"a", "b", "c"});
  const Image image = render(names);
  const Image back = decoded(written(image, header_for(image)));
  CHECK(back.info.channels == names);
  CHECK(same_samples(back, image));
  CHECK((back.info.meaning.alpha_of(names.back()) == Alpha::Premultiplied) == (names.back() == "Alpha"));
}

TEST_CASE("EXR attributes are kept while they hold") {
  const Image image = render({"R", "G", "B", "id00.R", "id00.G"});
  Imf::Header header = header_for(image, Imf::PIZ_COMPRESSION);
  header.pixelAspectRatio() = 2;
  Imf::addChromaticities(header, {{0.7F, 0.3F}});
  Imf::addTimeCode(header, {1, 2, 3, 4});
  header.setPreviewImage({2, 2});
  const std::string long_name(40, 'n');
  for (const std::string& name : {"cryptomatte/1/name"s, "cryptomatte/1/manifest"s, long_name})
    header.insert(name, Imf::StringAttribute("id"));
  const std::string file = written(image, header, true);

  const std::string again = encoded(decoded(file), "exr");
  CHECK(again.find("chromaticities") < again.find("lineOrder"));
  const Imf::Header same = header_of(again);
  CHECK(same.pixelAspectRatio() == 2);
  CHECK(Imf::chromaticities(same) == Imf::chromaticities(header));
  CHECK(Imf::timeCode(same).frame() == 4);
  CHECK(same.typedAttribute<Imf::StringAttribute>(long_name).value() == "id");
  CHECK((same.hasPreviewImage() && !same.hasTileDescription() && same.compression() == Imf::ZIP_COMPRESSION));
  for (const std::string channels : {"R,G,B", "id00"}) {
    const Imf::Header part = header_of(encoded(decoded(file, {.channels = channels}), "exr"));
    CHECK((part.pixelAspectRatio() == 2 && !part.hasPreviewImage()));
    CHECK((part.find("cryptomatte/1/manifest") != part.end()) == (channels == "id00"));
  }
}

}  // namespace
}  // namespace sumac::test
