// Reads bare deflate data (RFC 1951) piece by piece. libdeflate cannot, and zlib takes over half as long again.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sumac/core/samples.hpp"

namespace sumac::io {

class DeflateReader {
 public:
  /// About all that one holds.
  static constexpr u64 kWorkingBytes = 128 << 10;

  /// `more` gives the next compressed bytes, and none at the end.
  explicit DeflateReader(std::function<std::string_view()> more);
  ~DeflateReader();
  DeflateReader(const DeflateReader&) = delete;
  DeflateReader& operator=(const DeflateReader&) = delete;

  /// The next bytes, until the next call: about so many, or fewer. None once the data has ended or failed.
  std::string_view next(std::size_t wanted);
  bool has_failed() const { return state_ == State::Failed; }

  /// One of the bytes before the data or after its end, unless there are no more.
  std::optional<u8> next_plain_byte();
  /// New data starts at the next such byte.
  void restart();

 private:
  enum class State : u8 { BetweenBlocks, Stored, Coded, Ended, Failed };
  struct Codes;

  void fill(std::size_t wanted);
  u32 take_bits(int count);
  State start_block();
  bool read_codes();
  State copy_stored(std::size_t stop);
  State decode(std::size_t stop);
  State after_block() const { return is_last_block_ ? State::Ended : State::BetweenBlocks; }

  std::function<std::string_view()> more_;
  std::string_view uncopied_;
  bool has_all_input_ = false;
  /// Zeros follow its `input_size_` bytes. Reading them is harmless, and found out afterwards.
  std::vector<char> input_;
  std::size_t input_size_ = 0;
  std::size_t bit_ = 0;
  /// It starts with the earlier bytes that a match may repeat.
  std::vector<char> output_;
  std::size_t output_size_ = 0;
  std::unique_ptr<Codes> codes_;
  State state_ = State::BetweenBlocks;
  bool is_last_block_ = false;
  std::size_t stored_left_ = 0;
};

}  // namespace sumac::io
