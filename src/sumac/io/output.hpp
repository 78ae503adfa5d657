// Where results go. A file appears whole or not at all.
#pragma once

#include <cstddef>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace sumac::io {

/// Whoever read our output has gone. It is no failure, and so no Error: the program should end quietly.
class ClosedPipe : public std::exception {
 public:
  const char* what() const noexcept override { return "the pipe was closed"; }
};

/// Call once from main(). SIGINT, SIGTERM and SIGHUP then remove unfinished files before they end the process, and
/// a closed pipe or a file size limit makes the write throw.
void guard_outputs_against_signals();

/// A file without a name, for what must wait and may not fit in memory. It is written, and then read from its start.
class ScratchFile {
 public:
  /// Every failure throws Error, which names the folder.
  explicit ScratchFile(std::filesystem::path folder);

  void write(const void* bytes, std::size_t size);
  void rewind();
  void read(void* bytes, std::size_t size);

 private:
  void require(bool succeeded) const;

  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

/// A file that is written under a hidden name beside its target, and takes the target's place on commit().
/// Devices, FIFOs and "-" (stdout) are written directly. Different outputs may be used on different threads.
class Output {
 public:
  /// Throws Error if the folder is missing or cannot be written.
  explicit Output(const std::filesystem::path& path);
  /// Removes the hidden file, unless it was committed.
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Unbuffered. Throws Error or ClosedPipe.
  void write(const void* bytes, std::size_t size);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void commit();

  /// For formats that go back over what they wrote: the descriptor that write() uses from now on, open for reading
  /// and seeking too. For a pipe it is a file in memory, which commit() sends on.
  int seekable_descriptor();
  /// Beside the target, or for a pipe or device in $TMPDIR.
  ScratchFile scratch_file() const;
  /// The path, or "stdout".
  const std::string& name() const { return name_; }

  /// Throws what an errno value means for this output.
  [[noreturn]] void fail(int error) const;

 private:
  void create_hidden_file();
  void write_to(int descriptor, const void* bytes, std::size_t size) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path hidden_;
  int descriptor_ = -1;
  int spool_ = -1;
};

}  // namespace sumac::io
