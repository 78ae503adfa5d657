#include "sumac/io/formats/zarr/read_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "sumac/io/formats/zarr/zarr.hpp"
#include "sumac/io/system_calls.hpp"
#include "sumac/io/zip.hpp"

namespace sumac::io::zarr {
namespace {

class FolderStore : public Store {
 public:
  explicit FolderStore(std::filesystem::path root) : root_(std::move(root)) {}

  std::optional<Entry> find(const std::string& key) const override {
    const std::string path = root_.native() + '/' + key;
    struct stat status{};
    // A link that leads nowhere stands for a file that is yet to be fetched.
    if (lstat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
      if (stat(root_.c_str(), &status) != 0) throw Error("the store was removed while it was read");
      return std::nullopt;
    }
    const auto file = std::make_shared<Descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (fstat(file->get(), &status) != 0 || !S_ISREG(status.st_mode)) throw Error("it is not a file");
    return Entry{static_cast<u64>(status.st_size), [file](i64 offset, std::span<std::byte> into) {
                   if (!read_all_at(file->get(), offset, into.data(), into.size())) fail_to_read();
                 }};
  }

  std::vector<std::string> folders_in(const std::string& folder) const override {
    std::set<std::string> names;
    std::error_code unreachable;
    for (const auto& entry : std::filesystem::directory_iterator(root_ / folder, unreachable)) {
      if (entry.is_directory(unreachable) && !entry.is_symlink(unreachable)) names.insert(entry.path().filename());
    }
    return {names.begin(), names.end()};
  }

 private:
  std::filesystem::path root_;
};

class ZipStore : public Store {
 public:
  ZipStore(Source archive, u64 max_memory)
      : archive_(std::move(archive)), members_(zip_members(archive_)), max_memory_(max_memory) {
    // The archive may hold the store's own folder.
    std::optional<std::string> outermost;
    for (const auto& [name, member] : members_) {
      const std::string folder = name.substr(0, name.rfind('/') + 1);
      if (is_zarr_node_file(name) && (!outermost || folder.size() < outermost->size())) outermost = folder;
    }
    root_ = outermost.value_or("");
  }

  std::optional<Entry> find(const std::string& key) const override {
    const auto found = members_.find(root_ + key);
    if (found == members_.end()) return std::nullopt;
    const ZipMember& member = found->second;
    const Gzipped stored = member.in(archive_);
    if (member.is_deflated()) {
      const Source plain = inflated(stored, max_memory_ / thread_count());
      return Entry{plain.bytes.size(), std::bind_front(&Source::copy, plain)};
    }
    return Entry{member.size, [this, first = stored.bytes.first](i64 offset, std::span<std::byte> into) {
                   archive_.copy(first + offset, into);
                 }};
  }

  std::vector<std::string> folders_in(const std::string& folder) const override {
    const std::string start = root_ + folder;
    std::set<std::string> names;
    for (auto next = members_.lower_bound(start); next != members_.end() && next->first.starts_with(start); ++next) {
      const std::size_t slash = next->first.find('/', start.size());
      if (slash != std::string::npos && slash > start.size())
        names.insert(next->first.substr(start.size(), slash - start.size()));
    }
    return {names.begin(), names.end()};
  }

 private:
  Source archive_;
  std::map<std::string, ZipMember, std::less<>> members_;
  u64 max_memory_;
  std::string root_;
};

}  // namespace

Buffer Entry::read(u64 offset, u64 count) const {
  Buffer bytes = Buffer::allocate(count);
  fetch(static_cast<i64>(offset), {bytes.data(), count});
  return bytes;
}

std::shared_ptr<const Store> open_store(const Source& source, u64 max_memory) {
  if (source.is_folder) return std::make_shared<FolderStore>(source.path);
  return std::make_shared<ZipStore>(source, max_memory);
}

}  // namespace sumac::io::zarr
