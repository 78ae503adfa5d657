#include "sumac/io/formats/tiff_page.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "sumac/io/number_text.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// Decodes strips and tiles of the current page into planes.
class PageDecoder {
 public:
  PageDecoder(const Tiff& tiff, std::vector<std::byte*> planes, std::string_view nodata)
      : tiff_(tiff),
        kind_(PageKind::of(tiff)),
        planes_(std::move(planes)),
        size_(size_of(kind_.dtype())),
        tiled_(TIFFIsTiled(tiff.get()) != 0) {
    block_.width = tiled_ ? tiff.field<u32>(TIFFTAG_TILEWIDTH) : kind_.shape.width;
    block_.height = tiled_ ? tiff.field<u32>(TIFFTAG_TILELENGTH)
                           : std::min<i64>(tiff.field<u32>(TIFFTAG_ROWSPERSTRIP), kind_.shape.height);
    if (kind_.is_plain()) parse_sample(nodata, kind_.dtype(), &absent_, 0);
    if (kind_.is_palette()) read_palette();
  }

  void decode(i64 part, i64 parts) {
    TIFF* handle = tiff_.get();
    if (kind_.is_ycbcr()) {
      if (tiff_.field<u16>(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG || kind_.separate_planes)
        return part == 0 ? decode_as_picture() : void();
      TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    const i64 blocks = tiled_ ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    const i64 block_bytes = tiled_ ? TIFFTileSize(handle) : TIFFStripSize(handle);
    row_bytes_ = tiled_ ? TIFFTileRowSize(handle) : TIFFScanlineSize(handle);
    tiff_.check(block_bytes > 0 && row_bytes_ > 0 && block_bytes / row_bytes_ == block_.height &&
                row_bytes_ >= block_.width * samples_in_block() * kind_.bits / 8);
    constexpr i64 kLargestOverhang = i64{1} << 26U;
    if (block_.pixels() / 4 > kind_.shape.pixels() + kLargestOverhang)
      throw Error("the header is damaged: its tiles are {}", to_string(block_));
    const Buffer bytes = Buffer::allocate(block_bytes);
    for (i64 block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) decode_block(block, bytes);
  }

 private:
  i64 samples_in_block() const { return kind_.separate_planes ? 1 : kind_.samples; }

  void read_palette() {
    std::array<u16*, 3> maps{};
    tiff_.check(TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 1);
    const std::size_t entries = std::size_t{1} << kind_.bits;
    // Some writers leave 8-bit colours in the map's 16-bit entries.
    const bool is_narrow =
        std::ranges::all_of(maps, [&](const u16* map) { return *std::max_element(map, map + entries) < 256; });
    for (std::size_t c = 0; c < maps.size(); ++c) {
      for (std::size_t i = 0; i < entries; ++i) palette_[c].push_back(is_narrow ? maps[c][i] : maps[c][i] >> 8U);
    }
  }

  void decode_block(i64 block, const Buffer& bytes) const {
    const i64 across = divide_up(kind_.shape.width, block_.width);
    const i64 in_plane = across * divide_up(kind_.shape.height, block_.height);
    const i64 first_sample = block / in_plane;
    if (first_sample >= (kind_.separate_planes ? kind_.samples : 1))
      throw Error("it has tiles in depth, which are not read");
    if (kind_.separate_planes && planes_[first_sample] == nullptr) return;
    const i64 x = block % across * block_.width;
    const i64 y = block % in_plane / across * block_.height;
    const i64 rows = std::min(block_.height, kind_.shape.height - y);
    if (tiff_.field<u16>(TIFFTAG_COMPRESSION) != COMPRESSION_OJPEG && TIFFGetStrileByteCount(tiff_.get(), block) == 0) {
      // GDAL leaves out blocks that hold no data.
      if (tiff_.text(TIFFTAG_GDAL_NODATA).empty() && !tiled_)
        throw Error("strip {} is missing. Copy or export the file again", block);
      for (std::size_t at = 0; at + size_ <= bytes.size(); at += size_) std::memcpy(bytes.data() + at, &absent_, size_);
    } else {
      const auto read = tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      tiff_.check(read(tiff_.get(), block, bytes.data(), static_cast<tmsize_t>(bytes.size())) >= rows * row_bytes_);
    }
    const i64 width = std::min(block_.width, kind_.shape.width - x);
    for (i64 row = 0; row < rows; ++row) {
      store_run(bytes.data() + row * row_bytes_, first_sample, {(y + row) * kind_.shape.width + x, width});
    }
  }

  void store_run(const std::byte* pixels, i64 first_sample, Band run) const {
    std::vector<std::byte*> runs(kind_.is_palette() ? 3 : samples_in_block());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (std::byte* plane = planes_[first_sample + i]) runs[i] = plane + run.first * size_;
    }
    const bool whole_pixels = !kind_.is_palette() && !kind_.is_packed() && std::ranges::count(runs, nullptr) == 0;
    if (whole_pixels) split_pixels(pixels, runs, run.count, size_);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i] != nullptr && !whole_pixels) store_channel(pixels, static_cast<i64>(i), runs[i], run.count);
    }
    if (kind_.is_inverted() && first_sample == 0 && runs[0] != nullptr) invert(runs[0], run.count);
  }

  void store_channel(const std::byte* pixels, i64 channel, std::byte* to, i64 count) const {
    const auto size = static_cast<i64>(size_);
    const i64 step = samples_in_block();
    if (!kind_.is_palette() && !kind_.is_packed())
      return copy_samples(pixels + channel * size, step * size, to, size, count, size_);
    const u32 scale = white() / ((1U << kind_.bits) - 1);
    for (i64 x = 0; x < count; ++x) {
      u32 value = kind_.bits == 16 ? reinterpret_cast<const u16*>(pixels)[x]
                                   : packed_sample(pixels, x * step + (kind_.is_palette() ? 0 : channel), kind_.bits);
      value = kind_.is_palette() ? palette_[channel][value] : value * scale;
      to[x * size] = static_cast<std::byte>(value);
      if (size == 2) to[x * size + 1] = static_cast<std::byte>(value >> 8U);
    }
  }

  /// Of samples of up to 16 bits, once read. Those of 1, 2 and 4 bits are scaled to fill a byte.
  u32 white() const { return 8 % kind_.bits == 0 ? 255 : (1U << kind_.bits) - 1; }

  void invert(std::byte* samples, i64 count) const {
    const u32 mask = kind_.is_packed() ? white() : 0xffff;
    for (std::size_t i = 0; i < count * size_; ++i)
      samples[i] ^= static_cast<std::byte>(size_ == 2 && i % 2 == 1 ? mask >> 8U : mask);
  }

  /// Subsampled YCbCr outside JPEG, which only libtiff's picture reader converts.
  void decode_as_picture() const {
    const Buffer pixels = Buffer::allocate(kind_.shape.pixels() * sizeof(u32));
    tiff_.check(TIFFReadRGBAImageOriented(tiff_.get(), kind_.shape.width, kind_.shape.height, pixels.as<u32>(),
                                          tiff_.field<u16>(TIFFTAG_ORIENTATION), 1) == 1);
    for (std::size_t c = 0; c < planes_.size(); ++c) {
      if (planes_[c] != nullptr) copy_samples(pixels.data() + c, sizeof(u32), planes_[c], 1, kind_.shape.pixels(), 1);
    }
  }

  const Tiff& tiff_;
  PageKind kind_;
  std::vector<std::byte*> planes_;
  std::size_t size_;
  bool tiled_;
  Shape block_;
  i64 row_bytes_ = 0;
  u64 absent_ = 0;
  std::array<std::vector<u8>, 3> palette_;
};

}  // namespace

