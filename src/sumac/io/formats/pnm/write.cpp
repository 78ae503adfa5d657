// Writes binary PGM and PPM, and PFM.
#include <fmt/format.h>

#include <cmath>

#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/pnm/pnm.hpp"
#include "sumac/io/raw_encoder.hpp"

namespace sumac::io {
namespace {

constexpr Packing kPnmPacking = {.big_endian = true, .white = true};

Pieces pnm_pieces(const ImageInfo& info, Compression /*compression*/) { return RawEncoder::pieces(info, kPnmPacking); }

/// It also tells readers the samples' size. A value for missing samples could be above the input's.
i64 maxval_of(const ImageInfo& info) {
  const auto [least, most] = info.dtype == DType::U16 ? std::pair(0x100, 0xffff) : std::pair(1, 0xff);
  const f64 kept = info.dtype == DType::Bool || info.meaning.nodata ? most : kept_scale(info, kMaxval).value_or(most);
  return kept >= least && kept <= most ? static_cast<i64>(kept) : most;
}

std::unique_ptr<Encoder> open_pnm(Output& output, const ImageInfo& info, Compression /*compression*/) {
  const std::string header = fmt::format("P{}\n{} {}\n{}\n", info.channels.size() == 1 ? 5 : 6, info.shape.width,
                                         info.shape.height, maxval_of(info));
  return std::make_unique<RawEncoder>(output, header, kPnmPacking);
}

Pieces pfm_pieces(const ImageInfo& info, Compression /*compression*/) {
  const std::size_t pixel = info.channels.size() * sizeof(f32);
  const i64 pixels = rows_in_piece(info.shape, pixel) * info.shape.width;
  return {.pixels = pixels,
          .piece_bytes = pixels * pixel,

          .writer_bytes = Output::kSeekingBytes};
}

/// The rows run upwards, so the file is filled from its end.
class PfmEncoder : public Encoder {
 public:
  PfmEncoder(Output& output, const ImageInfo& info, Compression /*compression*/)
      : output_(output), width_(info.shape.width), pixel_bytes_(info.channels.size() * sizeof(f32)) {
    output.allow_seeking();
    const std::optional<f64> scale = kept_scale(info, kPfmScale);
    output.write(fmt::format("P{}\n{} {}\n-{}\n", info.channels.size() == 1 ? 'f' : 'F', width_, info.shape.height,
                             scale ? fmt::format("{}", std::abs(*scale)) : "1.0"));
    file_bytes_ = output.size() + info.shape.pixels() * pixel_bytes_;
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& /*scratch*/) const override {
    bytes.resize(piece.count * pixel_bytes_);
    for (Band row{piece.first, width_}; row.first < piece.end(); row.first += width_)
      interleave(pixels.part(row), bytes_of(bytes) + (piece.end() - row.end()) * pixel_bytes_, {.type = DType::F32});
  }

  void store(Band piece, std::string_view bytes) override {
    output_.write_at(file_bytes_ - piece.end() * pixel_bytes_, bytes.data(), bytes.size());
  }

 private:
  Output& output_;
  i64 width_;
  std::size_t pixel_bytes_;
  u64 file_bytes_ = 0;
};

WriteCodec pnm_codec(std::vector<std::size_t> channel_counts) {
  return {.pieces = pnm_pieces,
          .open = open_pnm,
          .types = {DType::U8, DType::U16},
          .channel_counts = std::move(channel_counts)};
}

}  // namespace

const WriteCodec kPgmWriter = pnm_codec({1});
const WriteCodec kPpmWriter = pnm_codec({3});
const WriteCodec kPnmWriter = pnm_codec({1, 3});
const WriteCodec kPfmWriter = {
    .pieces = pfm_pieces,
    .open = open_encoder<PfmEncoder>,
    .types = {DType::F32},
    .channel_counts = {1, 3},
};

}  // namespace sumac::io
