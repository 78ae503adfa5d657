// The surroundings of a writer: its file, its limits and its memory.
#pragma once

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <optional>

#include "io/helpers.hpp"

namespace sumac::test {

/// What `write` leaves in a regular file.
inline std::string filed(const std::function<void(io::Output&)>& write) {
  const ScratchFolder folder;
  io::Output output(folder / "out");
  write(output);
  output.commit();
  return read_file(folder / "out");
}

/// The bytes that are allocated now. A sanitizer's allocator shows none.
inline i64 heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<i64>(heap.uordblks + heap.hblkhd);
}

/// Makes writes beyond a size fail, as a full disk does.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit limit{bytes, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &old_); }

 private:
  rlimit old_{};
};

/// Sets $TMPDIR while it lives.
class Tmpdir {
 public:
  explicit Tmpdir(const std::filesystem::path& folder) {
    if (const char* old = std::getenv("TMPDIR")) old_ = old;
    setenv("TMPDIR", folder.c_str(), 1);
  }
  ~Tmpdir() { old_ ? setenv("TMPDIR", old_->c_str(), 1) : unsetenv("TMPDIR"); }

 private:
  std::optional<std::string> old_;
};

}  // namespace sumac::test
