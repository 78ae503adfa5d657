#include "sumac/io/formats/tiff/read_page.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "sumac/io/number_text.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {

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

PageDecoder::PageDecoder(const Tiff& tiff, std::string_view nodata)
    : tiff_(tiff), kind_(PageKind::of(tiff)), blocks_(Blocks::of(tiff, kind_)), size_(size_of(kind_.dtype())) {
  TIFF* handle = tiff.get();
  blocks_.require_plausible(kind_.shape);
  if (tiff.field<u32>(TIFFTAG_IMAGEDEPTH) > 1) throw Error("it has tiles in depth, which are not read");
  if (kind_.is_plain()) parse_sample(nodata, kind_.dtype(), &absent_, 0);
  if (kind_.is_palette()) read_palette();
  if (blocks_.is_picture) return;
  const u16 compression = tiff.field<u16>(TIFFTAG_COMPRESSION);
  if (!blocks_.tiled && (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE))
    inflater_ = tiff.field<int>(TIFFTAG_DEFLATE_SUBCODEC);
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

void PageDecoder::read_palette() {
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
  // Some writers pad the last strip. libdeflate then stops short of its end, and libtiff takes that for success.
  if (inflater_)
    TIFFSetField(tiff_.get(), TIFFTAG_DEFLATE_SUBCODEC,
                 rows < blocks_.shape.height ? DEFLATE_SUBCODEC_ZLIB : *inflater_);
  const auto read = blocks_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  tiff_.check(read(tiff_.get(), block, bytes.data(), std::ssize(bytes)) >= rows * row_bytes_);
}

void PageDecoder::read_picture(i64 x, i64 y, const Shape& shape, std::byte* pixels) const {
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
  if (tiff_.field<u16>(TIFFTAG_COMPRESSION) == COMPRESSION_OJPEG || TIFFGetStrileByteCount(tiff_.get(), block) > 0)
    return false;
  if (tiff_.text(TIFFTAG_GDAL_NODATA).empty() && !blocks_.tiled)
    throw Error("strip {} is missing. Copy or export the file again", block);
  for (std::size_t at = 0; at + size_ <= bytes.size(); at += size_) std::memcpy(&bytes[at], &absent_, size_);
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
  const u32 scale = white() / ((1U << kind_.bits) - 1);
  for (i64 x = taken.first; x < taken.end(); ++x, to += size) {
    u32 value = kind_.bits == 16 ? reinterpret_cast<const u16*>(pixels)[x]
                                 : packed_sample(pixels, x * step + (kind_.is_palette() ? 0 : channel), kind_.bits);
    value = kind_.is_palette() ? palette_[channel][value] : value * scale;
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
