// Writes TIFF: one page a slice, in strips that threads compress and libtiff only files.
#include <algorithm>
#include <cctype>

#include "sumac/core/error.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/tiff/tags.hpp"
#include "sumac/io/formats/tiff/write_handle.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// Sets the tags for resolution, orientation and georeference, and takes those out of `geometry`.
void take_geometry(TIFF* tiff, Geometry& geometry) {
  if (const std::optional<Resolution> resolution = std::exchange(geometry.resolution, {})) {
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, resolution->x);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, resolution->y);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, static_cast<int>(resolution->unit));
  }
  if (const std::optional<int> orientation = std::exchange(geometry.orientation, {}))
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, *orientation);
  const Georeference place = std::exchange(geometry.georeference, {});
  for (const auto& [tag, member] : kGeoNumberTags) {
    if (!(place.*member).empty())
      TIFFSetField(tiff, tag, static_cast<u32>((place.*member).size()), (place.*member).data());
  }
  std::vector<u16> keys(place.keys.size());
  std::ranges::transform(place.keys, keys.begin(),
                         [](f64 key) { return key >= 0 && key <= 0xffff ? static_cast<u16>(key) : u16{0}; });
  if (!keys.empty()) TIFFSetField(tiff, kGeoKeysTag, static_cast<u32>(keys.size()), keys.data());
  if (!place.key_text.empty()) TIFFSetField(tiff, kGeoTextTag, place.key_text.c_str());
}

/// Differences from the left help integers. The predictors for floats and 64 bits are left out: many readers lack them.
bool takes_predictor(DType type) { return is_integer(type) && size_of(type) <= 4; }

void describe_page(const TiffOutput& tiff, const ImageInfo& info, Compression compression, i64 strip_rows) {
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

void describe_image(const TiffOutput& tiff, ImageInfo info) {
  const std::string imagej = take_imagej_entries(info);
  if (is_float(info.dtype) && info.geometry.georeference != Georeference{})
    TIFFSetField(tiff.get(), TIFFTAG_GDAL_NODATA, "nan");
  take_geometry(tiff.get(), info.geometry);
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, (imagej + Notes::describing(info).text("=")).c_str());
}

/// Offsets are 32 bits in a classic TIFF. The header says which kind it is, so this assumes that nothing compresses.
/// Deflate can even add a little, and each page adds a directory.
bool needs_bigtiff(const ImageInfo& info) {
  constexpr std::size_t kDirectoryBytes = 512;
  return info.shape.pixels() * pixel_bytes(info) + info.shape.depth * (kDirectoryBytes + 8 * info.channels.size()) >
         4'200'000'000;
}

Pieces tiff_pieces(const ImageInfo& info, Compression compression) {
  // libtiff keeps the place and size of each strip of a page, and the place of each page.
  constexpr u64 kBytesForStrip = 24;
  constexpr u64 kBytesForPage = 160;
  const Shape& shape = info.shape;
  const i64 rows = rows_in_piece(shape, pixel_bytes(info));
  const u64 strip_bytes = rows * shape.width * pixel_bytes(info);
  const bool deflates = compression != Compression::None;
  return {.pixels = rows * shape.width,
          .cut = Pieces::Cut::FixedInSlice,
          .is_quick = !deflates,
          .piece_bytes = deflates ? 2 * most_deflated(strip_bytes) : strip_bytes,
          .thread_bytes = deflates ? compressor_bytes(compression) : 0,
          .writer_bytes =
              Output::kSeekingBytes + divide_up(shape.height, rows) * kBytesForStrip + shape.depth * kBytesForPage};
}

class TiffEncoder : public Encoder {
 public:
  TiffEncoder(Output& output, const ImageInfo& info, Compression compression)
      : info_(info), compression_(compression), tiff_(output, needs_bigtiff(info)) {}

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    if (compression_ == Compression::None) return interleave(pixels, bytes, {.white = true});
    if (takes_predictor(info_.dtype)) {
      bytes.reserve(most_deflated(pixels.run.count * pixel_bytes(info_)));
      interleave(pixels, bytes);
      predict(bytes, scratch);
    } else {
      interleave(pixels, scratch, {.white = true});
    }
    deflate_block(scratch, compression_, bytes);
  }

  void store(Band piece, std::string_view bytes) override {
    const Shape& shape = info_.shape;
    const i64 strip_rows = rows_in_piece(shape, pixel_bytes(info_));
    const i64 y = piece.first / shape.width % shape.height;
    if (y == 0) describe_page(tiff_, info_, compression_, strip_rows);
    if (piece.first == 0) describe_image(tiff_, info_);
    tiff_.check(TIFFWriteRawStrip(tiff_.get(), y / strip_rows, const_cast<char*>(bytes.data()), std::ssize(bytes)) >=
                0);
    if (y + strip_rows >= shape.height) tiff_.check(TIFFWriteDirectory(tiff_.get()) == 1);
  }

 private:
  void predict(std::string& pixels, std::string& differences) const {
    const std::size_t pixel = pixel_bytes(info_);
    const std::size_t size = size_of(info_.dtype);
    differences.resize(pixels.size());
    subtract(bytes_of(pixels) + pixel, bytes_of(pixels), bytes_of(differences) + pixel,
             static_cast<i64>((pixels.size() - pixel) / size), size);
    for (std::size_t row = 0; row < pixels.size(); row += pixel * info_.shape.width)
      pixels.copy(&differences[row], pixel, row);
  }

  ImageInfo info_;
  Compression compression_;
  TiffOutput tiff_;
};

}  // namespace

const WriteCodec kTiffWriter = {
    .pieces = tiff_pieces,
    .open = open_encoder<TiffEncoder>,
    .longest_side = 0xffffffff,
    .holds_volumes = true,
    .objection =
        [](const ImageInfo& info) {
          return std::ssize(info.channels) > 0xffff ? fmt::format("over {} channels", 0xffff) : "";
        },
};

}  // namespace sumac::io
