// The bytes of inputs: files, and streams that may carry a batch.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/buffer.hpp"
#include "sumac/core/samples.hpp"

namespace sumac::io {

/// One input, not yet decoded. Files and pipes both become this, so they share every reader.
struct Source {
  /// For messages and for {stem}: the path, the name noted in a frame, or "stdin".
  std::string name;
  /// Empty for a stream. It locates detached data, and names a format that has no signature.
  std::filesystem::path path;
  Buffer bytes;
  /// For a frame, how many of the folders at the end of its name outputs mirror.
  i64 mirrored_folders = 0;

  std::string_view text() const { return {bytes.as<char>(), bytes.size()}; }
};

/// Maps a file, or reads a FIFO or device to its end. "-" is all of stdin. Throws Error if it is missing or empty.
Source load_source(const std::filesystem::path& path);

/// Standard input or another descriptor: one image in any format, or the frames of a batch.
class InputStream {
 public:
  /// Waits for the first header. Throws Error if the stream is empty. A frame may take up to `max_memory` bytes.
  InputStream(int descriptor, u64 max_memory);

  bool is_batch() const { return batch_; }
  /// The next image, read whole so that any thread may decode it; nothing after the last.
  /// Throws Error if a frame is cut short or a batch lacks its end mark.
  std::optional<Source> next();
  /// What the end mark counted, once next() has returned nothing.
  i64 failed_items() const { return failed_items_; }

 private:
  bool read_ahead();
  std::optional<std::string_view> peek_through(std::string_view end);
  std::optional<Source> next_frame();

  int descriptor_;
  u64 max_memory_;
  /// Read from the descriptor, but not yet handed out.
  std::string ahead_;
  std::string name_ = "stdin";
  bool batch_ = false;
  bool finished_ = false;
  i64 failed_items_ = 0;
};

}  // namespace sumac::io
