// Two ways through a large file that leave little of it resident.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "sumac/io/source.hpp"

namespace sumac::io {

/// For parsers that go through a source's text() in order: it releases the pages behind them.
class Trail {
 public:
  explicit Trail(Source source) : source_(std::move(source)), first_(source_.text().data()) {}
  ~Trail() { source_.release(source_.text()); }
  Trail(const Trail&) = delete;
  Trail& operator=(const Trail&) = delete;

  /// The most of a source that is resident with a trail on it.
  static u64 resident_bytes(const Source& source) {
    return source.file ? std::min<u64>(source.bytes.size(), 2 * kStep) : source.bytes.size();
  }

  /// Says that the parser is at the start of this part of the text.
  void reach(std::string_view part) {
    const char* position = part.data();
    if (position - first_ >= kStep) source_.release({std::exchange(first_, position), position});
    first_ = std::min(first_, position);
  }

 private:
  static constexpr i64 kStep = 4 << 20;

  Source source_;
  const char* first_;
};

/// For libraries that seek and read.
class Cursor {
 public:
  explicit Cursor(Source source) : source_(std::move(source)) {}

  const Source& source() const { return source_; }
  u64 position() const { return position_; }
  void seek(u64 position) { position_ = position; }
  /// Less than asked for only at the end.
  std::size_t read(std::span<std::byte> bytes);

 private:
  Source source_;
  u64 position_ = 0;
  /// Spares small reads a system call each.
  std::array<std::byte, 4096> block_{};
  Band in_block_;
};

}  // namespace sumac::io
