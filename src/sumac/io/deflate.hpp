// One deflate stream from many threads.
#pragma once

#include <string>
#include <string_view>

#include "sumac/io/writer.hpp"
#include "sumac/io/zlib_wrapper.hpp"

namespace sumac::io {

/// The most that either library allocates to compress.
constexpr u64 compressor_bytes(Compression compression) {
  return compression == Compression::Small ? 800'000 : 400'000;
}
/// The most that deflating makes of `size` bytes. A string that holds both in turn should reserve it, or it doubles.
constexpr u64 most_deflated(u64 size) { return size + size / 256 + 64; }

/// Parts that are compressed each on its own, and joined into one stream.
/// In data that a predictor has been over, Compression::Fast looks only for runs.
class DeflateStream {
 public:
  DeflateStream(Wrapper wrapper, Compression compression, bool is_predicted = true)
      : gzip_(wrapper == Wrapper::Gzip),
        is_predicted_(is_predicted),
        compression_(compression),
        whole_{gzip_ ? 0U : 1U, 0} {}

  /// Replaces `part`. Threads may call this at once, and beside join().
  void compress(std::string_view bytes, bool first, bool last, std::string& part) const;
  /// Takes the parts in order, and returns what of each belongs in the stream.
  std::string_view join(std::string_view part);
  std::string trailer() const;

 private:
  /// It follows the bytes of each part.
  struct Checksum {
    u64 value;
    i64 bytes;
  };

  bool gzip_;
  bool is_predicted_;
  Compression compression_;
  Checksum whole_;
};

/// Replaces `compressed` with a whole stream of `bytes`.
void deflate_block(std::string_view bytes, Compression compression, std::string& compressed,
                   Wrapper wrapper = Wrapper::Zlib);

}  // namespace sumac::io
