#include "sumac/io/piece_writer.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "sumac/io/encode_queue.hpp"

namespace sumac::io {
namespace {

/// The pixels that a piece of a fixed place may need copied.
i64 held_pixels(const ImageInfo& info, const Pieces& pieces) {
  if (pieces.cut == Pieces::Cut::Anywhere) return 0;
  return std::min(pieces.pixels + pieces.overlap, info.shape.pixels());
}

u64 bytes_for_piece(const ImageInfo& info, const Pieces& pieces) {
  return held_pixels(info, pieces) * pixel_bytes(info) + pieces.piece_bytes;
}

u64 spooled_in_memory(const Pieces& pieces, u64 max_memory) {
  return pieces.spooled_bytes <= max_memory / 2 ? pieces.spooled_bytes : 0;
}

i64 pieces_at_once(const ImageInfo& info, const Pieces& pieces, u64 max_memory) {
  if (thread_count() == 1) return 1;
  const u64 room = max_memory - std::min(max_memory, pieces.writer_bytes + spooled_in_memory(pieces, max_memory));
  const u64 fitting = room / std::max<u64>(1, bytes_for_piece(info, pieces) + pieces.thread_bytes);
  const i64 useful = std::min(2 * i64{thread_count()}, divide_up(info.shape.pixels(), pieces.pixels));
  return static_cast<i64>(std::clamp<u64>(fitting, 1, useful));
}

class PieceWriter : public ImageWriter {
 public:
  PieceWriter(std::unique_ptr<Encoder> encoder, const ImageInfo& info, const Pieces& pieces, u64 max_memory)
      : encoder_(std::move(encoder)),
        info_(info),
        pieces_(pieces),
        copies_(pieces_at_once(info, pieces, max_memory)),
        queue_(std::ssize(copies_)) {
    if (spooled_in_memory(pieces, max_memory) > 0) encoder_->keep_in_memory();
  }

  void write(Band layers, std::span<const Buffer> planes) override {
    const Band run = info_.shape.pixels_in(layers);
    const auto is_short = [&](const Buffer& plane) { return plane.size() < run.count * size_of(info_.dtype); };
    if (failed_ || run.first != received_ || run.count < 1 || run.end() > info_.shape.pixels() ||
        planes.size() != info_.channels.size() || std::ranges::any_of(planes, is_short)) {
      throw std::logic_error("a writer was handed a band that is not its next");
    }
    Pixels band{info_.dtype, run, {}};
    for (const Buffer& plane : planes) band.planes.push_back(plane.data());
    try {
      take(band);
    } catch (...) {
      failed_ = true;
      queue_.cancel();  // Jobs may be reading the caller's planes.
      throw;
    }
    received_ = run.end();
  }

  void finish() override {
    if (received_ != info_.shape.pixels()) throw std::logic_error("a writer was finished before its last band");
    encoder_->finish();
  }

 private:
  void take(const Pixels& band) {
    if (pieces_.verbatim) {
      return encoder_->store(band.run,
                             {reinterpret_cast<const char*>(band.planes[0]), band.run.count * size_of(band.dtype)});
    }
    i64 awaited = 0;
    while (next_ < info_.shape.pixels()) {
      const Band piece = next_piece(band.run);
      const Band needed = Band::between(std::max<i64>(0, piece.first - pieces_.overlap), piece.end());
      if (needed.first >= band.run.end()) break;
      if (is_worth_awaiting(needed, band.run)) {
        add(piece, band.part(needed));
        awaited = queue_.added();
        continue;
      }
      Pixels copy = copy_from(band, needed);
      if (needed.end() > band.run.end()) break;
      add(piece, std::move(copy));
    }
    queue_.store_first(next_ == info_.shape.pixels() ? queue_.added() : awaited);
  }

  Band next_piece(Band band) const {
    const i64 slice = info_.shape.width * info_.shape.height;
    i64 limit = info_.shape.pixels();
    if (pieces_.cut == Pieces::Cut::Anywhere) limit = band.end();
    if (pieces_.cut == Pieces::Cut::FixedInSlice) limit = round_up(next_ + 1, slice);
    return Band::between(next_, std::min(next_ + pieces_.pixels, limit));
  }

  /// A piece is encoded from the caller's planes if write() would wait for it anyway. The last pieces of a band are
  /// copied instead, so that threads have work while the next band is made.
  bool is_worth_awaiting(Band needed, Band band) const {
    if (needed.first < band.first || needed.end() > band.end()) return false;
    return pieces_.cut == Pieces::Cut::Anywhere || pieces_.is_quick || band.end() == info_.shape.pixels() ||
           band.end() - needed.end() >= (queue_.capacity() - 1) * pieces_.pixels;
  }

  /// Adds what the band has of them to the pixels that are held for the next job.
  Pixels copy_from(const Pixels& band, Band needed) {
    queue_.make_room();
    const std::size_t size = size_of(info_.dtype);
    const std::size_t plane_bytes = held_pixels(info_, pieces_) * size;
    std::vector<std::byte>& copy = copies_[queue_.added() % copies_.size()];
    copy.resize(plane_bytes * band.planes.size());
    const Band common = Band::between(std::max(needed.first, band.run.first), std::min(needed.end(), band.run.end()));
    Pixels held{info_.dtype, needed, {}};
    for (std::size_t c = 0; c < band.planes.size(); ++c) {
      held.planes.push_back(&copy[c * plane_bytes]);
      std::memcpy(held.at(c, common.first), band.at(c, common.first), common.count * size);
    }
    return held;
  }

  void add(Band piece, Pixels pixels) {
    queue_.add([this, piece, pixels = std::move(pixels)](
                   std::string& bytes, std::string& scratch) { encoder_->encode(piece, pixels, bytes, scratch); },
               [this, piece](std::string_view bytes) { encoder_->store(piece, bytes); });
    next_ = piece.end();
  }

  std::unique_ptr<Encoder> encoder_;
  ImageInfo info_;
  Pieces pieces_;
  /// Counted in pixels: the end of the last band, and the start of the first piece that is not in the queue.
  i64 received_ = 0;
  i64 next_ = 0;
  bool failed_ = false;
  std::vector<std::vector<std::byte>> copies_;
  /// Last, since its jobs use the other members until it is destroyed.
  EncodeQueue queue_;
};

}  // namespace

std::unique_ptr<ImageWriter> open_piece_writer(std::unique_ptr<Encoder> encoder, const ImageInfo& info,
                                               const Pieces& pieces, u64 max_memory) {
  return std::make_unique<PieceWriter>(std::move(encoder), info, pieces, max_memory);
}

WriterNeeds piece_writer_needs(const ImageInfo& info, const Pieces& pieces, u64 max_memory) {
  if (pieces.verbatim) return {pieces.writer_bytes, 1};
  const i64 count = pieces_at_once(info, pieces, max_memory);
  const i64 layer = info.shape.layer_pixels();
  const bool of_layers = pieces.cut != Pieces::Cut::Anywhere && pieces.pixels % layer == 0;
  return {count * bytes_for_piece(info, pieces) + std::min<u64>(count, thread_count()) * pieces.thread_bytes +
              pieces.writer_bytes + spooled_in_memory(pieces, max_memory),
          of_layers ? std::min(pieces.pixels / layer, info.shape.layers()) : 1};
}

}  // namespace sumac::io
