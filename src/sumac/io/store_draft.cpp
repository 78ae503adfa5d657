#include "sumac/io/store_draft.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sumac/io/format.hpp"
#include "sumac/io/formats/zarr/zarr.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/output.hpp"
#include "sumac/io/source.hpp"
#include "sumac/io/system_calls.hpp"

namespace sumac::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarksFolder = ".done";

bool is_array_folder(const fs::path& folder) {
  std::error_code unreachable;
  if (fs::exists(folder / ".zarray", unreachable)) return true;
  if (!fs::is_regular_file(folder / "zarr.json", unreachable)) return false;
  return load_source(folder / "zarr.json").text().find("\"chunk_grid\"") != std::string_view::npos;
}

/// Something in a folder that is neither metadata nor a chunk.
std::optional<fs::path> find_stranger(const fs::path& folder, bool holds_chunks) {
  holds_chunks = holds_chunks || is_array_folder(folder);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const bool is_chunk =
        holds_chunks && name.find_first_not_of("0123456789.", name.starts_with('c') ? 1 : 0) == std::string::npos;
    const fs::file_type type = entry.symlink_status().type();
    if (type == fs::file_type::directory) {
      if (auto stranger = find_stranger(entry.path(), is_chunk || name == kMarksFolder)) return stranger;
    } else if (type != fs::file_type::regular ||
               !(is_chunk || is_zarr_node_file(name) || name == ".zattrs" || name == ".zmetadata")) {
      return entry.path();
    }
  }
  return std::nullopt;
}

}  // namespace

void require_room_for_store(const fs::path& target) try {
  if (access((follow_links(target).parent_path() / ".").c_str(), W_OK) != 0) fail_to_write(target, errno);
  if (!fs::exists(target)) return;
  if (!fs::is_directory(target))
    throw Error("{}: it is not a Zarr store, so it is not replaced. Write somewhere else", target.native());
  if (const std::optional<fs::path> stranger = find_stranger(target, false)) {
    throw Error("{}: it is not replaced, since {} is no part of a Zarr store. Move that away, or write somewhere else",
                target.native(), stranger->native());
  }
} catch (const fs::filesystem_error& error) {
  // Another process may just have replaced it.
  if (error.code() != std::errc::no_such_file_or_directory) fail_to_write(target, error.code().value());
}

StoreDraft::StoreDraft(const fs::path& target, std::string_view identity, bool outlives_failure)
    : name_(target),
      target_(follow_links(target)),
      drafts_(target_.parent_path() / fmt::format(".{}.unfinished", target_.filename().native())),
      folder_(drafts_ / fmt::format("{:016x}", std::hash<std::string_view>{}(identity))),
      outlives_failure_(outlives_failure) {
  std::error_code error;
  fs::create_directories(folder_ / kMarksFolder, error);
  const int marks = open((folder_ / kMarksFolder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (marks < 0) fail_to_write(name_, error ? error.value() : errno);
  marks_.emplace(marks);
}

StoreDraft::~StoreDraft() {
  if (outlives_failure_) return;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  rmdir(drafts_.c_str());
}

std::set<i64> StoreDraft::done_blocks() const {
  std::set<i64> blocks;
  std::error_code gone;
  for (fs::directory_iterator mark(folder_ / kMarksFolder, gone); !gone && mark != fs::directory_iterator();
       mark.increment(gone)) {
    if (const std::optional<i64> block = parse_integer(mark->path().filename().native())) blocks.insert(*block);
  }
  return blocks;
}

void StoreDraft::write(const std::string& key, std::span<const std::byte> bytes) const {
  const fs::path path = folder_ / key;
  const auto create = [&] { return open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE); };
  int file = create();
  if (file < 0 && errno == ENOENT) {
    for (std::size_t slash = 0; (slash = key.find('/', slash + 1)) != std::string::npos;)
      mkdir((folder_ / key.substr(0, slash)).c_str(), ACCESSPERMS);
    file = create();
  }
  if (file < 0) fail_to_write(name_, errno);
  const int error = write_all(file, bytes.data(), bytes.size()) ? 0 : errno;
  if (close(file) != 0 || error != 0) fail_to_write(name_, error != 0 ? error : errno);
}

void StoreDraft::mark_done(i64 block) const {
  const int mark = openat(marks_->get(), std::to_string(block).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  if (mark < 0 || close(mark) != 0) fail_to_write(name_, errno);
}

/// Only one of the processes that find every block done can rename the draft.
void StoreDraft::publish(const std::map<std::string, std::string>& metadata) {
  try {
    for (const auto& [key, text] : metadata) {
      Output file(folder_ / key);
      file.write(text);
      file.commit();
    }
    require_room_for_store(name_);
  } catch (const Error&) {
    if (access(folder_.c_str(), F_OK) == 0) throw;
  }
  if (std::rename(folder_.c_str(), target_.c_str()) != 0) {
    if (errno != ENOENT && errno != ENOTEMPTY && errno != EEXIST) fail_to_write(name_, errno);
    if (std::rename(folder_.c_str(), fs::path(folder_).concat(fmt::format(".{}", getpid())).c_str()) != 0) {
      if (errno != ENOENT) fail_to_write(name_, errno);
      return;
    }
    replace_target();
  }
  std::error_code ignored;
  fs::remove_all(target_ / kMarksFolder, ignored);
  fs::remove_all(drafts_, ignored);
}

/// Network file systems cannot exchange two names at once.
void StoreDraft::replace_target() const {
  const fs::path whole = fs::path(folder_).concat(fmt::format(".{}", getpid()));
  const fs::path old = fs::path(whole).concat(".old");
  if (std::rename(target_.c_str(), old.c_str()) != 0) fail_to_write(name_, errno);
  if (std::rename(whole.c_str(), target_.c_str()) == 0) return;
  const int error = errno;
  std::rename(old.c_str(), target_.c_str());
  fail_to_write(name_, error);
}

void StoreDraft::withdraw() const {
  for (const fs::path& folder : {folder_ / kMarksFolder, folder_, drafts_}) rmdir(folder.c_str());
}

}  // namespace sumac::io
