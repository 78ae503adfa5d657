// Where results go. A file appears whole or not at all.
#pragma once

#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sumac/io/hidden_name.hpp"
#include "sumac/io/scratch_file.hpp"

namespace sumac::io {

/// Whoever read our output has gone. It is no failure, and so no Error: the program should end quietly.
class ClosedPipe : public std::exception {
 public:
  const char* what() const noexcept override { return "the pipe was closed"; }
};

/// Renaming onto a symbolic link would replace the link, and not the file that it leads to.
std::filesystem::path follow_links(std::filesystem::path path);
/// Throws what an errno value means for an output.
[[noreturn]] void fail_to_write(const std::string& name, int error);

/// A file that is written beside its target, and takes the target's place on commit().
/// Devices, FIFOs and "-" (stdout) are written directly. Different outputs may be used on different threads.
class Output {
 public:
  /// How an unfinished file is kept. A nameless one is gone even after SIGKILL; where the file system has none, a
  /// hidden name stands in.
  enum class Staging { Nameless, Hidden };

  static constexpr std::size_t kBlockBytes = std::size_t{1} << 18U;
  /// The most memory that allow_seeking() takes.
  static constexpr u64 kSeekingBytes = Spool::kMostInMemory + kBlockBytes;

  /// Throws Error if the folder is missing or cannot be written.
  explicit Output(const std::filesystem::path& path, Staging staging = Staging::Nameless);
  /// Removes the file, unless it was committed.
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Appends, unbuffered. Throws Error or ClosedPipe.
  void write(const void* bytes, std::size_t size);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void commit();
  /// For one of several outputs, which must not end the others: what a closed pipe cannot take is then dropped.
  void outlive_reader() { outlives_reader_ = true; }

  /// For formats that go back over what they wrote, before they write. What is meant for a pipe or device then waits
  /// in $TMPDIR until commit(). The next four need it.
  void allow_seeking();
  void write_at(u64 offset, const void* bytes, std::size_t size);
  void read_at(u64 offset, void* bytes, std::size_t size) const;
  /// Replaces the first `old_size` bytes. All the rest must be moved if the sizes differ.
  void replace_header(std::size_t old_size, std::string_view header);
  u64 size() const { return size_; }

  /// In place of all writing, for a library that takes only a name. `open` must open that file, and the library must
  /// have closed it before commit().
  void hand_over(const std::function<void(const char* name)>& open);

  /// The path, or "stdout".
  const std::string& name() const { return name_; }

 private:
  bool is_file() const { return !target_.empty(); }
  void create_file(Staging staging);
  void link_file();
  void send(const void* bytes, std::size_t size) const;
  void send_spool();
  void require(bool succeeded) const;
  [[noreturn]] void fail(int error) const { fail_to_write(name_, error); }

  std::string name_;
  std::filesystem::path target_;
  HiddenName hidden_;
  int descriptor_ = -1;
  std::optional<Spool> spool_;
  /// What was handed over, if it is meant for a pipe or device.
  int stand_in_ = -1;
  u64 size_ = 0;
  bool outlives_reader_ = false;
};

}  // namespace sumac::io
