// TIFF's stored bytes: what libtiff finds in ours, and what we make of odd ones.
#include <tiffio.h>

#include "io/helpers.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Handle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

Handle opened(const std::filesystem::path& path, const char* mode) { return {TIFFOpen(path.c_str(), mode), TIFFClose}; }

void start_page(const Handle& tiff, u32 width, u32 height, u32 bits, u32 photometric) {
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, width);
  TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, height);
  TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, bits);
  TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, photometric);
  TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, height);
}

}  // namespace

TEST_CASE("a written TIFF has no predictor, which ImageJ would not undo") {
  const ScratchFolder folder;
  const DType type = GENERATE(DType::U8, DType::U16, DType::I32);
  write_file(folder / "f", encoded(random_image({4, 3}, GENERATE(1, 3), type), "tif"));
  u16 predictor = 0;
  TIFFGetFieldDefaulted(opened(folder / "f", "r").get(), TIFFTAG_PREDICTOR, &predictor);
  CHECK(predictor == PREDICTOR_NONE);
}

TEST_CASE("a deflated strip that holds more rows than the image is read to the image's end") {
  const auto [format, predictor] = GENERATE(table<int, int>({{SAMPLEFORMAT_UINT, PREDICTOR_NONE},
                                                             {SAMPLEFORMAT_UINT, PREDICTOR_HORIZONTAL},
                                                             {SAMPLEFORMAT_IEEEFP, PREDICTOR_FLOATINGPOINT}}));
  const char* mode = GENERATE("wl", "wb");
  const ScratchFolder folder;
  {
    const Handle tiff = opened(folder / "f", mode);
    start_page(tiff, 50, 40, 32, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, format);
    TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff.get(), TIFFTAG_PREDICTOR, predictor);
    std::vector<u32> samples(std::size_t{50} * 40);
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = 0x40123456 + 0x01030507 * (i % 5);
    TIFFWriteEncodedStrip(tiff.get(), 0, samples.data(), std::ssize(samples) * 4);
  }
  const Image expected = decoded(read_file(folder / "f"), {.crop = io::Box{{}, {50, 33}}});
  {
    const Handle tiff = opened(folder / "f", "r+");
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, 33);
    TIFFRewriteDirectory(tiff.get());
  }
  CHECK(same_samples(decoded(read_file(folder / "f")), expected));
}

TEST_CASE("a picture's palette, inversion and scaling of bits are left out when it is read raw") {
  const ScratchFolder folder;
  const auto file_of = [&](u32 photometric) {
    Handle tiff = opened(folder / "f", "w");
    start_page(tiff, 2, 1, 2, photometric);
    std::array<u16, 4> levels = {0, 0x1000, 0x2000, 0x3000};
    if (photometric == PHOTOMETRIC_PALETTE)
      TIFFSetField(tiff.get(), TIFFTAG_COLORMAP, levels.data(), levels.data(), levels.data());
    u8 row = 0x70;
    TIFFWriteEncodedStrip(tiff.get(), 0, &row, 1);
    tiff.reset();
    return read_file(folder / "f");
  };
  for (const auto& [photometric, shown] : {std::pair{PHOTOMETRIC_MINISBLACK, "85 255"},
                                           {PHOTOMETRIC_MINISWHITE, "170 0"},
                                           {PHOTOMETRIC_PALETTE, "16 48"}}) {
    CHECK(grid_text(decoded(file_of(photometric))) == shown);
    const Image raw = decoded(file_of(photometric), {.raw = true});
    CHECK(grid_text(raw) == "1 3");
    CHECK(raw.info.meaning.colours.size() == (photometric == PHOTOMETRIC_PALETTE ? 4 : 0));
  }
}

}  // namespace sumac::test
