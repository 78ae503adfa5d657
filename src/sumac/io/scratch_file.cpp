#include "sumac/io/scratch_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "sumac/core/error.hpp"
#include "sumac/io/hidden_name.hpp"
#include "sumac/io/system_calls.hpp"

namespace sumac::io {

std::filesystem::path scratch_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

ScratchFile::ScratchFile(std::filesystem::path folder) : folder_(std::move(folder)) {
  constexpr int kFlags = O_RDWR | O_EXCL | O_CLOEXEC;
  descriptor_ = open(folder_.c_str(), kFlags | O_TMPFILE, S_IRUSR | S_IWUSR);
  if (descriptor_ >= 0) return;
  HiddenName name;
  require(name.create_beside(folder_ / "sumac", [&](const char* path) {
    descriptor_ = open(path, kFlags | O_CREAT, S_IRUSR | S_IWUSR);
    return descriptor_ >= 0;
  }));
}

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void ScratchFile::write_at(u64 offset, const void* bytes, std::size_t size) {
  require(write_all_at(descriptor_, offset, bytes, size));
}

void ScratchFile::read_at(u64 offset, void* bytes, std::size_t size) const {
  require(read_all_at(descriptor_, offset, bytes, size));
}

void ScratchFile::require(bool succeeded) const {
  if (succeeded) return;
  throw Error("{}: cannot keep a temporary file there: {}. Set $TMPDIR to a writable folder with enough room",
              folder_.native(), std::generic_category().message(errno));
}

void Spool::write_at(u64 offset, const void* bytes, std::size_t size) {
  size_ = std::max(size_, offset + size);
  if (!file_ && size_ > kMostInMemory) {
    file_.emplace().write_at(0, memory_.data(), memory_.size());
    std::string().swap(memory_);
  }
  if (file_) return file_->write_at(offset, bytes, size);
  memory_.resize(size_);
  std::copy_n(static_cast<const char*>(bytes), size, memory_.data() + offset);
}

void Spool::read_at(u64 offset, void* bytes, std::size_t size) const {
  if (file_) return file_->read_at(offset, bytes, size);
  memory_.copy(static_cast<char*>(bytes), size, offset);
}

}  // namespace sumac::io
