#include "sumac/io/formats/tiff/read_page.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "sumac/io/bytes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// These write all of a block or fail. Others may leave gaps in a damaged one, so they get a cleared one.
constexpr std::array kThoroughCodecs = {COMPRESSION_NONE,    COMPRESSION_LZW,      COMPRESSION_ADOBE_DEFLATE,
                                        COMPRESSION_DEFLATE, COMPRESSION_PACKBITS, COMPRESSION_ZSTD};

/// The width in a WebP header, in each of its three forms.
i64 webp_width(std::string_view header) {
  constexpr u32 kFourteenBits = 0x3fff;
  const std::string_view form = header.substr(12, 4);
  if (form == "VP8X") return little_endian_at(header, 24, 3) + 1;
  return form == "VP8L" ? (little_endian_at(header, 21, 2) & kFourteenBits) + 1
                        : little_endian_at(header, 26, 2) & kFourteenBits;
}

}  // namespace

PageKind PageKind::of(const Tiff& tiff, bool as_stored) {
  PageKind kind{{tiff.field<u32>(TIFFTAG_IMAGEWIDTH), tiff.field<u32>(TIFFTAG_IMAGELENGTH)},
                tiff.field<u16>(TIFFTAG_SAMPLESPERPIXEL),
                tiff.field<u16>(TIFFTAG_BITSPERSAMPLE),
                tiff.field<u16>(TIFFTAG_SAMPLEFORMAT)};
  TIFFGetField(tiff.get(), TIFFTAG_PHOTOMETRIC, &kind.photometric);
  kind.separate_planes = kind.samples > 1 && tiff.field<u16>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  kind.as_stored = as_stored;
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
  if (photometric == PHOTOMETRIC_SEPARATED) throw Error("it is a CMYK TIFF, which is not read. Convert it to RGB");
  const bool known =
      photometric <= PHOTOMETRIC_MASK || photometric == PHOTOMETRIC_YCBCR || photometric == PHOTOMETRIC_CFA;
  if (!known)
    throw Error("it is a Lab, LogLuv or raw TIFF (photometric {}), which is not read. Convert it to RGB", photometric);
  if (is_palette() && samples != 1)
    throw Error("it has a palette with further samples, which is not read. Convert it to RGBA");
  if (is_ycbcr() && bits != 8) throw Error("it has YCbCr of {} bits, which is not read. Convert it to RGB", bits);
}

Blocks Blocks::of(const Tiff& tiff, const PageKind& kind) {
  constexpr std::array kByLines = {COMPRESSION_NONE,      COMPRESSION_LZW,      COMPRESSION_ADOBE_DEFLATE,
                                   COMPRESSION_DEFLATE,   COMPRESSION_PACKBITS, COMPRESSION_ZSTD,
                                   COMPRESSION_LZMA,      COMPRESSION_JPEG,     COMPRESSION_CCITTRLE,
                                   COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4};
  const u16 compression = tiff.field<u16>(TIFFTAG_COMPRESSION);
  Blocks blocks;
  blocks.tiled = TIFFIsTiled(tiff.get()) != 0;
  blocks.shape = blocks.tiled
                     ? Shape{tiff.field<u32>(TIFFTAG_TILEWIDTH), tiff.field<u32>(TIFFTAG_TILELENGTH)}
                     : Shape{kind.shape.width, std::min<i64>(tiff.field<u32>(TIFFTAG_ROWSPERSTRIP), kind.shape.height)};
  blocks.is_compressed = compression != COMPRESSION_NONE;
  blocks.is_reversed = tiff.field<u16>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB;
  blocks.is_picture = kind.is_ycbcr() && (compression != COMPRESSION_JPEG || kind.separate_planes);
  blocks.has_lines = !blocks.tiled && !blocks.is_picture && std::ranges::count(kByLines, compression) > 0;
  blocks.count = blocks.tiled ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  // The picture reader has the stored samples besides its own four.
  const i64 samples = blocks.is_picture ? 4 + kind.samples : kind.has_planes_apart() ? 1 : kind.samples;
  const f64 row_bytes = std::ceil(static_cast<f64>(blocks.shape.width) * static_cast<f64>(samples * kind.bits) / 8);
  blocks.bytes = static_cast<u64>(std::min(row_bytes * static_cast<f64>(blocks.shape.height), 0x1p56));
  return blocks;
}

void Blocks::require_plausible(const Shape& page) const {
  constexpr f64 kLargestOverhang = 0x1p26;
  const f64 pixels = static_cast<f64>(shape.width) * static_cast<f64>(shape.height);
  if (pixels == 0 || pixels / 4 > static_cast<f64>(page.pixels()) + kLargestOverhang)
    throw Error("the header is damaged: its tiles are {}", to_string(shape));
}

