// The temporary names of unfinished files, and their removal when a signal ends the process.
#pragma once

#include <filesystem>
#include <functional>

namespace sumac::io {

/// Call once from main(). SIGINT, SIGTERM and SIGHUP then remove unfinished files before they end the process, and
/// a closed pipe or a file size limit makes the write throw.
void guard_outputs_against_signals();

/// For the handler of another fatal signal, and safe there. A thread that the guard started calls `explain`, which may
/// do anything, and then ends the process as for SIGTERM.
[[noreturn]] void end_from_handler(int signal, void (*explain)());

/// For a process that is about to end. Any thread that goes on to create or rename one, or to call this, waits for
/// ever.
void abandon_unfinished_files();

/// A unique name that starts with a dot. It is removed with this object, unless it was renamed.
class HiddenName {
 public:
  HiddenName() = default;
  ~HiddenName();
  HiddenName(const HiddenName&) = delete;
  HiddenName& operator=(const HiddenName&) = delete;

  /// Calls `create` with names beside `target` until one is free. Each of these returns false with errno set.
  bool create_beside(const std::filesystem::path& target, const std::function<bool(const char* name)>& create);
  bool rename_to(const std::filesystem::path& target);

  bool exists() const { return !path_.empty(); }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace sumac::io