PageKind PageKind::of(const Tiff& tiff) {
  PageKind kind{{tiff.field<u32>(TIFFTAG_IMAGEWIDTH), tiff.field<u32>(TIFFTAG_IMAGELENGTH)},
                tiff.field<u16>(TIFFTAG_SAMPLESPERPIXEL),
                tiff.field<u16>(TIFFTAG_BITSPERSAMPLE),
                tiff.field<u16>(TIFFTAG_SAMPLEFORMAT)};
  TIFFGetField(tiff.get(), TIFFTAG_PHOTOMETRIC, &kind.photometric);
  kind.separate_planes = kind.samples > 1 && tiff.field<u16>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  return kind;
}

DType PageKind::dtype() const {
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  if (is_unsigned && bits <= 16) return bits <= 8 || is_palette() ? DType::U8 : DType::U16;
  const char* kind = is_unsigned                     ? "u"
                     : format == SAMPLEFORMAT_INT    ? "i"
                     : format == SAMPLEFORMAT_IEEEFP ? "f"
                                                     : "complex ";
  const std::optional<DType> type = parse_dtype(kind + std::to_string(bits));
  if (!type || is_palette())
    throw Error("its samples are {}{}, which are not read. Save them as 8, 16, 32 or 64 bits", kind, bits);
  return *type;
}

void PageKind::require_single_reading() const {
  if (photometric == PHOTOMETRIC_SEPARATED)
    throw Error("it is a CMYK TIFF, which has no single reading. Convert it to RGB");
  const bool known =
      photometric <= PHOTOMETRIC_MASK || photometric == PHOTOMETRIC_YCBCR || photometric == PHOTOMETRIC_CFA;
  if (!known)
    throw Error("it is a Lab, LogLuv or raw TIFF (photometric {}), which has no single reading. Convert it to RGB",
                photometric);
  if (is_palette() && samples != 1)
    throw Error("it has a palette with further samples, which is not read. Convert it to RGBA");
  if (is_ycbcr() && bits != 8) throw Error("it has YCbCr of {} bits, which is not read. Convert it to RGB", bits);
}

void decode_page(const Tiff& tiff, std::vector<std::byte*> planes, std::string_view nodata, i64 part, i64 parts) {
  PageDecoder(tiff, std::move(planes), nodata).decode(part, parts);
}

}  // namespace sumac::io
