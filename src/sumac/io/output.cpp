#include "sumac/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "sumac/core/error.hpp"
#include "sumac/io/parallel_append.hpp"
#include "sumac/io/system_calls.hpp"

namespace sumac::io {
namespace {

bool is_stdout(const struct stat& file) {
  struct stat out{};
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

/// Without privileges, a nameless file can be linked only through this path.
std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

bool link_nameless(int descriptor, const char* name) {
  return linkat(AT_FDCWD, path_of(descriptor).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/// -1 if the file system has no such files, or this one could not be given a name later.
int open_nameless_beside(const std::filesystem::path& target) {
  const int descriptor = open((target.parent_path() / ".").c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0 || access(path_of(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
  return -1;
}

/// As far as the system allows: only root may give a file away, but anyone may choose among their own groups.
void pass_on_access(const std::filesystem::path& path, const struct stat& old, int descriptor) {
  fchmod(descriptor, old.st_mode & ACCESSPERMS);
  // Without its access list, the mode would give the file's group all that any entry had.
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(std::max<ssize_t>(getxattr(path.c_str(), kAccessList, nullptr, 0), 0), '\0');
  if (!list.empty() && getxattr(path.c_str(), kAccessList, list.data(), list.size()) == std::ssize(list))
    fsetxattr(descriptor, kAccessList, list.data(), list.size(), 0);
  for (const uid_t owner : {old.st_uid, static_cast<uid_t>(-1)}) {
    if (fchown(descriptor, owner, old.st_gid) == 0) return;
  }
}

}  // namespace

std::filesystem::path follow_links(std::filesystem::path path) {
  std::error_code error;
  while (std::filesystem::is_symlink(path, error))
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  return path;
}

Output::Output(const std::filesystem::path& path, Staging staging) : name_(path == "-" ? "stdout" : path.native()) {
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
    create_file(staging);
    if (exists) pass_on_access(path, old, descriptor_);
  }
  if (descriptor_ < 0) fail(errno);
  constexpr int kPipeBytes = 1 << 20;
  if (!is_file()) fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);  // Fewer switches of process, if it is a pipe.
}

void Output::create_file(Staging staging) {
  if (staging == Staging::Nameless) descriptor_ = open_nameless_beside(target_);
  if (descriptor_ >= 0) return;
  require(hidden_.create_beside(target_, [&](const char* name) {
    descriptor_ = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    return descriptor_ >= 0;
  }));
}

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
  if (stand_in_ >= 0) close(stand_in_);
}

void Output::write(const void* bytes, std::size_t size) {
  if (is_file() || spool_) return write_at(size_, bytes, size);
  send(bytes, size);
}

void Output::send(const void* bytes, std::size_t size) const {
  require(write_all(descriptor_, bytes, size) || (errno == EPIPE && outlives_reader_));
}

void Output::allow_seeking() {
  if (!is_file() && !spool_) spool_.emplace();
}

void Output::write_at(u64 offset, const void* bytes, std::size_t size) {
  const bool appends = std::exchange(size_, std::max(size_, offset + size)) == offset;
  if (spool_) return spool_->write_at(offset, bytes, size);
  require((appends ? append_in_parallel : write_all_at)(descriptor_, offset, bytes, size));
}

void Output::read_at(u64 offset, void* bytes, std::size_t size) const {
  if (spool_) return spool_->read_at(offset, bytes, size);
  require(read_all_at(descriptor_, offset, bytes, size));
}

void Output::replace_header(std::size_t old_size, std::string_view header) {
  const u64 body = size_ - old_size;
  std::string block;
  for (u64 moved = 0; header.size() != old_size && moved < body; moved += block.size()) {
    block.resize(std::min<u64>(kBlockBytes, body - moved));
    const u64 offset = header.size() < old_size ? moved : body - moved - block.size();
    read_at(old_size + offset, block.data(), block.size());
    write_at(header.size() + offset, block.data(), block.size());
  }
  write_at(0, header.data(), header.size());
  size_ = header.size() + body;
  if (is_file() && header.size() < old_size) require(ftruncate(descriptor_, static_cast<off_t>(size_)) == 0);
}

void Output::hand_over(const std::function<void(const char* name)>& open) {
  if (is_file()) {
    require(hidden_.exists() || hidden_.create_beside(target_, std::bind_front(link_nameless, descriptor_)));
    return open(hidden_.path().c_str());
  }
  HiddenName brief;
  const auto create = [&](const char* name) {
    stand_in_ = ::open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return stand_in_ >= 0;
  };
  if (!brief.create_beside(scratch_folder() / "sumac", create)) fail_to_write(scratch_folder(), errno);
  open(brief.path().c_str());
}

void Output::send_spool() {
  std::string block;
  for (u64 sent = 0; sent < size_; sent += block.size()) {
    block.resize(std::min<u64>(kBlockBytes, size_ - sent));
    if (spool_)
      spool_->read_at(sent, block.data(), block.size());
    else
      require(read_all_at(stand_in_, sent, block.data(), block.size()));
    send(block.data(), block.size());
  }
  spool_.reset();
}

/// A link cannot replace a file, so an old one is replaced by way of a hidden name.
void Output::link_file() {
  const auto link_as = std::bind_front(link_nameless, descriptor_);
  // Some file systems report a full disk only when a descriptor is closed.
  const int duplicate = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  require(duplicate >= 0 && close(duplicate) == 0);
  require(link_as(target_.c_str()) || (errno == EEXIST && hidden_.create_beside(target_, link_as)));
}

void Output::commit() {
  if (stand_in_ >= 0) size_ = lseek(stand_in_, 0, SEEK_END);
  if (spool_ || stand_in_ >= 0) send_spool();
  if (is_file() && !hidden_.exists()) link_file();
  require(close(std::exchange(descriptor_, -1)) == 0);
  if (hidden_.exists()) require(hidden_.rename_to(target_));
}

void Output::require(bool succeeded) const {
  if (!succeeded) fail(errno);
}

void fail_to_write(const std::string& name, int error) {
  if (error == EPIPE) throw ClosedPipe();
  const char* remedy = "Write somewhere else";
  if (error == ENOENT) remedy = "Create its folder first";
  if (error == ENOSPC || error == EDQUOT) remedy = "Free some space, or write somewhere else";
  throw Error("{}: cannot write: {}. {}", name, std::generic_category().message(error), remedy);
}

}  // namespace sumac::io
