// Inflation: of a whole buffer, and piece by piece.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "sumac/io/deflate_reader.hpp"
#include "sumac/io/zlib_wrapper.hpp"

namespace sumac::io {

/// No deflated data grows by more than this.
inline constexpr std::size_t kBestDeflateRatio = 1100;

/// False unless `compressed` is whole, passes its checksum and gives exactly as many bytes as `bytes` has.
bool inflate_exactly(std::string_view compressed, Wrapper wrapper, std::span<std::byte> bytes);

class Inflater {
 public:
  /// `more` gives the next compressed bytes, and none at the end.
  Inflater(Wrapper wrapper, std::function<std::string_view()> more);

  /// False if the data is damaged or ends first.
  bool read(std::span<std::byte> bytes);
  /// False unless the data ends here, and passes its checksum.
  bool finish();
  /// How many bytes it gave. After fewer than asked for, the data has either ended or failed.
  std::size_t read_some(std::span<std::byte> bytes);
  bool has_ended() const { return state_ == State::Ended; }

 private:
  enum class State : u8 { Unread, InMember, Ended, Failed };

  /// Fills `ready_`, which is empty, unless the member ends or fails.
  void step(std::size_t wanted);
  bool read_header(std::optional<u8> first);
  bool read_trailer();

  Wrapper wrapper_;
  DeflateReader reader_;
  State state_ = State::Unread;
  std::string_view ready_;
  /// Of the member so far.
  u32 checksum_ = 0;
  u32 size_ = 0;
};

}  // namespace sumac::io
