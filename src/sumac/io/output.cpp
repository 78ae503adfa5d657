#include "sumac/io/output.hpp"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "sumac/core/error.hpp"

namespace sumac::io {
namespace {

/// The hidden files that exist now. Each is created and registered under the lock, so a signal misses none.
struct Unfinished {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
  unsigned long created = 0;
};

Unfinished& unfinished() {
  static auto* const instance = new Unfinished;  // Never destroyed: a signal may come while the program exits.
  return *instance;
}

std::atomic<bool> guarded = false;
std::atomic<int> caught_signal = 0;
sem_t signal_caught;

/// A handler may not take a lock, so it wakes this thread.
void clean_up_after_signal() {
  while (sem_wait(&signal_caught) != 0) {
  }
  const std::scoped_lock lock(unfinished().mutex);
  for (const std::filesystem::path& path : unfinished().paths) unlink(path.c_str());
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
}

void on_signal(int number) {
  caught_signal = number;
  sem_post(&signal_caught);
}

bool is_stdout(const struct stat& file) {
  struct stat out{};
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

/// Renaming onto a symbolic link would replace the link, and not the file that it leads to.
std::filesystem::path follow_links(std::filesystem::path path) {
  std::error_code error;
  while (std::filesystem::is_symlink(path, error))
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  return path;
}

}  // namespace

void guard_outputs_against_signals() {
  if (guarded.exchange(true)) return;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sem_init(&signal_caught, 0, 0);
  std::thread(clean_up_after_signal).detach();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

ScratchFile::ScratchFile(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::string name = folder_ / ".sumac.XXXXXX";
  const std::scoped_lock lock(unfinished().mutex);  // A signal waits until the name is gone.
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  require(descriptor >= 0);
  unlink(name.c_str());
  file_.reset(fdopen(descriptor, "w+"));
  require(file_ != nullptr);
}

void ScratchFile::write(const void* bytes, std::size_t size) {
  require(size == 0 || std::fwrite(bytes, size, 1, file_.get()) == 1);
}

void ScratchFile::rewind() { require(std::fseek(file_.get(), 0, SEEK_SET) == 0); }

void ScratchFile::read(void* bytes, std::size_t size) {
  require(size == 0 || std::fread(bytes, size, 1, file_.get()) == 1);
}

void ScratchFile::require(bool succeeded) const {
  if (!succeeded)
    throw Error("{}: cannot keep a temporary file there: {}", folder_.native(), std::generic_category().message(errno));
}

Output::Output(const std::filesystem::path& path) : name_(path == "-" ? "stdout" : path.native()) {
  struct stat old{};
  const bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  if (path != "-" && !exists && errno != ENOENT) fail(errno);
  if (path == "-" || (exists && is_stdout(old))) {
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (exists && access(path.c_str(), W_OK) != 0) fail(errno);
    target_ = follow_links(path);
    create_hidden_file();
    if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) fail(errno);
  constexpr int kPipeBytes = 1 << 20;
  if (hidden_.empty()) fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);  // Fewer switches of process, if it is a pipe.
}

void Output::create_hidden_file() {
  constexpr std::size_t kLongestStem = 128;
  const std::scoped_lock lock(unfinished().mutex);
  do {
    hidden_ = target_.parent_path() / fmt::format(".{}.{}-{}.tmp", target_.filename().native().substr(0, kLongestStem),
                                                  getpid(), unfinished().created++);
    descriptor_ = open(hidden_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) fail(errno);
  unfinished().paths.insert(hidden_);
}

Output::~Output() {
  if (spool_ >= 0) close(spool_);
  if (descriptor_ >= 0) close(descriptor_);
  if (hidden_.empty()) return;
  const std::scoped_lock lock(unfinished().mutex);
  if (unfinished().paths.erase(hidden_) > 0) unlink(hidden_.c_str());
}

void Output::write(const void* bytes, std::size_t size) { write_to(spool_ >= 0 ? spool_ : descriptor_, bytes, size); }

void Output::write_to(int descriptor, const void* bytes, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t written = ::write(descriptor, static_cast<const char*>(bytes) + done, size - done);
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) done += written;
  }
}

int Output::seekable_descriptor() {
  if (!hidden_.empty()) return descriptor_;
  if (spool_ < 0) spool_ = memfd_create("sumac", MFD_CLOEXEC);
  if (spool_ < 0) fail(errno);
  return spool_;
}

ScratchFile Output::scratch_file() const {
  return ScratchFile(hidden_.empty() ? std::filesystem::temp_directory_path()
                                     : std::filesystem::absolute(hidden_).parent_path());
}

void Output::commit() {
  if (spool_ >= 0) {
    std::vector<char> block(std::size_t{1} << 18U);
    lseek(spool_, 0, SEEK_SET);
    while (const ssize_t size = read(spool_, block.data(), block.size())) {
      if (size < 0) fail(errno);
      write_to(descriptor_, block.data(), size);
    }
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);  // Network file systems report a full disk only now.
  if (hidden_.empty()) return;
  if (rename(hidden_.c_str(), target_.c_str()) != 0) fail(errno);
  const std::scoped_lock lock(unfinished().mutex);
  unfinished().paths.erase(hidden_);
}

void Output::fail(int error) const {
  if (error == EPIPE) throw ClosedPipe();
  const char* remedy = "Write somewhere else";
  if (error == ENOENT) remedy = "Create its folder first";
  if (error == ENOSPC || error == EDQUOT) remedy = "Free some space, or write somewhere else";
  throw Error("{}: cannot write: {}. {}", name_, std::generic_category().message(error), remedy);
}

}  // namespace sumac::io
