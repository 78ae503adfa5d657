// Writes TIFF: a page for each slice, or for each of its channels, in strips that threads compress and libtiff only
// files.
#include <algorithm>

#include "sumac/core/error.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/tiff/tags.hpp"
#include "sumac/io/formats/tiff/write_tags.hpp"

namespace sumac::io {
namespace {

i64 piece_rows(const ImageInfo& info) { return rows_in_piece(info.shape, pixel_bytes(info)); }

/// ImageJ reads labels and selections only from a stack that is not compressed, so there that is the usual choice.
Compression compression_for(TiffFlavour flavour, Compression wanted) {
  return flavour == TiffFlavour::Imagej && wanted == Compression::Fast ? Compression::None : wanted;
}

/// Offsets are 32 bits in a classic TIFF. The header says which kind it is, so this assumes that nothing compresses.
/// Deflate can even add a little, and each page adds a directory.
bool needs_bigtiff(const ImageInfo& info, i64 groups) {
  constexpr u64 kDirectoryBytes = 512;
  constexpr u64 kStripBytes = 24;
  const u64 colours = info.meaning.colours.empty() ? 0 : u64{6} << 8 * std::min<u64>(size_of(info.dtype), 2);
  const u64 page = kDirectoryBytes + colours + kStripBytes * divide_up(info.shape.height, piece_rows(info));
  return info.shape.pixels() * pixel_bytes(info) + info.shape.depth * (groups * page + 8 * info.channels.size()) >
         4'200'000'000;
}

template <TiffFlavour kFlavour>
Pieces tiff_pieces(const ImageInfo& info, Compression compression) {
  // libtiff keeps the place and size of each strip of a page, and the place of each page.
  constexpr u64 kBytesForStrip = 24;
  constexpr u64 kBytesForPage = 160;
  const Shape& shape = info.shape;
  const u64 groups = pages_in_slice(info, kFlavour);
  const i64 rows = piece_rows(info);
  const u64 strip_bytes = rows * shape.width * pixel_bytes(info) / groups;
  const bool deflates = compression_for(kFlavour, compression) != Compression::None;
  const u64 stored_bytes = deflates || groups > 1 ? most_deflated(strip_bytes) : strip_bytes;
  return {.pixels = rows * shape.width,
          .cut = Pieces::Cut::FixedInSlice,
          .is_quick = !deflates,
          .piece_bytes = stored_bytes * (groups > 1 ? groups + 3
                                         : deflates ? 2
                                                    : 1),
          .thread_bytes = deflates ? compressor_bytes(compression) : 0,
          .writer_bytes = Output::kSeekingBytes + (groups > 1 ? Spool::kMostInMemory + stored_bytes : 0) +
                          groups * (divide_up(shape.height, rows) * kBytesForStrip + shape.depth * kBytesForPage)};
}

/// A piece is one strip of each of a slice's pages. libtiff takes one page at a time, so the others' wait in a spool.
/// Without compression, a stack is laid out as ImageJ's description promises: each page is one strip, and they follow
/// each other with all the directories at the end.
class TiffEncoder : public Encoder {
 public:
  TiffEncoder(Output& output, const ImageInfo& info, Compression compression, TiffFlavour flavour)
      : info_(info),
        compression_(compression_for(flavour, compression)),
        flavour_(flavour),
        groups_(pages_in_slice(info, flavour)),
        is_packed_(compression_ == Compression::None && groups_ * info.shape.depth > 1),
        output_(output),
        tiff_(output, needs_bigtiff(info, groups_)),
        next_strip_(output.size()),
        strips_end_(next_strip_ + info.shape.pixels() * pixel_bytes(info)) {}

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    if (groups_ == 1) return encode_strip(pixels, bytes, scratch);
    bytes.clear();
    bytes.reserve(groups_ * (sizeof(u64) + most_deflated(pixels.run.count * size_of(pixels.dtype))));
    std::string strip;
    for (std::byte* plane : pixels.planes) {
      encode_strip({pixels.dtype, pixels.run, {plane}}, strip, scratch);
      append_run(bytes, strip);
    }
  }

