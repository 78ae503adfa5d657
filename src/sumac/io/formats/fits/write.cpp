// Writes FITS: one array, or a table of tiles that threads compress. CFITSIO could do that only on one thread.
#include <fmt/core.h>

#include "sumac/io/array_encoder.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/formats/fits/write_header.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

Packing fits_packing(DType type) { return {.big_endian = true, .flips_sign = FitsType::of(type).zero != 0}; }

std::vector<DType> fits_types() {
  std::vector<DType> types(kAllDTypes.begin(), kAllDTypes.end());
  std::erase(types, DType::F16);
  return types;
}

template <bool kIsGzipped>
ArrayStorage fits_storage(const ImageInfo& info, Compression compression) {
  return {fits_packing(info.dtype), false, kIsGzipped ? std::optional(compression) : std::nullopt, kFitsBlockBytes};
}

template <bool kIsGzipped>
WriteCodec plain_fits_codec() {
  return {
      .pieces = [](const ImageInfo& info,
                   Compression compression) { return array_pieces(info, fits_storage<kIsGzipped>(info, compression)); },
      .open =
          [](Output& output, const ImageInfo& info, Compression compression) {
            FitsHeader header;
            header.add("SIMPLE", "T");
            add_array_cards(header, info, "");
            add_describing_cards(header, info);
            return open_array(output, info, fits_storage<kIsGzipped>(info, compression), header.bytes());
          },
      .types = fits_types(),
      .holds_volumes = true};
}

i64 rows_in_tile(const ImageInfo& info) { return rows_in_piece(info.shape, pixel_bytes(info)); }

Pieces fits_tile_pieces(const ImageInfo& info, Compression compression) {
  const i64 pixels = rows_in_tile(info) * info.shape.width;
  return {.pixels = pixels,
          .cut = Pieces::Cut::FixedInSlice,
          .piece_bytes = 4 * most_deflated(pixels * pixel_bytes(info)),
          .thread_bytes = compressor_bytes(compression),
          .writer_bytes = Output::kSeekingBytes};
}

/// GZIP_2 loses nothing of any type. The table has the size and place of each tile in the heap that follows it.
class FitsTileEncoder : public Encoder {
 public:
  FitsTileEncoder(Output& output, const ImageInfo& info, Compression compression)
      : output_(output),
        info_(info),
        compression_(compression),
        tiles_in_channel_(info.shape.depth * divide_up(info.shape.height, rows_in_tile(info))),
        tiles_(tiles_in_channel_ * std::ssize(info.channels)),
        is_wide_(most_deflated(info.plane_bytes() * info.channels.size()) + tiles_ * most_deflated(0) > INT32_MAX),
        table_(headers().size()) {
    output.allow_seeking();
    output.write(headers());
    const std::string zeros(kFitsBlockBytes, '\0');
    for (u64 left = tiles_ * row_bytes(); left > 0; left -= std::min(left, zeros.size()))
      output.write(zeros.data(), std::min(left, zeros.size()));
  }

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    bytes.clear();
    std::string shuffled;
    for (std::byte* plane : pixels.planes) {
      interleave({pixels.dtype, pixels.run, {plane}}, scratch, fits_packing(pixels.dtype));
      shuffled.resize(scratch.size());
      shuffle_bytes(bytes_of(scratch), bytes_of(shuffled), pixels.run.count, size_of(pixels.dtype));
      deflate_block(shuffled, compression_, scratch, Wrapper::Gzip);
      append_run(bytes, scratch);
    }
  }

  void store(Band /*piece*/, std::string_view bytes) override {
    for (i64 row = stored_++; row < tiles_; row += tiles_in_channel_) {
      const std::string_view tile = take_run(bytes);
      const std::string place = number(tile.size()) + number(heap_bytes_);
      output_.write_at(table_ + row * row_bytes(), place.data(), place.size());
      output_.write(tile);
      heap_bytes_ += tile.size();
      largest_ = std::max(largest_, tile.size());
    }
  }

  void finish() override {
    const auto size = static_cast<i64>(output_.size());
    output_.write(std::string(round_up(size, kFitsBlockBytes) - size, '\0'));
    output_.replace_header(table_, headers());
  }

 private:
  u64 row_bytes() const { return 2 * number(0).size(); }
  std::string number(u64 value) const {
    return (is_wide_ ? big_endian(value >> 32U) : "") + big_endian(static_cast<u32>(value));
  }

  std::string headers() const {
    const FitsHeader primary{
        {fits_card("SIMPLE", "T"), fits_card("BITPIX", "8"), fits_card("NAXIS", "0"), fits_card("EXTEND", "T")}};
    FitsHeader table;
    table.add("XTENSION", "'BINTABLE'");
    table.add("BITPIX", "8");
    table.add("NAXIS", "2");
    table.add("NAXIS1", std::to_string(row_bytes()));
    table.add("NAXIS2", std::to_string(tiles_));
    table.add("PCOUNT", std::to_string(heap_bytes_));
    table.add("GCOUNT", "1");
    table.add("TFIELDS", "1");
    table.add("TTYPE1", "'COMPRESSED_DATA'");
    table.add("TFORM1", fmt::format("'1{}B({})'", is_wide_ ? 'Q' : 'P', largest_));
    table.add("ZIMAGE", "T");
    table.add("ZSIMPLE", "T");
    add_array_cards(table, info_, "Z");
    for (std::size_t axis = 0; axis < fits_axes_for(info_).size(); ++axis)
      table.add(fmt::format("ZTILE{}", axis + 1), std::to_string(axis == 0   ? info_.shape.width
                                                                 : axis == 1 ? rows_in_tile(info_)
                                                                             : 1));
    table.add("ZCMPTYPE", "'GZIP_2  '");
    if (is_float(info_.dtype)) table.add("ZQUANTIZ", "'NONE    '");
    add_describing_cards(table, info_);
    return primary.bytes() + table.bytes();
  }

  Output& output_;
  ImageInfo info_;
  Compression compression_;
  i64 tiles_in_channel_;
  i64 tiles_;
  bool is_wide_;
  i64 stored_ = 0;
  u64 heap_bytes_ = 0;
  u64 largest_ = 0;
  u64 table_;
};

}  // namespace

const WriteCodec kFitsWriter = plain_fits_codec<false>();
const WriteCodec kFitsGzipWriter = plain_fits_codec<true>();
const WriteCodec kFitsTileWriter = {
    .pieces = fits_tile_pieces,
    .open = open_encoder<FitsTileEncoder>,
    .types = fits_types(),
    .holds_volumes = true,
    .objection = [](const ImageInfo& info) -> std::string {
      return is_integer(info.dtype) && size_of(info.dtype) == 8
                 ? "64-bit integers, which CFITSIO does not decode. Write fits or fits.gz"
                 : "";
    }};

}  // namespace sumac::io
