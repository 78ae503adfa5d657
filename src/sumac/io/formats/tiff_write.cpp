// Writes TIFF: one page a slice, in strips that threads compress and libtiff only files.
#include <algorithm>
#include <cctype>

#include "sumac/io/deflate.hpp"
#include "sumac/io/formats/tiff.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// Differences from the left help integers. The predictors for floats and 64 bits are left out: many readers lack them.
bool takes_predictor(DType type) { return is_integer(type) && size_of(type) <= 4; }

void describe_page(const Tiff& tiff, const ImageInfo& info, Compression compression, i64 strip_rows) {
  const auto set = [&](u32 tag, i64 value) { TIFFSetField(tiff.get(), tag, static_cast<u32>(value)); };
  const i64 channels = std::ssize(info.channels);
  const bool is_colour = channels == 3 || channels == 4;
  set(TIFFTAG_IMAGEWIDTH, info.shape.width);
  set(TIFFTAG_IMAGELENGTH, info.shape.height);
  set(TIFFTAG_SAMPLESPERPIXEL, channels);
  set(TIFFTAG_BITSPERSAMPLE, 8 * static_cast<i64>(size_of(info.dtype)));
  set(TIFFTAG_SAMPLEFORMAT, is_float(info.dtype)    ? SAMPLEFORMAT_IEEEFP
                            : is_signed(info.dtype) ? SAMPLEFORMAT_INT
                                                    : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, is_colour ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  set(TIFFTAG_COMPRESSION, compression == Compression::None ? COMPRESSION_NONE : COMPRESSION_ADOBE_DEFLATE);
  if (compression != Compression::None && takes_predictor(info.dtype)) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  std::vector<u16> extras(channels - (is_colour ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
  if (extras.size() == 1 && info.channels.back() == "A") extras[0] = EXTRASAMPLE_UNASSALPHA;
  if (!extras.empty()) TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
}

/// Voxel spacing as ImageJ reads it. Its `images` entry is left out, since that promises pages with nothing between.
std::string take_imagej_entries(ImageInfo& info) {
  Geometry& geometry = info.geometry;
  if (geometry.spacing.size() < 2) return {};
  if (!geometry.resolution) {
    geometry.resolution = Resolution::checked(1 / geometry.spacing[0], 1 / geometry.spacing[1], Resolution::Unit::None);
  } else if (geometry.resolution->unit != Resolution::Unit::None) {
    return {};
  }
  const bool imagej_reads_it =
      info.channels.size() == 1 && (size_of(info.dtype) <= 2 || info.dtype == DType::F32) && info.dtype != DType::F16;
  if (!geometry.resolution || !imagej_reads_it) return {};
  const bool is_word =
      !geometry.unit.empty() && std::ranges::all_of(geometry.unit, [](u8 letter) { return std::isalpha(letter) != 0; });
  std::string entries =
      fmt::format("ImageJ=1.11a\nslices={}\nunit={}\n", info.shape.depth, is_word ? geometry.unit : kNoImagejUnit);
  return geometry.spacing.size() > 2 ? entries + fmt::format("spacing={}\n", geometry.spacing[2]) : entries;
}

void describe_image(const Tiff& tiff, ImageInfo info) {
  const std::string imagej = take_imagej_entries(info);
  if (is_float(info.dtype) && info.geometry.georeference != Georeference{})
    TIFFSetField(tiff.get(), TIFFTAG_GDAL_NODATA, "nan");
  tiff.take_geometry(info.geometry);
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, (imagej + Notes::describing(info).text("=")).c_str());
}

void encode_strip(const Image& image, Band run, Compression compression, std::string& strip) {
  if (compression == Compression::None) return interleave(image, run, strip, {.white = true});
  thread_local std::string pixels;
  thread_local std::string differences;
  interleave(image, run, pixels, {.white = true});
  if (!takes_predictor(image.info.dtype)) return deflate_block(pixels, compression, strip);
  const std::size_t pixel = pixel_bytes(image.info);
  const std::size_t size = size_of(image.info.dtype);
  differences.resize(pixels.size());
  subtract(bytes_of(pixels) + pixel, bytes_of(pixels), bytes_of(differences) + pixel,
           static_cast<i64>((pixels.size() - pixel) / size), size);
  for (std::size_t row = 0; row < pixels.size(); row += pixel * image.info.shape.width)
    pixels.copy(&differences[row], pixel, row);
  deflate_block(differences, compression, strip);
}

/// Offsets are 32 bits in a classic TIFF. Deflate can add a little, and each page adds a directory.
bool needs_bigtiff(const ImageInfo& info) {
  constexpr std::size_t kDirectoryBytes = 512;
  return info.shape.pixels() * pixel_bytes(info) + info.shape.depth * (kDirectoryBytes + 8 * info.channels.size()) >
         4'200'000'000;
}

}  // namespace

void write_tiff(Output& output, const Image& image, Compression compression) {
  const ImageInfo& info = image.info;
  const Shape& shape = info.shape;
  const i64 strip_rows = std::min(items_in_band(shape.width * pixel_bytes(info)), shape.height);
  const i64 strips = divide_up(shape.height, strip_rows);
  const Tiff tiff(output, needs_bigtiff(info));
  const auto encode = [&](Band strip, std::string& bytes) {
    const i64 y = strip.first % strips * strip_rows;
    const i64 rows = std::min(strip_rows, shape.height - y);
    encode_strip(image, {(strip.first / strips * shape.height + y) * shape.width, rows * shape.width}, compression,
                 bytes);
  };
  i64 written = 0;
  encode_in_order(shape.depth * strips, 1, encode, [&](std::string_view bytes) {
    if (written % strips == 0) describe_page(tiff, info, compression, strip_rows);
    if (written == 0) describe_image(tiff, info);
    tiff.check(TIFFWriteRawStrip(tiff.get(), written % strips, const_cast<char*>(bytes.data()), std::ssize(bytes)) >=
               0);
    if (++written % strips == 0) tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
  });
}

}  // namespace sumac::io
