// Room for what must wait and may not fit in memory.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// $TMPDIR, or else /tmp.
std::filesystem::path scratch_folder();

/// A file without a name, so it is gone however the process ends. Every failure throws Error, which names the folder.
class ScratchFile {
 public:
  explicit ScratchFile(std::filesystem::path folder = scratch_folder());
  ~ScratchFile();
  ScratchFile(ScratchFile&& other) noexcept
      : folder_(std::move(other.folder_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

  /// Any threads may call these at once. Nothing beyond the last byte written may be read.
  void write_at(u64 offset, const void* bytes, std::size_t size);
  void read_at(u64 offset, void* bytes, std::size_t size) const;
  int descriptor() const { return descriptor_; }

 private:
  void require(bool succeeded) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
};

/// Bytes that stay in memory while they are few, and then move to a scratch file. Threads may share only the reading.
class Spool {
 public:
  static constexpr std::size_t kMostInMemory = std::size_t{1} << 20U;

  void write_at(u64 offset, const void* bytes, std::size_t size);
  void append(const void* bytes, std::size_t size) { write_at(size_, bytes, size); }
  void read_at(u64 offset, void* bytes, std::size_t size) const;
  u64 size() const { return size_; }

 private:
  std::string memory_;
  std::optional<ScratchFile> file_;
  u64 size_ = 0;
};

}  // namespace sumac::io
