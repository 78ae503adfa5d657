// Writes NumPy's NPZ, with the one array "data". Its sizes follow it, so that nothing has to go back.
#include <libdeflate.h>

#include "sumac/io/array_encoder.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/formats/npy/write.hpp"
#include "sumac/io/zip.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kMemberName = "data.npy";
constexpr u32 kZip64Version = 45;

/// As numpy.savez and numpy.savez_compressed.
ArrayStorage npz_storage(Compression compression) {
  return {.is_interleaved = true,
          .gzip = compression == Compression::Small ? std::optional(compression) : std::nullopt};
}

std::string two_bytes(u32 value) { return little_endian(value).substr(0, 2); }

class NpzEncoder : public Encoder {
 public:
  NpzEncoder(Output& output, const ImageInfo& info, Compression compression)
      : output_(output), pixels_(info.shape.pixels()) {
    if (npz_storage(compression).gzip) stream_.emplace(Wrapper::Gzip, compression, false);
    const std::string header = npy_header(info);
    size_ = header.size() + info.plane_bytes() * info.channels.size();
    // An extra field of padding aligns the samples.
    constexpr u32 kPaddingField = 0xd935;
    constexpr u32 kPadding = 2;
    const std::string extras = wide_sizes(0, 0) + two_bytes(kPaddingField) + two_bytes(kPadding) + two_bytes(64);
    const std::string start = std::string(kZipMemberMark) + description(extras).append(kMemberName) + extras;
    start_ = start.size();
    output.write(start);
    std::string part = header;
    if (stream_) stream_->compress(header, false, false, part);
    append(part);
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    interleave(pixels, stream_ ? scratch : bytes);
    if (stream_) stream_->compress(scratch, false, piece.end() == pixels_, bytes);
  }

  void store(Band /*piece*/, std::string_view bytes) override { append(bytes); }

  void finish() override {
    if (stream_) checksum_ = little_endian_at(stream_->trailer(), 0, 4);
    const std::string sizes =
        "PK\7\x08" + little_endian(checksum_) + little_endian_64(stored_) + little_endian_64(size_);
    const std::string extras = wide_sizes(size_, stored_);
    // Its comment, disk, attributes and offset are all 0.
    const std::string entry = std::string(kZipEntryMark) + two_bytes(kZip64Version) + description(extras) +
                              std::string(14, '\0').append(kMemberName) + extras;
    const u64 directory = start_ + stored_ + sizes.size();
    const std::string end64 = std::string(kZip64EndMark) + little_endian_64(44) + two_bytes(kZip64Version) +
                              two_bytes(kZip64Version) + little_endian_64(0) + little_endian_64(1) +
                              little_endian_64(1) + little_endian_64(entry.size()) + little_endian_64(directory);
    const std::string locator = std::string(kZip64LocatorMark) + little_endian(0) +
                                little_endian_64(directory + entry.size()) + little_endian(1);
    const std::string end = std::string(kZipEndMark) + little_endian(0) + two_bytes(1) + two_bytes(1) +
                            little_endian(entry.size()) + little_endian(std::min<u64>(directory, kZipOverflow)) +
                            two_bytes(0);
    output_.write(sizes + entry + end64 + locator + end);
  }

 private:
  static std::string wide_sizes(u64 size, u64 stored) {
    return two_bytes(1) + two_bytes(2 * sizeof(u64)) + little_endian_64(size) + little_endian_64(stored);
  }

  /// What the member's own header and its entry in the directory share.
  std::string description(const std::string& extras) const {
    constexpr u32 kSizesFollow = 8;
    constexpr u32 kStartOf1980 = 0x21;
    return two_bytes(kZip64Version) + two_bytes(kSizesFollow) + two_bytes(stream_ ? kZipDeflated : 0) + two_bytes(0) +
           two_bytes(kStartOf1980) + little_endian(checksum_) + little_endian(kZipOverflow) +
           little_endian(kZipOverflow) + two_bytes(kMemberName.size()) + two_bytes(extras.size());
  }

  void append(std::string_view bytes) {
    if (stream_) bytes = stream_->join(bytes);
    if (!stream_) checksum_ = libdeflate_crc32(checksum_, bytes.data(), bytes.size());
    stored_ += bytes.size();
    output_.write(bytes);
  }

  Output& output_;
  i64 pixels_;
  std::optional<DeflateStream> stream_;
  u64 start_ = 0;
  u64 size_ = 0;
  u64 stored_ = 0;
  u32 checksum_ = 0;
};

}  // namespace

const WriteCodec kNpzWriter = {
    .pieces = [](const ImageInfo& info,
                 Compression compression) { return array_pieces(info, npz_storage(compression)); },
    .open = open_encoder<NpzEncoder>,
    .holds_volumes = true,
};

}  // namespace sumac::io