  void store(Band piece, std::string_view bytes) override {
    const i64 y = piece.first / info_.shape.width % info_.shape.height;
    if (y == 0) begin_page();
    if (piece.first == 0) describe_image(tiff_, info_, flavour_);
    write_strip(y / piece_rows(info_), groups_ == 1 ? bytes : take_run(bytes));
    for (i64 group = 1; group < groups_; ++group) put_aside(take_run(bytes));
    if (y + piece_rows(info_) < info_.shape.height) return;
    end_page();
    write_waiting_pages();
  }

  void finish() override { tiff_.rename_tag(kStandInForColourMap, TIFFTAG_COLORMAP); }

 private:
  void encode_strip(const Pixels& pixels, std::string& bytes, std::string& scratch) const {
    if (compression_ == Compression::None) return interleave(pixels, bytes, {.white = true});
    interleave(pixels, scratch, {.white = true});
    deflate_block(scratch, compression_, bytes);
  }

  void begin_page() {
    describe_page(tiff_, info_, flavour_, compression_, is_packed_ ? info_.shape.height : piece_rows(info_));
    if (is_packed_) tiff_.pretend_end(next_strip_);
  }

  /// libtiff adds to a strip that is written again.
  void write_strip(i64 number, std::string_view bytes) {
    tiff_.check(TIFFWriteRawStrip(tiff_.get(), is_packed_ ? 0 : number, const_cast<char*>(bytes.data()),
                                  std::ssize(bytes)) >= 0);
    next_strip_ += bytes.size();
  }

  void end_page() {
    if (is_packed_) tiff_.pretend_end(std::max(strips_end_, output_.size()));
    tiff_.check(TIFFWriteDirectory(tiff_.get()) == 1);
  }

  void put_aside(std::string_view strip) {
    waiting_.push_back({waiting_.empty() ? 0 : waiting_.back().end(), std::ssize(strip)});
    spool_.write_at(waiting_.back().first, strip.data(), strip.size());
  }

  void write_waiting_pages() {
    const i64 pages = groups_ - 1;
    std::string strip;
    for (i64 page = 0; page < pages; ++page) {
      begin_page();
      for (i64 i = page; i < std::ssize(waiting_); i += pages) {
        strip.resize(waiting_[i].count);
        spool_.read_at(waiting_[i].first, strip.data(), strip.size());
        write_strip(i / pages, strip);
      }
      end_page();
    }
    waiting_.clear();
  }

  ImageInfo info_;
  Compression compression_;
  TiffFlavour flavour_;
  i64 groups_;
  bool is_packed_;
  Output& output_;
  TiffOutput tiff_;
  /// Where the pages of a packed stack go on, and where they will end.
  u64 next_strip_;
  u64 strips_end_;
  Spool spool_;
  /// The bytes of each strip in the spool.
  std::vector<Band> waiting_;
};

template <TiffFlavour kFlavour>
WriteCodec tiff_codec(const std::vector<DType>& types) {
  return {.pieces = tiff_pieces<kFlavour>,
          .open = [](Output& output, const ImageInfo& info, Compression compression) -> std::unique_ptr<Encoder> {
            return std::make_unique<TiffEncoder>(output, info, compression, kFlavour);
          },
          .types = types,
          .longest_side = 0xffffffff,
          .holds_volumes = true,
          .holds_colour_table = true,
          .objection =
              [](const ImageInfo& info) {
                return std::ssize(info.channels) > 0xffff ? fmt::format("over {} channels", 0xffff) : "";
              }};
}

}  // namespace

const WriteCodec kTiffWriter = tiff_codec<TiffFlavour::Plain>({});
const WriteCodec kImagejWriter = tiff_codec<TiffFlavour::Imagej>({DType::U8, DType::U16, DType::I16, DType::F32});
const WriteCodec kOmeWriter = tiff_codec<TiffFlavour::Ome>(
    {DType::U8, DType::U16, DType::U32, DType::I8, DType::I16, DType::I32, DType::F32, DType::F64});

}  // namespace sumac::io
