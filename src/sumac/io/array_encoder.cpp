#include "sumac/io/array_encoder.hpp"

#include "sumac/io/deflate.hpp"
#include "sumac/io/raw_encoder.hpp"

namespace sumac::io {
namespace {

class ArrayEncoder : public Encoder {
 public:
  ArrayEncoder(Output& output, const ImageInfo& info, const ArrayStorage& storage, std::string_view header)
      : output_(output), packing_(storage.packing), waiting_(storage.is_interleaved ? 0 : info.channels.size() - 1) {
    const u64 size = header.size() + info.plane_bytes() * info.channels.size();
    padding_ = (storage.block_bytes - size % storage.block_bytes) % storage.block_bytes;
    if (storage.gzip) stream_.emplace(Wrapper::Gzip, *storage.gzip, false);
    send_whole(header, true, false);
  }

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    if (waiting_.empty()) return encode_run(pixels, bytes, scratch);
    bytes.clear();
    std::string run;
    for (std::byte* plane : pixels.planes) {
      encode_run({pixels.dtype, pixels.run, {plane}}, run, scratch);
      append_run(bytes, run);
    }
  }

  void store(Band /*piece*/, std::string_view bytes) override {
    send(waiting_.empty() ? bytes : take_run(bytes));
    for (std::vector<Band>& runs : waiting_) {
      const std::string_view run = take_run(bytes);
      runs.push_back({static_cast<i64>(spool_.size()), std::ssize(run)});
      spool_.append(run.data(), run.size());
    }
  }

  void finish() override {
    std::string bytes;
    for (const std::vector<Band>& runs : waiting_) {
      for (const Band run : runs) {
        bytes.resize(run.count);
        spool_.read_at(run.first, bytes.data(), bytes.size());
        send(bytes);
      }
    }
    send_whole(std::string(padding_, '\0'), false, true);
    if (stream_) output_.write(stream_->trailer());
  }

 private:
  void encode_run(const Pixels& pixels, std::string& bytes, std::string& scratch) const {
    interleave(pixels, stream_ ? scratch : bytes, packing_);
    if (stream_) stream_->compress(scratch, false, false, bytes);
  }

  void send(std::string_view encoded) { output_.write(stream_ ? stream_->join(encoded) : encoded); }

  void send_whole(std::string_view bytes, bool first, bool last) {
    std::string part(bytes);
    if (stream_) stream_->compress(bytes, first, last, part);
    send(part);
  }

  Output& output_;
  Packing packing_;
  u64 padding_ = 0;
  std::optional<DeflateStream> stream_;
  Spool spool_;
  /// For each channel after the first, its runs in the spool.
  std::vector<std::vector<Band>> waiting_;
};

}  // namespace

Pieces array_pieces(const ImageInfo& info, const ArrayStorage& storage) {
  const Pieces raw = RawEncoder::pieces(info, storage.packing);
  if (!storage.gzip && (storage.is_interleaved || info.channels.size() == 1)) return raw;
  return {.pixels = raw.pixels,
          .cut = Pieces::Cut::Fixed,
          .is_quick = !storage.gzip,
          .piece_bytes = 3 * most_deflated(raw.piece_bytes),
          .thread_bytes = storage.gzip ? compressor_bytes(*storage.gzip) : 0,
          .writer_bytes = Spool::kMostInMemory +
                          divide_up(info.shape.pixels(), raw.pixels) * (info.channels.size() - 1) * sizeof(Band)};
}

std::unique_ptr<Encoder> open_array(Output& output, const ImageInfo& info, const ArrayStorage& storage,
                                    std::string_view header) {
  return std::make_unique<ArrayEncoder>(output, info, storage, header);
}

}  // namespace sumac::io
