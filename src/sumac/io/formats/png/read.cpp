// Reads PNG. libpng reads every kind of file. Plain rows take a faster path of our own.
#include <png.h>

#include <algorithm>
#include <cstring>

#include "sumac/io/array.hpp"
#include "sumac/io/formats/png/png.hpp"
#include "sumac/io/formats/png/read_chunks.hpp"
#include "sumac/io/formats/png/rows.hpp"
#include "sumac/io/inflate.hpp"
#include "sumac/io/records.hpp"

namespace sumac::io {
namespace {

[[noreturn]] void fail_to_inflate() { fail_as_damaged_png("it does not inflate to the image's size and checksum"); }

/// libpng, having read the header. Its errors are thrown through it.
class LibPng {
 public:
  /// `chunks` verifies the file ahead of it, unless it is null.
  LibPng(const Source& source, CheckedChunks* chunks, bool raw)
      : file_(source.text()), trail_(source), chunks_(chunks), raw_(raw) {
    state_.png = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char* message) { fail_as_damaged_png(message); },
        [](png_structp, const char*) {});
    png_structp png = state_.png;
    png_infop info = state_.info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, this, [](png_structp reader, png_bytep bytes, std::size_t size) {
      static_cast<LibPng*>(png_get_io_ptr(reader))->take(reinterpret_cast<char*>(bytes), size);
    });
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Profiles and text cannot change a sample.
    png_read_info(png, info);
  }

  ImageInfo info() const {
    const i64 channels = (has_palette() ? 3 : png_get_channels(state_.png, state_.info)) + (has_transparency() ? 1 : 0);
    return checked_info({png_get_image_width(state_.png, state_.info), png_get_image_height(state_.png, state_.info)},
                        channels, png_get_bit_depth(state_.png, state_.info) == 16 ? DType::U16 : DType::U8);
  }

  bool is_interlaced() const { return png_get_interlace_type(state_.png, state_.info) != PNG_INTERLACE_NONE; }
  /// Whether the rows, once unfiltered, are the pixels.
  bool has_plain_rows() const {
    return !has_palette() && !has_transparency() && png_get_bit_depth(state_.png, state_.info) >= 8 && !is_interlaced();
  }

  /// Returns how many times each row is to be read.
  int start() const {
    if (raw_)
      png_set_packing(state_.png);
    else
      png_set_expand(state_.png);
    png_set_benign_errors(state_.png, 0);  // A failed Adler checksum counts as one.
    const int passes = png_set_interlace_handling(state_.png);
    png_read_update_info(state_.png, state_.info);
    return passes;
  }

  void read_row(std::byte* row) const { png_read_row(state_.png, reinterpret_cast<png_bytep>(row), nullptr); }

 private:
  struct State {
    png_structp png = nullptr;
    png_infop info = nullptr;

    ~State() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  bool has_palette() const { return !raw_ && png_get_color_type(state_.png, state_.info) == PNG_COLOR_TYPE_PALETTE; }
  bool has_transparency() const { return !raw_ && png_get_valid(state_.png, state_.info, PNG_INFO_tRNS) != 0; }

  void take(char* bytes, std::size_t size) {
    if (size > file_.size() - position_) fail_as_damaged_png("it ends early");
    if (chunks_ != nullptr) chunks_->check_until(position_ + size);
    trail_.reach(file_.substr(position_));
    position_ += file_.copy(bytes, size, position_);
  }

  std::string_view file_;
  std::size_t position_ = 0;
  Trail trail_;
  CheckedChunks* chunks_;
  bool raw_;
  State state_;
};

class LibraryRows : public Records {
 public:
  LibraryRows(const Source& source, bool raw, i64 row_bytes)
      : Records(row_bytes), chunks_(source), png_(source, &chunks_, raw) {
    png_.start();
  }

  void read(std::byte* into, i64 count) override {
    for (i64 y = 0; y < count; ++y) png_.read_row(into + y * size());
  }
  void finish(i64 left) override {
    if (left == 0) chunks_.check_until();
  }

 private:
  CheckedChunks chunks_;
  LibPng png_;
};

Buffer read_interlaced(const Source& source, bool raw, i64 height, i64 row_bytes) {
  CheckedChunks(source).check_until();
  const LibPng png(source, nullptr, raw);
  Buffer rows = Buffer::allocate(height * row_bytes);
  for (int pass = png.start(); pass > 0; --pass) {
    for (i64 y = 0; y < height; ++y) png.read_row(rows.data() + y * row_bytes);
  }
  return rows;
}

