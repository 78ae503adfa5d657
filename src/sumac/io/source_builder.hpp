#pragma once

#include <memory>
#include <span>

#include "sumac/io/descriptor.hpp"
#include "sumac/io/scratch_file.hpp"
#include "sumac/io/source.hpp"

namespace sumac::io {

/// Collects bytes that come in order, to be read in any. Few stay in memory; many go to a nameless file in $TMPDIR.
class SourceBuilder {
 public:
  explicit SourceBuilder(u64 max_memory);

  /// The most that stays in memory.
  static u64 memory_for(u64 max_memory);

  /// Where the next bytes go. It is never empty, and advance() says how many came.
  std::span<std::byte> room();
  void advance(std::size_t bytes) { used_ += bytes; }
  void append(std::span<const std::byte> bytes);
  /// Reads until the descriptor ends or `most` bytes have come, and returns how many did.
  u64 append_from(int descriptor, u64 most = ~u64{0});

  /// All the bytes, as a source without a name.
  Source finish() &&;

 private:
  void flush();

  u64 limit_;
  std::shared_ptr<Mapping> memory_;
  std::size_t used_ = 0;
  std::optional<ScratchFile> file_;
  i64 flushed_ = 0;
};

}  // namespace sumac::io