std::vector<TableColour> colour_table_of(const Tiff& tiff, const PageKind& kind) {
  std::array<u16*, 3> maps{};
  tiff.check(kind.bits <= 16 && TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 1);
  std::vector<TableColour> colours(std::size_t{1} << kind.bits, {0, 0, 0, 0xffff});
  // Some writers leave 8-bit colours in the map's 16-bit entries.
  const bool is_narrow =
      std::ranges::all_of(maps, [&](const u16* map) { return *std::max_element(map, map + colours.size()) < 256; });
  for (std::size_t c = 0; c < maps.size(); ++c) {
    for (std::size_t i = 0; i < colours.size(); ++i) colours[i][c] = maps[c][i] * (is_narrow ? 257 : 1);
  }
  return colours;
}

PageDecoder::PageDecoder(const Tiff& tiff, bool as_stored, std::string_view nodata)
    : tiff_(tiff),
      kind_(PageKind::of(tiff, as_stored)),
      blocks_(Blocks::of(tiff, kind_)),
      size_(size_of(kind_.dtype())),
      compression_(tiff.field<u16>(TIFFTAG_COMPRESSION)) {
  TIFF* handle = tiff.get();
  blocks_.require_plausible(kind_.shape);
  if (tiff.field<u32>(TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("its tiles are several slices thick, which is not read. Save it as a stack of pages");
  parse_sample(nodata, kind_.dtype(), &absent_, 0);
  if (kind_.is_palette()) palette_ = colour_table_of(tiff, kind_);
  if (blocks_.is_picture) return;
  has_libdeflate_ = (compression_ == COMPRESSION_ADOBE_DEFLATE || compression_ == COMPRESSION_DEFLATE) &&
                    tiff.field<int>(TIFFTAG_DEFLATE_SUBCODEC) == DEFLATE_SUBCODEC_LIBDEFLATE;
  if (kind_.is_ycbcr()) TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  const i64 block_bytes = blocks_.tiled ? TIFFTileSize(handle) : TIFFStripSize(handle);
  row_bytes_ = blocks_.tiled ? TIFFTileRowSize(handle) : TIFFScanlineSize(handle);
  tiff.check(block_bytes > 0 && row_bytes_ > 0 && block_bytes / row_bytes_ == blocks_.shape.height &&
             row_bytes_ >= blocks_.shape.width * samples_in_block() * kind_.bits / 8);
}

u32 PageDecoder::block_at(i64 x, i64 y, i64 plane) const {
  return blocks_.tiled ? TIFFComputeTile(tiff_.get(), x, y, 0, plane) : TIFFComputeStrip(tiff_.get(), y, plane);
}

std::byte* PageDecoder::scratch(i64 bytes) {
  if (std::cmp_less(scratch_.size(), bytes)) scratch_ = Buffer::allocate(bytes);
  return scratch_.data();
}

void PageDecoder::decode_blocks(const PageTarget& target, i64 share, i64 shares) {
  const Band columns = blocks_.across(target.box);
  const Band rows = blocks_.down(target.box);
  const i64 count = columns.count * rows.count;
  for (i64 block = count * share / shares; block < count * (share + 1) / shares; ++block) {
    decode_block(target, (columns.first + block % columns.count) * blocks_.shape.width,
                 (rows.first + block / columns.count) * blocks_.shape.height);
  }
}

void PageDecoder::decode_block(const PageTarget& target, i64 x, i64 y) {
  const Box& box = target.box;
  const Shape inside{std::min(blocks_.shape.width, kind_.shape.width - x),
                     std::min(blocks_.shape.height, kind_.shape.height - y)};
  const Band rows =
      Band::between(std::max(y, box.corner[1]), std::min(y + inside.height, box.corner[1] + box.shape.height));
  const bool is_run_of_plane = !blocks_.tiled && kind_.is_plain() && samples_in_block() == 1 &&
                               box.shape.width == inside.width && rows.count == inside.height;
  if (is_run_of_plane) {
    return read_block(block_at(x, y, target.plane),
                      std::span(target.planes[0] + (y - box.corner[1]) * row_bytes_, rows.count * row_bytes_),
                      rows.count);
  }
  const i64 pitch = blocks_.is_picture ? inside.width * i64{sizeof(u32)} : row_bytes_;
  const std::span bytes(scratch(pitch * blocks_.shape.height), pitch * blocks_.shape.height);
  if (blocks_.is_picture) {
    read_picture(x, y, inside, bytes.data());
  } else {
    read_block(block_at(x, y, target.plane), bytes, inside.height);
  }
  for (i64 row = rows.first; row < rows.end(); ++row) store(target, row, {x, inside.width}, &bytes[(row - y) * pitch]);
}

void PageDecoder::read_block(u32 block, std::span<std::byte> bytes, i64 rows) const {
  if (fill_if_absent(block, bytes)) return;
  if (compression_ == COMPRESSION_WEBP) {
    // libtiff does not check this, and leaves the rest of each row unwritten.
    std::string header(30, '\0');
    tiff_.check((blocks_.tiled ? TIFFReadRawTile : TIFFReadRawStrip)(tiff_.get(), block, header.data(),
                                                                     std::ssize(header)) > 0);
    if (webp_width(header) < blocks_.shape.width)
      throw Error("the WebP in block {} is narrower than the block. Copy or export the file again", block);
  }
  // Some writers pad the last strip, which takes zlib.
  if (has_libdeflate_ && (blocks_.tiled || rows == blocks_.shape.height) && inflate_at_once(block, bytes)) return;
  if (has_libdeflate_) TIFFSetField(tiff_.get(), TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
  if (std::ranges::count(kThoroughCodecs, compression_) == 0) std::ranges::fill(bytes, std::byte{});
  const auto read = blocks_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  tiff_.check(read(tiff_.get(), block, bytes.data(), std::ssize(bytes)) >= rows * row_bytes_);
}

/// Where a stream holds more than its block, libdeflate stops short of the block's end, and libtiff takes that for
/// success. So this marks the last byte, and gives false if the mark is still there, whether for that or by chance.
bool PageDecoder::inflate_at_once(u32 block, std::span<std::byte> bytes) const {
  constexpr u8 kMark = 0xa7;
  if (blocks_.shape.width == 1) return false;
  bytes.back() = std::byte{kMark};
  TIFFSetField(tiff_.get(), TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_LIBDEFLATE);
  const auto read = blocks_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  tiff_.check(read(tiff_.get(), block, bytes.data(), std::ssize(bytes)) == std::ssize(bytes));

  // libtiff has since undone the byte order and the predictor.
  const std::size_t size = kind_.is_packed() ? 1 : kind_.bits / 8;
  const auto sample_before_end = [&](std::size_t distance) {
    u64 sample = 0;
    std::memcpy(&sample, bytes.last(distance * size).data(), size);
    return sample;
  };
  const u16 predictor = tiff_.field<u16>(TIFFTAG_PREDICTOR);
  const u64 last = sample_before_end(1) - (predictor > PREDICTOR_NONE ? sample_before_end(1 + samples_in_block()) : 0);
  const bool ends_low = predictor == PREDICTOR_FLOATINGPOINT || TIFFIsBigEndian(tiff_.get()) != 0;
  return static_cast<u8>(ends_low ? last : last >> 8 * (size - 1)) != kMark;
}

void PageDecoder::read_picture(i64 x, i64 y, const Shape& shape, std::byte* pixels) const {
  std::fill_n(pixels, shape.pixels() * sizeof(u32), std::byte{});
  TIFFRGBAImage picture{};
  std::array<char, 1024> cause{};
  if (TIFFRGBAImageBegin(&picture, tiff_.get(), 1, cause.data()) == 0)
    throw Error("its YCbCr is of a rare kind ({}). Convert it to RGB", cause.data());
  picture.req_orientation = picture.orientation;
  picture.col_offset = static_cast<int>(x);
  picture.row_offset = static_cast<int>(y);
  const bool succeeded = TIFFRGBAImageGet(&picture, reinterpret_cast<u32*>(pixels), shape.width, shape.height) == 1;
  TIFFRGBAImageEnd(&picture);
  tiff_.check(succeeded);
}

/// GDAL leaves out blocks that hold no data.
bool PageDecoder::fill_if_absent(u32 block, std::span<std::byte> bytes) const {
  if (compression_ == COMPRESSION_OJPEG || TIFFGetStrileByteCount(tiff_.get(), block) > 0) return false;
  if (!kind_.is_packed()) {
    for (std::size_t at = 0; at + size_ <= bytes.size(); at += size_) std::memcpy(&bytes[at], &absent_, size_);
    return true;
  }
  std::ranges::fill(bytes, std::byte{});
  for (i64 bit = 0; absent_ != 0 && bit < 8 * std::ssize(bytes); ++bit) {
    const i64 place = kind_.bits - 1 - bit % (8 * row_bytes_) % kind_.bits;
    bytes[bit / 8] |= static_cast<std::byte>((absent_ >> place & 1U) << (7 - bit % 8));
  }
  return true;
}

void PageDecoder::decode_lines(const PageTarget& target) {
  const Band rows{target.box.corner[1], target.box.shape.height};
  const i64 strip_start = rows.first - rows.first % blocks_.shape.height;
  line_plane_ = target.plane;
  if (next_line_ < strip_start) finish_strip();
  if (next_line_ < strip_start || next_line_ > rows.first) next_line_ = strip_start;
  if (!blocks_.is_compressed) next_line_ = rows.first;
  while (next_line_ < rows.end()) {
    const i64 y = next_line_;
    read_line();
    if (y >= rows.first) store(target, y, {0, kind_.shape.width}, scratch_.data());
  }
  release_strip();
}

void PageDecoder::finish_strip() {
  if (!blocks_.is_compressed) return;
  while (next_line_ % blocks_.shape.height != 0 && next_line_ < kind_.shape.height) read_line();
  release_strip();
}

void PageDecoder::read_line() {
  const std::span line(scratch(row_bytes_), row_bytes_);
  if (std::ranges::count(kThoroughCodecs, compression_) == 0) std::ranges::fill(line, std::byte{});
  if (!fill_if_absent(block_at(0, next_line_, line_plane_), line))
    tiff_.check(TIFFReadScanline(tiff_.get(), line.data(), next_line_, line_plane_) == 1);
  ++next_line_;
  // libtiff does not tell how far it has read, but that is hardly further than it has decoded.
  constexpr i64 kMostUnreleased = 4 << 20;
  unreleased_ += row_bytes_;
  if (unreleased_ >= kMostUnreleased || next_line_ % blocks_.shape.height == 0) release_strip();
}

void PageDecoder::release_strip() {
  if (std::exchange(unreleased_, 0) == 0) return;
  const Source& source = tiff_.source();
  const u32 strip = block_at(0, next_line_ - 1, line_plane_);
  const u64 offset = std::min<u64>(TIFFGetStrileOffset(tiff_.get(), strip), source.bytes.size());
  source.release(source.text().substr(offset, TIFFGetStrileByteCount(tiff_.get(), strip)));
}

/// Stores what the box takes of some columns of row `y`.
void PageDecoder::store(const PageTarget& target, i64 y, Band columns, const std::byte* pixels) {
  const Box& box = target.box;
  const i64 x = std::max(columns.first, box.corner[0]);
  const Band taken{x - columns.first, std::min(columns.end(), box.corner[0] + box.shape.width) - x};
  runs_ = target.planes;
  for (std::byte*& run : runs_) {
    if (run != nullptr) run += ((y - box.corner[1]) * box.shape.width + x - box.corner[0]) * size_;
  }
  const bool whole_pixels =
      !kind_.is_palette() && !kind_.is_packed() && !blocks_.is_picture && std::ranges::count(runs_, nullptr) == 0;
  if (whole_pixels) split_pixels(pixels + taken.first * runs_.size() * size_, runs_, taken.count, size_);
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    if (runs_[i] != nullptr && !whole_pixels) store_channel(pixels, static_cast<i64>(i), taken, runs_[i]);
  }
  if (kind_.is_inverted() && target.plane == 0 && runs_[0] != nullptr) invert(runs_[0], taken.count);
}

void PageDecoder::store_channel(const std::byte* pixels, i64 channel, Band taken, std::byte* to) const {
  const auto size = static_cast<i64>(size_);
  const i64 step = blocks_.is_picture ? i64{sizeof(u32)} : samples_in_block();
  if (!kind_.is_palette() && !kind_.is_packed())
    return copy_samples(pixels + (taken.first * step + channel) * size, step * size, to, size, taken.count, size_);
  const u32 scale = kind_.as_stored ? 1 : white() / ((1U << kind_.bits) - 1);
  for (i64 x = taken.first; x < taken.end(); ++x, to += size) {
    u32 value = kind_.bits == 16 ? reinterpret_cast<const u16*>(pixels)[x]
                                 : packed_sample(pixels, x * step + (kind_.is_palette() ? 0 : channel), kind_.bits);
    value = kind_.is_palette() ? palette_[value][channel] >> 8U : value * scale;
    to[0] = static_cast<std::byte>(value);
    if (size == 2) to[1] = static_cast<std::byte>(value >> 8U);
  }
}

/// Of samples of up to 16 bits, once read. Those of 1, 2 and 4 bits are scaled to fill a byte.
u32 PageDecoder::white() const { return 8 % kind_.bits == 0 ? 255 : (1U << kind_.bits) - 1; }

void PageDecoder::invert(std::byte* samples, i64 count) const {
  const u32 mask = kind_.is_packed() ? white() : 0xffff;
  for (std::size_t i = 0; i < count * size_; ++i)
    samples[i] ^= static_cast<std::byte>(size_ == 2 && i % 2 == 1 ? mask >> 8U : mask);
}

}  // namespace sumac::io