void unfilter(const FilteredRows& rows, const u8* above) {
  for (i64 y = 0; y < rows.count; ++y) {
    if (rows.filter(y) > PngFilter::Paeth) fail_as_damaged_png("a row has an unknown filter");
  }
  for (i64 y = 0; y < rows.count; y += kRowsAtOnce)
    unfilter_rows(rows.part(y, std::min(kRowsAtOnce, rows.count - y)), y == 0 ? above : rows.row(y - 1));
}

/// Inflates and unfilters a few rows at a time.
class PlainRows : public Records {
 public:
  /// `image` has no bytes.
  PlainRows(const Source& source, const FilteredRows& image, i64 at_once)
      : Records(image.row_bytes),
        chunks_(source),
        inflater_(Wrapper::Zlib, [this] { return chunks_.next_data(); }),
        memory_(Buffer::allocate(at_once * (image.row_bytes + 1))),
        above_(image.row_bytes),
        rows_{memory_.as<u8>(), 0, image.row_bytes, image.pixel_bytes},
        at_once_(at_once),
        left_(image.count) {}

  void read(std::byte* into, i64 count) override {
    for (i64 y = 0; y < count; ++y) std::memcpy(into + y * size(), next_row(), size());
  }
  void skip(i64 count) override {
    for (i64 y = 0; y < count; ++y) next_row();
  }
  void finish(i64 left) override {
    if (left > 0) return;
    if (!inflater_.finish()) fail_to_inflate();
    chunks_.check_until();
  }

 private:
  const u8* next_row() {
    if (taken_ == rows_.count) {
      if (rows_.count > 0) std::copy_n(rows_.row(rows_.count - 1), size(), above_.begin());
      rows_.count = std::min(at_once_, left_);
      left_ -= rows_.count;
      taken_ = 0;
      if (!inflater_.read(std::span(memory_.data(), rows_.count * (size() + 1)))) fail_to_inflate();
      unfilter(rows_, above_.data());
    }
    return rows_.row(taken_++);
  }

  CheckedChunks chunks_;
  Inflater inflater_;
  Buffer memory_;
  std::vector<u8> above_;
  FilteredRows rows_;
  i64 at_once_;
  i64 left_;
  i64 taken_ = 0;
};

enum class RowKind { Plain, Expanded, Interlaced };

Decoding decode_png(const Source& source, RowKind kind, bool raw, DType dtype, const Request& request) {
  Layout layout = Layout::interleaved(request.whole, request.whole_channels, dtype);
  layout.big_endian = true;
  const i64 height = request.whole.height;
  const i64 row_bytes = layout.steps[1];
  const u64 size = height * row_bytes;
  const u64 resident = Trail::resident_bytes(source);
  constexpr i64 kLibraryRows = 4;
  if (kind == RowKind::Interlaced) {
    return decode_held([=] { return read_interlaced(source, raw, height, row_bytes); },
                       resident + size + kLibraryRows * row_bytes, layout, request);
  }
  if (kind == RowKind::Expanded) {
    const auto open = [=] { return std::make_unique<LibraryRows>(source, raw, row_bytes); };
    return decode_records({open, height, 2 * resident + kLibraryRows * row_bytes}, layout, request);
  }
  const FilteredRows rows{nullptr, height, row_bytes, static_cast<int>(layout.steps[0])};
  const auto affordable = static_cast<i64>(spare_memory(request.max_memory) / row_bytes);
  const i64 at_once = std::clamp<i64>(affordable, 1, std::min(height, round_up(items_in_band(row_bytes), kRowsAtOnce)));
  const auto open = [=] { return std::make_unique<PlainRows>(source, rows, at_once); };
  const u64 working_bytes = resident + DeflateReader::kWorkingBytes + (at_once + 2) * (row_bytes + 1);
  return decode_records({open, height, working_bytes}, layout, request);
}

Decoder open_png(const Source& source, const ReadOptions& options) {
  const std::vector<PngChunk> chunks = survey_chunks(source, options.warn);
  const LibPng png(source, nullptr, options.raw);
  Decoder decoder;
  decoder.info = png.info();
  describe_png(chunks, options.raw, decoder.info);
  if (decoder.info.shape.pixels() / 8 / kBestDeflateRatio > source.bytes.size()) fail_to_inflate();
  const RowKind kind = png.has_plain_rows()  ? RowKind::Plain
                       : png.is_interlaced() ? RowKind::Interlaced
                                             : RowKind::Expanded;
  decoder.start = std::bind_front(decode_png, source, kind, options.raw, decoder.info.dtype);
  return decoder;
}

}  // namespace

const ReadCodec kPngReader = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with(kPngSignature); },
    .open = open_png,
};

}  // namespace sumac::io
