// Inflation: of a whole buffer, which is the faster, and piece by piece.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "sumac/io/zlib_wrapper.hpp"

struct z_stream_s;

namespace sumac::io {

/// No deflated data grows by more than this.
inline constexpr std::size_t kBestDeflateRatio = 1100;

/// False unless `compressed` is whole, passes its checksum and gives exactly as many bytes as `bytes` has.
bool inflate_exactly(std::string_view compressed, Wrapper wrapper, std::span<std::byte> bytes);

class Inflater {
 public:
  /// `more` gives the next compressed bytes, under 4 GB of them, and none at the end.
  Inflater(Wrapper wrapper, std::function<std::string_view()> more);

  /// False if the data is damaged or ends first.
  bool read(std::span<std::byte> bytes);
  /// False unless the data ends here, and passes its checksum.
  bool finish();
  /// How many bytes it gave. After fewer than asked for, the data has either ended or failed.
  std::size_t read_some(std::span<std::byte> bytes);
  bool has_ended() const { return has_ended_; }

 private:
  /// Inflates into the start of `bytes`, and takes that off. False on damage.
  bool step(std::span<std::byte>& bytes);
  void refill();

  Wrapper wrapper_;
  std::function<std::string_view()> more_;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  bool has_ended_ = false;
  bool has_failed_ = false;
};

}  // namespace sumac::io
